// streamlit-mermaid draws in a frame that has no clicks, zoom or theme. Each picture that it
// finishes is copied here, where it gets all three, and where the old one stays until then.
const SMALLEST_SCALE = 0.85; // keeps 13 px labels above 11 px
const LARGEST_SCALE = 1.15;
const PRESENTING = 1.2; // times both
const LONGEST_LABEL = 300; // more than fits
const GLIDE = { duration: 350, easing: "ease-in-out" };
const FIRST_WAIT = 30; // in ticks of 50 ms
const WORDS = { pruned: "pruned", cut_off: "cut off", cleared: "not here", new: "new", next: "next", queued: "queued" };
const SVG = "http://www.w3.org/2000/svg";

class Causes {
  boxes = new Map();
  nodes = new Map();
  ticksBehind = 0;
  longestWait = FIRST_WAIT;

  constructor(pane, canvas) {
    this.pane = pane;
    this.view = new Viewport(canvas, () => this.count());
    const choose = (event) => {
      const id = event.target.closest("g.node")?.dataset.subIssue;
      if (id) this.pick({ subIssue: id });
    };
    canvas.onclick = (event) => this.view.dragged || choose(event);
    canvas.onkeydown = (event) => event.key === "Enter" && choose(event);
    document.onpointerover = document.onkeyup = ({ target }) => {
      pane.classList.toggle("gl-pruning", Boolean(target.closest?.('[class*="st-key-Prune-"]')));
    };
    const timer = setInterval(() => (pane.isConnected ? this.watchFrame() : clearInterval(timer)), 50);
  }

  update(data) {
    const before = this.data;
    this.data = data;
    // Another exploration may have the same shape, and then Mermaid draws nothing new.
    if (this.nodes.get("I")?.classList.contains(data.signature)) this.exploration = data.exploration;
    this.decorate();
    if (before?.selected !== data.selected || before?.place !== data.place) {
      requestAnimationFrame(() => this.view.reveal(this.boxesOf([this.data.selected]), true));
    }
  }

  watchFrame() {
    const frame = document.querySelector(".st-key-mermaid iframe");
    const drawing = frame?.contentDocument?.querySelector("#root > div");
    // Mermaid drops a chart that arrives while it is still loading. A fresh frame asks again.
    const isCurrent = this.nodes.get("I")?.classList.contains(this.data.signature);
    if (isCurrent) this.longestWait = FIRST_WAIT;
    this.ticksBehind = isCurrent || !drawing ? 0 : this.ticksBehind + 1;
    if (this.ticksBehind > this.longestWait) {
      [this.ticksBehind, this.longestWait] = [0, 2 * this.longestWait];
      frame.contentWindow.location.reload();
    }
    if (!drawing || drawing === this.drawing) return;
    this.drawing = drawing;
    frame.inert = true;
    new MutationObserver(() => this.adopt()).observe(drawing, { childList: true });
    this.adopt();
  }

  adopt() {
    const drawn = this.drawing.querySelector("svg");
    if (!drawn) return;
    const svg = document.importNode(drawn, true);
    svg.querySelector("style")?.remove();
    const { x: left, y: top, width, height } = drawn.viewBox.baseVal;
    const label = this.data.labelSize;
    svg.setAttribute("style", `width: ${width}px; height: ${height}px; --width: ${label.width}px; --lines: ${label.lines}`);

    const isSame = this.exploration === this.data.exploration;
    const before = isSame ? this.boxes : new Map();
    this.exploration = this.data.exploration;
    [this.boxes, this.nodes] = [new Map(), new Map()];
    for (const node of svg.querySelectorAll("g.node")) {
      const id = node.id.split("-")[1];
      const { e, f } = node.transform.baseVal[0].matrix;
      const size = (name) => Number(node.querySelector("rect").getAttribute(name));
      const [width, height] = [size("width"), size("height")];
      this.boxes.set(id, { x: e - left - width / 2, y: f - top - height / 2, width, height });
      this.nodes.set(id, node);
      node.dataset.subIssue = id;
      node.setAttribute("tabindex", "0");
      node.setAttribute("role", "button");
      node.prepend(document.createElementNS(SVG, "title"));
    }
    this.straighten(svg, left, top);
    this.view.size = { width, height };
    this.view.stage.replaceChildren(svg);
    this.decorate();
    if (before.size) this.glideFrom(before);
    else this.rest();
  }

  // Mermaid aims an edge at its effect's centre, which often takes it under another node.
  // Between neighbouring columns there is always room to enter from the side.
  straighten(svg, left, top) {
    const labels = svg.querySelectorAll(".edgeLabels > g");
    svg.querySelectorAll(".edgePaths > path").forEach((path, index) => {
      const [cause, effect] = this.boxesOf(path.id.split("-").slice(1, 3));
      const side = (box, share) => [left + box.x + share * box.width, top + box.y + box.height / 2];
      const [[x0, y0], [x1, y1]] = [side(cause, 1), side(effect, 0)];
      if (x1 - x0 > cause.width) return;
      const y = labels[index].transform.baseVal[0].matrix.f;
      const [middle, end] = [(x0 + x1) / 2, y1 + clamp(y - y1, -24, 24)];
      const start = y0 + clamp(y - y0, -24, 24);
      path.setAttribute("d", `M${x0},${start} Q${x0 + 8},${y} ${middle - 10},${y} H${middle}
        C${middle + 16},${y} ${x1 - 24},${end} ${x1 - 7},${end} H${x1 - 1}`);
    });
  }

  // The sub-issue that was worked on stays where it is, and the others glide to their new places.
  glideFrom(before) {
    const anchor = [this.data.anchor, "I"].find((id) => before.has(id) && this.boxes.has(id));
    const shift = (id, axis) => before.get(id)[axis] - this.boxes.get(id)[axis];
    const { view } = this;
    view.moveTo(view.x + shift(anchor, "x") * view.scale, view.y + shift(anchor, "y") * view.scale);
    view.stage.getBoundingClientRect(); // makes the browser take that as the glide's start
    if (!matchMedia("(prefers-reduced-motion)").matches) {
      let moved = false;
      for (const [id, node] of this.nodes) {
        if (!before.has(id)) {
          node.animate({ opacity: [0, 1] }, GLIDE);
          continue;
        }
        const [dx, dy] = ["x", "y"].map((axis) => shift(id, axis) - shift(anchor, axis));
        node.animate({ translate: [`${dx}px ${dy}px`, "0 0"] }, GLIDE);
        moved ||= Math.hypot(dx, dy) > 2;
      }
      for (const part of moved ? view.stage.querySelectorAll(".edgePaths, .edgeLabels") : []) {
        part.animate({ opacity: [0, 0.1, 1] }, GLIDE);
      }
    }
    this.settle(true);
  }

  get restingScale() {
    const times = this.data?.isLarge ? PRESENTING : 1;
    const fitting = this.view.fittingScale;
    return fitting < SMALLEST_SCALE ? times * SMALLEST_SCALE : Math.min(fitting, times * LARGEST_SCALE);
  }

  settle(glides) {
    const { view, data } = this;
    view.scale = this.restingScale;
    view.reveal([{ x: 0, y: 0, ...view.size }, ...this.boxesOf(["I", ...data.focus, data.selected])], glides);
  }

  rest() {
    this.view.scale = this.restingScale;
    this.centre(false);
    if (this.data) this.settle(false);
  }

  centre(glides) {
    const { canvas, size, scale } = this.view;
    const [x, y] = [canvas.clientWidth - size.width * scale, canvas.clientHeight - size.height * scale];
    this.view.moveTo(x / 2, y / 2, glides);
  }

  decorate() {
    for (const [id, node] of this.nodes) {
      const { heading = id, text = "", tags = [], folded = 0, isTrue = false } = this.data.nodes[id] ?? {};
      node.dataset.tags = tags.join(" ");
      node.classList.toggle("gl-in-fix", isTrue);
      node.classList.toggle("gl-selected", id === this.data.selected);
      if (node.querySelector("title").textContent !== text) this.write(node, text);
      const word = WORDS[Object.keys(WORDS).find((tag) => tags.includes(tag))];
      node.querySelector("b").textContent = heading;
      node.querySelector("b").dataset.tag = folded ? `+${folded} folded` : word ?? "";
    }
    for (const path of this.view.stage.querySelectorAll(".edgePaths > path")) {
      const ends = path.id.split("-").slice(1, 3);
      path.classList.toggle("gl-selected", ends.includes(this.data.selected));
      path.classList.toggle("gl-dead-edge", ends.some((id) => /pruned|cut_off/.test(this.nodes.get(id).dataset.tags)));
    }
  }

  // A name may wrap after a dot or an underscore.
  write(node, text) {
    const pieces = text.slice(0, LONGEST_LABEL).split(/(?<=[^\W_][._])(?=[^\W_]|_)/);
    const words = pieces.flatMap((piece) => [piece, document.createElement("wbr")]);
    node.querySelector(".nodeLabel").replaceChildren(node.querySelector("b"), ...words);
    node.querySelector("title").textContent = text;
  }

  count() {
    const shown = [...this.boxes.values()].filter((box) => this.view.shows(box)).length;
    const hidden = this.boxes.size - shown;
    this.pane.querySelector("[data-count]").textContent = hidden ? `${hidden} out of view: drag, or Fit` : "";
  }

  boxesOf(ids) {
    return ids.map((id) => this.boxes.get(id)).filter(Boolean);
  }

  fit() {
    this.view.scale = Math.min(this.view.fittingScale, LARGEST_SCALE);
    this.centre(true);
  }

  zoom(factor) {
    this.view.zoom(factor);
  }

  pan(dx, dy) {
    this.view.moveTo(this.view.x + dx, this.view.y + dy);
  }
}

export default (component) => mountPane(component, (pane, canvas) => new Causes(pane, canvas));
