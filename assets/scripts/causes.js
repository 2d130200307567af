// The Causes pane. streamlit-mermaid draws in a hidden frame that has no clicks, zoom or theme.
// Each finished picture is copied here and given all three. The old one stays until then.
const SMALLEST_SCALE = 0.85; // keeps 13 px labels above 11 px
const LARGEST_SCALE = 1.15;
const PRESENTING = { smallest: 1, largest: 1.5 };
const MAX_LABEL_LENGTH = 300; // in characters; more than any label has room for
const ANIMATION = { duration: 350, easing: "ease-in-out" };
const FIRST_WAIT = 30; // in ticks of 50 ms
// A node shows the label of the first of these tags that it has, or else its Ψ.
const STATUS_LABELS = { question: "is it right?", inputs: "good inputs?", pruned: "pruned", cut_off: "cut off", pending: "pending", cleared: "not here", confirmed: "✓ cause", at_fault: "at fault", wrong: "✗ wrong", bad_input: "bad input", right: "✓ right", did_not_run: "did not run" };
const BADGES = { new: "new", next: "next" };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const MAX_LABEL_WIDTH = 640;
const INSET = 7;
const LABEL_PADDING = 2; // of an edge's label, on both sides together
const WIDE_LABEL = 210; // on a single line this wide, a call shows its sentence
const EXTRA_GAP = 14; // between rows, where the pane has the height
const LEGEND = { observed: "bold ●: observed in the run", tested: "bold ✓: tested" };
const SVG = "http://www.w3.org/2000/svg";

function marksOf({ tags, folded, isInFix }) {
  const first = (words) => words[Object.keys(words).find((tag) => tags.includes(tag))];
  const word = first(STATUS_LABELS);
  return { word, badges: [isInFix && "⚑ fix", folded ? `+${folded}` : !word && first(BADGES)].filter(Boolean) };
}

// Streamlit sends the frame its chart again at every redraw of the page, about ten times a click.
// Each time the frame would measure itself, which forces a layout of the whole page.
function dropRepeatedCharts(frameWindow) {
  let last;
  frameWindow.addEventListener("message", (event) => {
    if (event.data.type !== "streamlit:render") return;
    if (event.data.args.code === last) event.stopImmediatePropagation();
    last = event.data.args.code;
  }, { capture: true });
}

class Causes {
  boxes = new Map();
  nodes = new Map();
  label = { width: 0, lines: 1 };
  ticksBehind = 0;
  longestWait = FIRST_WAIT;

  constructor(pane, canvas) {
    this.pane = pane;
    this.view = new Viewport(canvas, () => this.updateHiddenCount());
    this.ruler = document.createElement("canvas").getContext("2d");
    this.ruler.font = `650 13px ${getComputedStyle(pane).fontFamily}`;
    const choose = (event) => {
      const id = event.target.closest("g.node")?.dataset.subIssue;
      if (id) this.pick({ subIssue: id });
    };
    canvas.onclick = (event) => this.view.dragged || choose(event);
    // A click leaves the arrow keys to the timeline. They move among the nodes only after Tab.
    canvas.onmousedown = (event) => (event.preventDefault(), pane.focus({ preventScroll: true }));
    canvas.onkeydown = (event) => {
      if (event.key in ARROWS) this.moveFocus(event.target.dataset.subIssue, ARROWS[event.key]);
      else if (event.key === "Enter" || event.key === " ") choose(event);
      else return;
      event.preventDefault();
    };
    document.onpointerover = document.onkeyup = ({ target }) => {
      pane.classList.toggle("gl-pruning", Boolean(target.closest?.('[data-act="Prune"]')));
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
      requestAnimationFrame(() => this.view.reveal(this.boxesOf(["I", ...this.data.path.toReversed()]), true));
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
    dropRepeatedCharts(frame.contentWindow);
    new MutationObserver(() => this.copyPicture()).observe(drawing, { childList: true });
    this.copyPicture();
  }

  copyPicture() {
    const drawn = this.drawing.querySelector("svg");
    if (!drawn) return;
    const svg = document.importNode(drawn, true);
    svg.querySelector("style")?.remove();
    const label = this.data.shape;
    const labelWidth = this.spread(svg, drawn.viewBox.baseVal);
    this.label = { width: labelWidth, lines: label.lines };
    const { width, height } = svg.viewBox.baseVal;
    svg.setAttribute("style", `width: ${width}px; height: ${height}px; --width: ${labelWidth}px; --lines: ${label.lines}`);
    svg.classList.toggle("gl-one-line", label.lines === 1);
    svg.classList.toggle("gl-roomy", labelWidth >= WIDE_LABEL);

    const focused = this.view.stage.contains(document.activeElement) && document.activeElement.dataset.subIssue;
    const isSame = this.exploration === this.data.exploration;
    const before = isSame ? this.boxes : new Map();
    this.exploration = this.data.exploration;
    [this.boxes, this.nodes] = [new Map(), new Map()];
    for (const node of svg.querySelectorAll("g.node")) {
      const id = node.id.split("-")[1];
      const { e, f } = node.transform.baseVal[0].matrix;
      const size = (name) => Number(node.querySelector("rect").getAttribute(name));
      const [width, height] = [size("width"), size("height")];
      this.boxes.set(id, { x: e - width / 2, y: f - height / 2, width, height });
      this.nodes.set(id, node);
      node.dataset.subIssue = id;
      node.setAttribute("role", "button");
      node.prepend(document.createElementNS(SVG, "title"));
    }
    this.view.size = { width, height };
    this.routeEdges(svg);
    this.view.stage.replaceChildren(svg);
    this.decorate();
    if (focused) (this.nodes.get(focused) ?? this.nodes.get("I")).focus({ preventScroll: true });
    if (before.size) this.animateFrom(before);
    else this.resetView();
  }

  // Spreads the picture into the room that the layout left free: wider labels, and more room between rows.
  spread(svg, { x, y, width, height }) {
    const { room } = this.view;
    const scale = clamp((room.height - 2 * MARGIN) / height, SMALLEST_SCALE, this.data.isLarge ? PRESENTING.largest : 1);
    const rowPitch = Number(svg.querySelector("g.node rect").getAttribute("height")) + LABEL_HEIGHT;
    const stretch = {
      x: clamp((room.width - 2 * MARGIN) / scale / width, 1, Math.max(1, MAX_LABEL_WIDTH / this.data.shape.width)),
      y: clamp((room.height - 2 * MARGIN) / scale / height, 1, 1 + EXTRA_GAP / rowPitch),
    };
    const moved = (left, top) => ({ x: (left - x) * stretch.x, y: (top - y) * stretch.y });
    this.widenedFor = room.width;
    svg.setAttribute("viewBox", `0 0 ${width * stretch.x} ${height * stretch.y}`);
    for (const path of svg.querySelectorAll(".edgePaths > path")) {
      path.points = [...path.getAttribute("d").matchAll(/(-?[\d.]+),(-?[\d.]+)/g)].map((it) => moved(it[1], it[2]));
    }
    let labelWidth;
    for (const node of svg.querySelectorAll("g.node")) {
      const { e, f } = node.transform.baseVal[0].matrix;
      const centre = moved(e, f);
      node.setAttribute("transform", `translate(${centre.x},${centre.y})`);
      const [rect, holder] = [node.querySelector("rect"), node.querySelector("foreignObject")];
      const outer = rect.getAttribute("width") * stretch.x;
      labelWidth = outer - 2 * INSET;
      rect.setAttribute("width", outer);
      rect.setAttribute("x", -outer / 2);
      holder.setAttribute("width", labelWidth);
      holder.parentNode.setAttribute("transform", `translate(${-labelWidth / 2},${-holder.getAttribute("height") / 2})`);
    }
    return labelWidth;
  }

  routeEdges(svg) {
    const paths = [...svg.querySelectorAll(".edgePaths > path")];
    const edges = paths.map((path) => {
      path.ends = path.id.split("-").slice(1, 3);
      const [cause, effect] = this.boxesOf(path.ends);
      return { cause, effect, points: path.points };
    });
    const routes = new EdgeRoutes(edges, [...this.boxes.values()], this.view.size, this.data.shape.isUpright);
    const labels = svg.querySelector(".edgeLabels");
    labels.replaceChildren();
    paths.forEach((path, at) => {
      path.setAttribute("d", routes.pathOf(routes.routes[at]));
      path.append(document.createElementNS(SVG, "title"));
      const { align, ...box } = routes.labelOf(routes.routes[at]);
      const holder = labels.appendChild(document.createElementNS(SVG, "foreignObject"));
      for (const [name, value] of Object.entries({ ...box, height: LABEL_HEIGHT, "data-align": align })) holder.setAttribute(name, value);
      path.label = holder.appendChild(document.createElement("div")).appendChild(document.createElement("span"));
      path.labelWidth = box.width;
    });
  }

  // Moves the focus to the nearest node in that direction.
  moveFocus(from, [dx, dy]) {
    const centre = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
    const [x0, y0] = centre(this.boxes.get(from));
    const distance = (id) => {
      const [x, y] = centre(this.boxes.get(id));
      const [ahead, aside] = [(x - x0) * dx + (y - y0) * dy, Math.abs((x - x0) * dy + (y - y0) * dx)];
      return ahead > 1 ? ahead + aside * (dx ? 4 : 0.25) : Infinity;
    };
    const next = [...this.boxes.keys()].reduce((best, id) => (distance(id) < distance(best) ? id : best), from);
    this.nodes.get(next).focus({ preventScroll: true });
    this.view.reveal(this.boxesOf([next]), true);
  }

  // The sub-issue that was worked on stays where it is, and the others move smoothly to their new places.
  animateFrom(before) {
    const anchor = [this.data.anchor, "I"].find((id) => before.has(id) && this.boxes.has(id));
    const shift = (id, axis) => before.get(id)[axis] - this.boxes.get(id)[axis];
    const { view } = this;
    view.moveTo(view.x + shift(anchor, "x") * view.scale, view.y + shift(anchor, "y") * view.scale);
    view.stage.getBoundingClientRect(); // forces a layout, so that the animation starts from here
    if (!matchMedia("(prefers-reduced-motion)").matches) {
      let moved = false;
      for (const [id, node] of this.nodes) {
        if (!before.has(id)) {
          node.animate({ opacity: [0, 1] }, ANIMATION);
          continue;
        }
        const [dx, dy] = ["x", "y"].map((axis) => shift(id, axis) - shift(anchor, axis));
        node.animate({ translate: [`${dx}px ${dy}px`, "0 0"] }, ANIMATION);
        moved ||= Math.hypot(dx, dy) > 2;
      }
      for (const part of moved ? view.stage.querySelectorAll(".edgePaths, .edgeLabels") : []) {
        part.animate({ opacity: [0, 0.1, 1] }, ANIMATION);
      }
    }
    this.showFocus(true);
  }

  get defaultScale() {
    const { smallest, largest } = this.data?.isLarge ? PRESENTING : { smallest: SMALLEST_SCALE, largest: LARGEST_SCALE };
    return clamp(this.view.fittingScale, smallest, largest);
  }

  showFocus(animate) {
    const { view, data } = this;
    view.scale = this.defaultScale;
    if (view.scale <= view.fittingScale + 0.01) return this.centre(animate);
    view.reveal([{ x: 0, y: 0, ...view.size }, ...this.boxesOf(["I", ...data.focus, ...data.path.toReversed()])], animate);
  }

  resetView() {
    this.view.measure();
    if (this.nodes.size && this.widenedFor !== this.view.room.width) return this.copyPicture();
    this.view.scale = this.defaultScale;
    this.centre(false);
    if (this.data) this.showFocus(false);
  }

  centre(animate) {
    const { room, size, scale } = this.view;
    const [x, y] = [room.width - size.width * scale, room.height - size.height * scale];
    this.view.moveTo(x / 2, y / 2, animate);
  }

  decorate() {
    const { nodes, edges, selected, path: toIssue } = this.data;
    const tabStop = this.nodes.has(selected) ? selected : "I";
    // The edges have the scores too, so they give way to the names.
    const showsScores = Object.values(nodes).every((it) => !it.score || this.fits(it, it.owner, it.name, " ", it.score));
    for (const [id, node] of this.nodes) {
      if (!nodes[id]) continue; // its picture is about to be replaced
      node.dataset.tags = nodes[id].tags.join(" ");
      node.classList.toggle("gl-selected", id === selected);
      node.classList.toggle("gl-in-fix", Boolean(nodes[id].isInFix));
      node.setAttribute("tabindex", id === tabStop ? 0 : -1);
      const content = JSON.stringify([nodes[id], showsScores]);
      if (node.content !== content) this.writeLabel(node, nodes[id], showsScores);
      node.content = content;
    }
    for (const path of this.view.stage.querySelectorAll(".edgePaths > path")) {
      const { ends } = path;
      const tags = ends.map((id) => nodes[id]?.tags ?? []);
      path.classList.toggle("gl-selected", toIssue.includes(ends[0]) && toIssue[toIssue.indexOf(ends[0]) + 1] === ends[1]);
      path.classList.toggle("gl-dead-edge", tags.flat().some((tag) => tag === "pruned" || tag === "cut_off"));
      path.classList.toggle("gl-open-edge", ends[0] === "Q" || tags[0].includes("pending"));
      const edge = edges[ends.join("-")];
      if (!edge) continue; // its picture is about to be replaced
      path.dataset.basis = path.label.dataset.basis = edge.basis ?? "";
      const fitting = edge.labels.find((it) => this.ruler.measureText(it).width + LABEL_PADDING <= path.labelWidth);
      path.label.textContent = fitting ?? edge.labels.at(-1);
      path.label.title = path.firstChild.textContent = edge.tooltip;
    }
    this.updateHiddenCount();
  }

  // Whether these fit on a node's first line, beside its id and its badges.
  fits(data, ...parts) {
    const { word, badges } = marksOf(data);
    const line = [data.tags.includes("change") && "★", data.id, parts.join(""), ...badges, word];
    return this.ruler.measureText(line.filter(Boolean).join("  ")).width <= this.label.width;
  }

  writeLabel(node, data, showsScores) {
    const { id = "", owner = "", name, score = "", text } = data;
    const element = (tag, className, ...children) => {
      const made = Object.assign(document.createElement(tag), { className });
      made.append(...children);
      return made;
    };
    const { word, badges } = marksOf(data);
    // A name may wrap after a dot or an underscore.
    const pieces = text.slice(0, MAX_LABEL_LENGTH).split(/(?<=[^\W_][._])(?=[^\W\d])/);
    const isStacked = this.label.lines > 1 && Boolean(name) && !this.fits(data, owner, name);
    const isCrowded = this.label.lines === 1 && Boolean(name) && !this.fits(data, name);
    const textLines = this.label.lines - (isStacked ? 2 : 1);
    const label = node.querySelector(".nodeLabel");
    label.classList.toggle("gl-stacked", isStacked);
    label.classList.toggle("gl-name-only", !textLines);
    label.style.setProperty("--text-lines", textLines);
    label.replaceChildren(
      element("span", "gl-node-id", isCrowded ? "" : id),
      element("b", "gl-clip", element("span", "gl-qualified", element("span", "", owner), element("span", "", name))),
      element("span", "gl-node-aside", badges.join(" ")),
      element("span", word ? "gl-node-word" : "gl-node-score", word ?? (showsScores ? score : "")),
      element("span", "gl-node-text", ...pieces.flatMap((piece) => [piece, document.createElement("wbr")])),
    );
    label.querySelector("b").title = `${id} ${owner}${name}`.trim();
    node.querySelector("title").textContent = text;
  }

  updateHiddenCount() {
    const shown = [...this.boxes.values()].filter((box) => this.view.shows(box)).length;
    const hidden = this.boxes.size - shown;
    const bases = Object.values(this.data?.edges ?? {}).map((edge) => edge.basis);
    const known = Object.keys(LEGEND).filter((it) => bases.includes(it)).map((it) => LEGEND[it]);
    const legend = known.length ? [...known, "thin: estimated"].join(" · ") : "cause → effect, with ψ as an estimate";
    this.pane.querySelector("[data-count]").textContent = hidden ? `${hidden} out of view: drag, or Fit` : legend;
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
