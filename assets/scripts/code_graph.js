// Runs vis-network on the nodes and edges that pyvis built. Positions are given, so physics is off.
const MAX_WIDTH = 1100;
const GUTTER = 92; // for the edges, and the names of the bands
const EDGE_COLOUR = "#8a8d9a"; // an edge's colour, in either theme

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
      // A node is only a point where edges meet. The cells are painted beneath the edges.
      nodes: { shape: "custom", ctxRenderer: () => ({ drawNode() {}, nodeDimensions: { width: 1, height: 1 } }) },
      edges: { smooth: false },
    });
    this.network.on("click", ({ pointer }) => this.choose(this.nodeAt(pointer.canvas)));
    this.network.on("beforeDrawing", (ctx) => this.paint(ctx));
    this.network.on("afterDrawing", (ctx) => this.cells?.paintHeadings(ctx, ...this.visibleRange, GUTTER));
    canvas.onmousemove = (event) => {
      const node = this.nodeAt(this.network.DOMtoCanvas({ x: event.offsetX, y: event.offsetY }));
      canvas.title = node?.hint ?? "";
      canvas.style.cursor = node?.isClickable ? "pointer" : "";
    };
    canvas.addEventListener("keydown", (event) => this.handleKey(event));
    canvas.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && this.moveCursor(0));
    canvas.addEventListener("focusout", () => ((this.cursor = null), this.network.redraw()));
    // The canvas is not styled by CSS, so a change of theme is noticed by the colour's transition.
    canvas.ontransitionend = () => this.draw();
    document.fonts.ready.then(() => this.draw());
    this.resetView();
  }

  update(data) {
    const before = this.data;
    if (JSON.stringify(before) === JSON.stringify(data)) return;
    this.data = data;
    this.pane.querySelector("[data-title]").textContent = data.title;
    this.pane.querySelectorAll("[data-with-calls]").forEach((it) => (it.hidden = !data.hasCalls));
    this.draw();
    if (before?.viewKey !== data.viewKey) this.showCentre();
  }

  choose(node) {
    if (node?.isClickable) this.pick({ neighbour: node.vertex });
  }

  handleKey(event) {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (by) this.moveCursor(by);
    else if (event.key === "Enter" || event.key === " ") this.choose(this.data.nodes.find((node) => node.id === this.cursor));
    else return;
    event.preventDefault();
  }

  moveCursor(by) {
    const stops = this.data.nodes.filter((node) => node.isClickable);
    const from = stops.find((node) => node.id === this.cursor) ?? this.selectedNode;
    const node = stops[clamp(stops.indexOf(from) + by, 0, stops.length - 1)];
    if (!node) return;
    this.cursor = node.id;
    this.pane.querySelector("[aria-live]").textContent = node.hint;
    this.show(this.network.getScale(), this.cells.y(node));
  }

  draw() {
    if (!this.network || !this.data) return;
    const { nodes, edges } = this.data;
    const [across, down] = this.size.map((length) => length / this.defaultScale);
    const cells = (this.cells = new Cells(this.canvas, Math.min(across - GUTTER - 10, MAX_WIDTH), down, nodes));
    const byId = new Map(nodes.map((node) => [node.id, node]));
    const centres = nodes.filter((node) => node.isCentre);
    const [points, lines] = [new Map(), new Map()];
    const point = (x, y) => (points.set(`${x} ${y}`, { id: `${x} ${y}`, x, y }), `${x} ${y}`);
    const line = (from, to, style) => lines.set(`${from} ${to}`, { from, to, ...style });
    // The edges of a band share one vertical line. Calls that a run made get a separate one.
    for (const edge of edges.toSorted((a, b) => a.isCall - b.isCall || a.isMapped - b.isMapped)) {
      const [used, user] = [byId.get(edge.from), byId.get(edge.to)];
      const x = (edge.isCall ? 23 : 15) + 4 * (centres.indexOf(used.isCentre ? used : user) % 4);
      const [y0, y1] = [cells.y(used) - (used.isCentre ? 4 : 0), cells.y(user) + (user.isCentre ? 4 : 0)];
      const colour = edge.isCall ? cells.colours.new : edge.isMapped ? cells.colours.mapped : EDGE_COLOUR;
      const style = { color: colour, width: edge.isCall ? 2.5 : 1.2 };
      const dashes = edge.dashes && [2, 3];
      line(point(-2, y0), point(x, y0), { ...style, dashes: !used.isCentre && dashes });
      line(point(x, y0), point(x, y1), style);
      line(point(x, y1), point(-3, y1), { ...style, dashes: !user.isCentre && dashes, arrows: { to: { enabled: true, scaleFactor: 0.35 } } });
    }
    this.edges.clear();
    this.nodes.clear();
    this.nodes.add([...points.values()]);
    this.edges.add([...lines.values()]);
    this.network.redraw();
  }

  paint(ctx) {
    const [top, bottom] = this.visibleRange;
    for (const node of this.cells?.nodes ?? []) {
      const { y, height } = this.cells.box(node);
      const isSelected = node.status && node.vertex === this.data.selected;
      if (y + height > top && y < bottom) this.cells.paint(ctx, node, { isSelected, hasCursor: node.id === this.cursor, top });
    }
  }

  nodeAt(point) {
    return this.data?.nodes.findLast((node) => this.cells.contains(node, point));
  }

  // Scrolls a vertex into view and returns its position on the page, so that a test can click it.
  locate(id) {
    const node = this.data.nodes.find((node) => node.vertex === id && node.isClickable);
    this.show(this.defaultScale, this.cells.y(node));
    const { x, y } = this.network.canvasToDOM({ x: this.cells.box(node).x + 30, y: this.cells.y(node) });
    const page = this.canvas.getBoundingClientRect();
    return { x: page.x + x, y: page.y + y };
  }

  get selectedNode() {
    const { nodes, selected } = this.data;
    return nodes.find((node) => node.status && node.vertex === selected) ?? nodes.find((node) => node.isCentre);
  }

  get visibleRange() {
    return [0, this.size[1]].map((y) => this.network.DOMtoCanvas({ x: 0, y }).y);
  }

  get defaultScale() {
    return this.data.isLarge && this.size[0] > 450 ? 1.15 : 1;
  }

  show(scale, y) {
    const room = this.size[1] / scale;
    const position = { x: (GUTTER - this.cells.width - 6) / 2, y: clamp(y, room / 2, Math.max(room / 2, this.cells.height - room / 2)) };
    this.network.moveTo({ position, scale });
  }

  showCentre() {
    if (this.cells) this.show(this.defaultScale, this.selectedNode ? this.cells.y(this.selectedNode) : 0);
  }

  resetView() {
    if (!this.network) return;
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight]; // cached, since reading it forces a layout
    this.network.setSize("100%", "100%");
    this.draw();
    this.showCentre();
  }

  fit() {
    this.show(Math.min(this.defaultScale, this.size[1] / this.cells.height), 0);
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
