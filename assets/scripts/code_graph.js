// Runs vis-network on the nodes and edges that pyvis built. Positions are given, so physics is off.
const WIDEST = 1100;

class CodeGraph {
  constructor(pane, canvas) {
    Object.assign(this, { pane, canvas });
    if (window.vis) this.start();
    else addEventListener("vis-ready", () => this.start(), { once: true });
  }

  start() {
    const { canvas } = this;
    this.nodes = new vis.DataSet();
    this.edges = new vis.DataSet();
    this.network = new vis.Network(canvas, { nodes: this.nodes, edges: this.edges }, {
      physics: false,
      autoResize: false, // it would move the picture after the pane has placed it
      layout: { improvedLayout: false },
      interaction: { dragNodes: false, zoomView: false, selectable: false },
    });
    this.network.on("click", ({ pointer }) => {
      const node = this.nodeAt(pointer.canvas);
      if (node?.isClickable) this.pick({ neighbour: node.id });
    });
    this.network.on("beforeDrawing", (ctx) => this.paint(ctx));
    this.network.on("afterDrawing", (ctx) => this.cells?.paintHeadings(ctx, this.network.DOMtoCanvas({ x: 0, y: 0 }).y));
    canvas.onmousemove = (event) => {
      const node = this.nodeAt(this.network.DOMtoCanvas({ x: event.offsetX, y: event.offsetY }));
      canvas.title = node?.hint ?? "";
      canvas.style.cursor = node?.isClickable ? "pointer" : "";
    };
    // The canvas is not styled by CSS, so a change of theme is noticed by the colour's transition.
    canvas.ontransitionend = () => this.draw();
    document.fonts.ready.then(() => this.network.redraw());
    if (this.data) this.rest();
  }

  update(data) {
    const isNew = this.data?.picture !== data.picture;
    this.data = data;
    this.pane.querySelector("[data-title]").textContent = data.title;
    this.pane.querySelectorAll("[data-with-calls]").forEach((it) => (it.hidden = !data.hasCalls));
    if (isNew) this.rest();
    else this.draw();
  }

  draw() {
    if (!this.network || !this.data) return;
    const { nodes, edges, selected, rowHeight } = this.data;
    const width = Math.min(this.canvas.clientWidth / this.restingScale - this.gutter - 10, WIDEST);
    const cells = (this.cells = new Cells(this.canvas, rowHeight, width, nodes));
    const rows = new Map(nodes.map((node) => [node.id, node.y]));
    this.edges.clear();
    this.nodes.clear();
    this.nodes.add(nodes.map((node) => ({
      id: node.id,
      x: node.x,
      y: node.y,
      shape: "custom",
      // The node itself is only where its edges meet. Its cell is painted beneath the edges.
      ctxRenderer: () => ({ drawNode() {}, nodeDimensions: { width: 2, height: 2 } }),
    })));
    this.edges.add(edges.map((edge) => {
      const drop = rows.get(edge.to) - rows.get(edge.from);
      const isSelected = [edge.from, edge.to].includes(selected);
      const colour = edge.isCall ? cells.colours.new : edge.kept ? cells.colours.mapped : cells.colours.text;
      return {
        ...edge,
        dashes: edge.dashes && [3, 3],
        width: edge.isCall ? 3 : edge.kept ? 1.6 : 1,
        color: { color: colour, opacity: edge.kept || edge.isCall ? 0.95 : isSelected ? 0.55 : 0.3 },
        arrows: { middle: { enabled: true, scaleFactor: 0.4 } }, // at the ends they would pile up
        smooth: { type: drop > 0 ? "curvedCW" : "curvedCCW", roundness: Math.min(0.6, (1.7 * this.gutter) / Math.abs(drop)) },
      };
    }));
  }

  paint(ctx) {
    const [top, bottom] = [0, this.canvas.clientHeight].map((y) => this.network.DOMtoCanvas({ x: 0, y }).y);
    for (const node of this.cells ? this.data.nodes : []) {
      const { y, height } = this.cells.box(node);
      if (y + height > top && y < bottom) this.cells.paint(ctx, node, node.id === this.data.selected, top);
    }
  }

  nodeAt(point) {
    return this.data?.nodes.findLast((node) => this.cells.holds(node, point));
  }

  // Where a vertex is on the page.
  locate(id) {
    const node = this.data.nodes.find((node) => node.id === id);
    const { x, y } = this.network.canvasToDOM({ x: this.cells.box(node).x + 30, y: node.y });
    const page = this.canvas.getBoundingClientRect();
    return { x: page.x + x, y: page.y + y };
  }

  // The room for the arcs.
  get gutter() {
    return clamp((this.canvas.clientWidth - 460) / 3, 64, 200);
  }

  get restingScale() {
    return this.data.isLarge && this.canvas.clientWidth > 600 ? 1.15 : 1;
  }

  get height() {
    const { nodes, rowHeight } = this.data;
    return nodes.reduce((most, node) => Math.max(most, node.y + (node.rows + 1.5) * rowHeight), 0);
  }

  show(scale, y) {
    const room = this.canvas.clientHeight / scale;
    const highest = room / 2 - 1.5 * this.data.rowHeight;
    const position = { x: (this.gutter - this.cells.width - 8) / 2, y: clamp(y, highest, highest + Math.max(0, this.height - room)) };
    this.network.moveTo({ position, scale });
  }

  rest() {
    if (!this.network || !this.data) return;
    this.network.setSize("100%", "100%");
    this.draw();
    const { nodes, selected } = this.data;
    this.show(this.restingScale, (nodes.find((node) => node.id === selected) ?? nodes.find((node) => node.isCentre))?.y ?? 0);
  }

  fit() {
    this.show(Math.min(this.restingScale, this.canvas.clientHeight / this.height), 0);
  }

  zoom(factor) {
    this.network.moveTo({ scale: clamp(this.network.getScale() * factor, 0.05, 2.5) });
  }

  pan(dx, dy) {
    const scale = this.network.getScale();
    this.show(scale, this.network.getViewPosition().y - dy / scale);
  }
}

export default (component) => mountPane(component, (pane, canvas) => new CodeGraph(pane, canvas));
