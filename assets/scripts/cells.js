// Paints the code graph's vertices as cells. Each ends at x = 0, where vis-network draws the edges.
const COLUMNS = ["package", "file", "class", "function or variable"];
const SHARES = [0.2, 0.22, 0.24, 0.34];
const NARROW = 400;
const NARROW_SHARES = [0.04, 0.28, 0.22, 0.46]; // the folder is left to the tooltip
const GLYPHS = { mapped: "●", new: "◆", neighbour: "○", "passed over": "·", "ruled out": "✕" };

class Cells {
  constructor(canvas, rowHeight, width, nodes) {
    const style = getComputedStyle(canvas);
    const themed = (name) => style.getPropertyValue(`--st-${name}`).trim();
    Object.assign(this, { rowHeight, width, font: themed("font") });
    this.colours = {
      text: themed("text-color"),
      paper: themed("background-color"),
      mapped: themed("violet-color"),
      new: themed("green-color"),
    };
    // A layer with nothing in it gives its room to the others.
    const shares = (width < NARROW ? NARROW_SHARES : SHARES).map((share, column) => (nodes.some((node) => node.column === column) ? share : Math.min(share, 0.1)));
    const sum = (parts) => parts.reduce((a, b) => a + b, 0);
    this.edges = [0, 1, 2, 3, 4].map((column) => (sum(shares.slice(0, column)) / sum(shares) - 1) * width);
  }

  box({ column, y, rows }) {
    const [x, next] = this.edges.slice(column);
    return { x, y: y - this.rowHeight / 2 + 1, width: next - x - 4, height: rows * this.rowHeight - 2 };
  }

  holds(node, { x, y }) {
    const box = this.box(node);
    const end = node.ownRow && y < box.y + this.rowHeight ? 0 : box.x + box.width;
    return x >= box.x && x <= end && y >= box.y - 1 && y <= box.y + box.height + 1;
  }

  paint(ctx, node, isSelected, top) {
    const { x, y, width, height } = this.box(node);
    // A tall cell keeps its label in view as it scrolls.
    const line = clamp(top + 1.5 * this.rowHeight, node.y, node.y + (node.rows - 1) * this.rowHeight) + 1;
    const accent = this.colours[node.standing];
    const isFaint = !node.standing || ["passed over", "ruled out"].includes(node.standing);
    ctx.save();
    ctx.beginPath();
    ctx.roundRect(x, y, width, height, 5);
    ctx.fillStyle = accent ?? this.colours.text;
    ctx.globalAlpha = accent ? 0.15 : 0.05;
    ctx.fill();
    ctx.globalAlpha = 1;
    ctx.strokeStyle = isSelected ? this.colours.text : accent ?? this.colours.text;
    ctx.lineWidth = isSelected ? 2 : 1;
    if (isSelected || node.isCentre) ctx.stroke();

    ctx.textBaseline = "middle";
    ctx.textAlign = "left";
    ctx.font = `${node.isCentre ? 600 : 400} 13px ${this.font}`;
    ctx.globalAlpha = isFaint && !isSelected ? 0.7 : 1;
    const indent = node.standing ? 20 : 7;
    if (node.standing) ctx.fillText(GLYPHS[node.standing], x + 6, line, 11);
    const badge = node.badge ? ctx.measureText(node.badge).width + 6 : 0;
    if (badge) ctx.fillText(node.badge, x + width - badge, line);
    ctx.fillStyle = this.colours.text;
    ctx.fillText(this.fitted(ctx, node, width - indent - badge - 4), x + indent, line);

    if (node.ownRow && node.column < 3 && node.standing) {
      ctx.globalAlpha = 0.3;
      for (let dot = x + width + 3; dot < -3; dot += 4) ctx.fillRect(dot, node.y, 1, 1);
    }
    ctx.restore();
  }

  paintHeadings(ctx, top) {
    ctx.save();
    ctx.fillStyle = this.colours.paper;
    ctx.fillRect(-this.width - 2, top - 1, this.width + 2, this.rowHeight);
    Object.assign(ctx, { fillStyle: this.colours.text, globalAlpha: 0.7, textAlign: "left", textBaseline: "middle" });
    ctx.font = `600 12px ${this.font}`;
    COLUMNS.forEach((label, column) => {
      const [x, next] = this.edges.slice(column);
      ctx.fillText(this.fitted(ctx, { label, column: 1 }, next - x - 7), x + 7, top + this.rowHeight / 2);
    });
    ctx.restore();
  }

  // A path loses its start, and a name its end.
  fitted(ctx, { label, column }, room) {
    if (room < 14) return "";
    const cut = (length) => (column ? `${label.slice(0, length)}…` : `…${label.slice(-length)}`);
    let [text, length] = [label, Math.min(label.length, 80)];
    while (length > 1 && ctx.measureText(text).width > room) text = cut(--length);
    return text;
  }
}
