// Paints the code graph's vertices as cells. Each ends at x = 0, where vis-network draws the edges.
const COLUMNS = ["package", "file", "class", "member"];
const NARROW_WIDTH = 480; // below it, the folder is left to the tooltip
const LEAST_SHARE = 0.2; // of the width, that a container's column keeps beside long member names
const GLYPHS = { mapped: "●", new: "◆", neighbour: "○", "passed over": "·", "ruled out": "✕" };
const BANDS = ["used by", "centre", "uses"];
const HEADING_HEIGHT = 18;
const BAND_GAP = 9;
const ROW_HEIGHT = { min: 20, max: 38 };
const GLYPH_WIDTH = 13;
const CELL_PADDING = 13;
const RULER = document.createElement("canvas").getContext("2d");

const sum = (parts) => parts.reduce((a, b) => a + b, 0);
const hasGlyph = (node) => node.status && (node.ownRow || node.status !== "neighbour");

class Cells {
  constructor(canvas, width, height, nodes) {
    const style = getComputedStyle(canvas);
    const themed = (name) => style.getPropertyValue(`--st-${name}`).trim();
    Object.assign(this, { width, nodes, font: themed("font") });
    this.colours = {
      text: themed("text-color"),
      background: themed("background-color"),
      mapped: themed("violet-color"),
      new: themed("green-color"),
    };
    const widths = this.columnWidths();
    this.columnStarts = [0, 1, 2, 3, 4].map((column) => sum(widths.slice(0, column)) - width);
    this.bands = BANDS.filter((band) => nodes.some((node) => node.band === band));
    const rows = nodes.reduce((most, node) => Math.max(most, node.row + node.rows), 1);
    const gaps = HEADING_HEIGHT + this.bands.length * BAND_GAP;
    this.rowHeight = clamp(Math.floor((height - gaps) / rows), ROW_HEIGHT.min, ROW_HEIGHT.max);
    this.height = gaps + rows * this.rowHeight;
  }

  // The members' names are whole if they can be. A layer with nothing in it takes no room.
  columnWidths() {
    const { nodes, width } = this;
    const needs = [0, 0, 0, 0];
    for (const node of nodes) {
      RULER.font = this.fontOf(node);
      const text = RULER.measureText(node.badge ? `${node.label}  ${node.badge}` : node.label).width;
      needs[node.column] = Math.max(needs[node.column], text + CELL_PADDING + (hasGlyph(node) ? GLYPH_WIDTH : 0));
    }
    if (width < NARROW_WIDTH && nodes.every((node) => node.column || !node.ownRow)) needs[0] = 0;
    const members = needs.pop();
    const least = needs.map((need) => Math.min(need, LEAST_SHARE * width));
    const spare = width - members - sum(least);
    if (spare <= 0) return [...least, members + spare];
    const filled = Math.min(1, spare / (sum(needs) - sum(least)));
    const widths = [...needs.map((need, column) => least[column] + filled * (need - least[column])), members];
    return widths.map((it) => (it * width) / (sum(widths) || 1));
  }

  fontOf(node) {
    return `${node.isCentre ? 600 : 400} 13px ${this.font}`;
  }

  // The vertical middle of a cell's first row.
  y({ band, row }) {
    return HEADING_HEIGHT + this.bands.indexOf(band) * BAND_GAP + (row + 0.5) * this.rowHeight;
  }

  box(node) {
    const [x, next] = this.columnStarts.slice(node.column);
    return { x, y: this.y(node) - this.rowHeight / 2 + 1, width: next - x - 3, height: node.rows * this.rowHeight - 2 };
  }

  contains(node, { x, y }) {
    const box = this.box(node);
    const end = node.ownRow && y < box.y + this.rowHeight ? 0 : box.x + box.width;
    return x >= box.x && x <= end && y >= box.y - 1 && y <= box.y + box.height + 1;
  }

  paint(ctx, node, { isSelected, hasCursor, top }) {
    const { x, y, width, height } = this.box(node);
    if (width <= 0) return;
    // A tall cell keeps its label in view as it scrolls.
    const first = this.y(node);
    const line = clamp(top + HEADING_HEIGHT + this.rowHeight / 2, first, first + (node.rows - 1) * this.rowHeight) + 1;
    const accent = this.colours[node.status];
    const isFaint = !node.status || ["passed over", "ruled out"].includes(node.status);
    ctx.save();
    ctx.beginPath();
    ctx.roundRect(x, y, width, height, 5);
    ctx.fillStyle = accent ?? this.colours.text;
    ctx.globalAlpha = accent ? 0.15 : node.band === "centre" ? 0.1 : 0.05;
    ctx.fill();
    ctx.globalAlpha = 1;
    ctx.strokeStyle = hasCursor ? this.colours.mapped : isSelected ? this.colours.text : accent ?? this.colours.text;
    ctx.lineWidth = isSelected || hasCursor ? 2 : 1;
    ctx.setLineDash(hasCursor ? [4, 2] : []);
    if (isSelected || hasCursor || node.isCentre) ctx.stroke();

    ctx.textBaseline = "middle";
    ctx.textAlign = "left";
    ctx.font = this.fontOf(node);
    ctx.globalAlpha = isFaint && !isSelected ? 0.7 : 1;
    const indent = 6 + (hasGlyph(node) ? GLYPH_WIDTH : 0);
    if (hasGlyph(node)) ctx.fillText(GLYPHS[node.status], x + 5, line, 11);
    const badge = node.badge ? ctx.measureText(node.badge).width + 5 : 0;
    if (badge) ctx.fillText(node.badge, x + width - badge, line);
    ctx.fillStyle = this.colours.text;
    ctx.fillText(this.truncate(ctx, node, width - indent - badge - 3), x + indent, line);

    if (node.ownRow && node.column < 3 && node.status) {
      ctx.globalAlpha = 0.4;
      for (let dot = x + width + 3; dot < -3; dot += 4) ctx.fillRect(dot, first, 1, 1);
    }
    ctx.restore();
  }

  // The names of the layers and of the bands stay in view.
  paintHeadings(ctx, top, bottom, gutter) {
    ctx.save();
    ctx.fillStyle = this.colours.background;
    ctx.fillRect(-this.width - 2, top - 1, this.width + gutter + 2, HEADING_HEIGHT);
    Object.assign(ctx, { fillStyle: this.colours.text, globalAlpha: 0.7, textAlign: "left", textBaseline: "middle" });
    ctx.font = `600 12px ${this.font}`;
    COLUMNS.forEach((label, column) => {
      const [x, next] = this.columnStarts.slice(column);
      ctx.fillText(this.truncate(ctx, { label, column: 1 }, next - x - 6), x + 6, top + HEADING_HEIGHT / 2 - 1);
    });
    Object.assign(ctx, { globalAlpha: 1, textAlign: "right" });
    for (const band of this.bands.filter((band) => band !== "centre")) {
      const own = this.nodes.filter((node) => node.band === band && node.status);
      const [first, last] = [own[0], own.at(-1)].map((node) => this.y(node));
      const middle = (Math.max(first, top + HEADING_HEIGHT) + Math.min(last, bottom)) / 2;
      ctx.fillText(`${band} ${own.length}`, gutter - 4, clamp(middle, top + HEADING_HEIGHT + 8, bottom - 8));
    }
    ctx.restore();
  }

  // Cuts the start of a path, or the end of a name, until it fits.
  truncate(ctx, { label, column }, room) {
    if (room < 14) return "";
    const cut = (length) => (column ? `${label.slice(0, length)}…` : `…${label.slice(-length)}`);
    let [text, length] = [label, Math.min(label.length, 80)];
    while (length > 1 && ctx.measureText(text).width > room) text = cut(--length);
    return text;
  }
}
