// The values of a recorded call, as a tree that opens. The tree is part of a panel's HTML, and
// this component only fetches the parts that did not come with it, and the selected part's history.
const ITEM = "[role=treeitem]";
const RETRY_MILLISECONDS = 2000;
const REST_MILLISECONDS = 120; // on a row, before its history is fetched
const ESCAPE = /\\(?:x(..)|u(.{4})|U(.{8})|(.))/g;
const LOOSEST_FIT = { isTight: false, lines: 16, folded: 0 };
const FEWEST_LINES = 2; // of an output's row
// By a tree's name. These outlive a redraw, and a visit to another call.
const states = (document.valueTrees ??= new Map());

export default function ({ data, setTriggerValue }) {
  document.fetchValues = (request) => setTriggerValue("pick", request);
  for (const [source, html] of Object.entries(data.parts)) stateOf(data.tree).fetched.set(source, html);
  for (const [part, html] of Object.entries(data.histories)) stateOf(data.tree).histories.set(part, html);
  document.querySelector("gl-values")?.restore(Object.keys({ ...data.parts, ...data.histories }).length > 0);
}

function stateOf(name) {
  if (!states.has(name)) states.set(name, { isOpen: new Map(), fetched: new Map(), histories: new Map(), current: null, fit: LOOSEST_FIT });
  return states.get(name);
}

const groupOf = (item) => item.querySelector(":scope > [role=group]");
const parentOf = (item) => item.parentElement.closest(ITEM);
const isOpen = (item) => item.ariaExpanded === "true";
// One path can be in the tree twice, as an input and as a change, so a row is known by its place.
const placeOf = (item) => `${parentOf(item) ? placeOf(parentOf(item)) : item.closest("[role=tree]").ariaLabel}\n${item.dataset.key}`;
// A row that only stands for others, such as "the whole text", belongs to the part above it.
const partOf = (item) => item?.closest("[data-part]")?.dataset.part ?? "";
const characters = (text) => [...text].length;
const unescaped = (text) => text.replace(ESCAPE, (_, x, u, U, other) => (other ? ({ n: "\n", r: "\r", t: "\t" }[other] ?? other) : String.fromCodePoint(parseInt(x ?? u ?? U, 16))));

// The piece of a text that is selected with the mouse, and about where it starts in that text.
function selectedPiece(item) {
  const selection = getSelection();
  const shown = [...item.querySelectorAll(":scope > [role=group] > .gl-value-text, :scope > .gl-value-row > span")];
  const holder = !selection.isCollapsed && shown.find((it) => selection.containsNode(it, true));
  if (!holder) return null;
  const range = selection.getRangeAt(0);
  const upTo = (node, offset) => {
    const start = document.createRange();
    start.selectNodeContents(holder);
    if (start.comparePoint(node, offset) < 0) return "";
    if (start.comparePoint(node, offset) === 0) start.setEnd(node, offset);
    return holder.matches("span") ? start.toString() : linesText(start.cloneContents());
  };
  const [lead, all] = [upTo(range.startContainer, range.startOffset), upTo(range.endContainer, range.endOffset)];
  if (!holder.matches("span")) return all.length > lead.length ? { piece: all.slice(lead.length), start: characters(lead) } : null;
  // A preview is written in quotes, and that of a change has one text on each side of its arrow.
  const quoted = [...holder.textContent.matchAll(/(?<=^| → )…?(['"])((?:\\.|(?!\1).)*)/gs)];
  const text = quoted.findLast((it) => it.index < all.length);
  if (!text) return null;
  const [first, last] = [text.index + text[0].length - text[2].length, text.index + text[0].length];
  const piece = unescaped(all.slice(Math.max(first, lead.length), last));
  const isBefore = item.dataset.partBefore && text.index === 0;
  return piece ? { piece, start: characters(unescaped(lead.slice(first))), ...(isBefore && { part: item.dataset.partBefore }) } : null;
}

function linesText(lines) {
  lines.querySelectorAll(".gl-escape").forEach((it) => (it.textContent = unescaped(it.textContent)));
  return [...lines.children].map((it) => it.textContent).join("\n");
}

class ValueTree extends HTMLElement {
  connectedCallback() {
    // What was open stays open in a recording that keeps more of the same call.
    const was = !states.has(this.dataset.tree) && states.get(this.dataset.was);
    this.state = stateOf(this.dataset.tree);
    if (was) Object.assign(this.state, { isOpen: was.isOpen, current: was.current, isMaximised: was.isMaximised });
    this.onclick = (event) => this.onClick(event);
    this.onkeydown = (event) => this.onKey(event);
    this.addEventListener("focusin", ({ target }) => target.matches(ITEM) && this.select(target));
    this.onpointerover = ({ target }) => this.offerMark(target.closest(".gl-value-row")?.parentElement);
    // Pressing the button must not drop the piece of text that it is about.
    this.onmousedown = (event) => event.target.closest("[data-verdict]") && event.preventDefault();
    document.addEventListener("selectionchange", (this.onSelection = () => this.aimButtons()));
    this.quickMark = this.querySelector(".gl-quick-mark");
    this.resizes = new ResizeObserver(() => this.fitOutputs());
    this.resizes.observe(this.closest(".gl-selection"));
    this.maximise(Boolean(this.state.isMaximised));
    this.restore(true);
    this.applyFit();
  }

  disconnectedCallback() {
    this.resizes.disconnect();
    document.removeEventListener("selectionchange", this.onSelection);
    clearTimeout(this.retry);
    clearTimeout(this.rest);
  }

  get shownItems() {
    return [...this.querySelectorAll(ITEM)].filter((it) => it.offsetParent);
  }

  // The outputs that show with nothing opened, at any depth.
  get outputRows() {
    return [...this.querySelectorAll(".gl-outputs [data-at-rest]")];
  }

  // Makes the page agree with the state, and asks for the parts that are open but not here.
  restore(mayFetch) {
    const lacking = [];
    const visit = (item) => {
      if (item.ariaExpanded) item.ariaExpanded = this.state.isOpen.get(placeOf(item)) ?? isOpen(item);
      if (!isOpen(item)) return;
      const [group, html] = [groupOf(item), this.state.fetched.get(item.dataset.source)];
      if (!group.firstElementChild && html) group.innerHTML = html;
      item.ariaBusy = group.firstElementChild ? null : true;
      if (item.ariaBusy) lacking.push(item.dataset.source);
      group.querySelectorAll(`:scope > ${ITEM}`).forEach(visit);
    };
    this.querySelectorAll(`[role=tree] > ${ITEM}`).forEach(visit);
    const items = [...this.querySelectorAll(ITEM)];
    const current = items.find((it) => placeOf(it) === this.state.current);
    if (current) this.select(current);
    else if (items.length) items[0].tabIndex = 0;
    if (mayFetch) this.fetch(lacking);
  }

  // Streamlit keeps only the last of several quick requests, so each names all that is lacking.
  fetch(sources) {
    clearTimeout(this.retry);
    // A history takes longer to find than the parts, so it waits until they are here.
    const part = sources.length || this.state.histories.has(partOf(this.selected)) ? "" : partOf(this.selected);
    if (!sources.length && !part) return;
    document.fetchValues?.({ tree: this.dataset.tree, sources: JSON.stringify(sources), part });
    this.retry = setTimeout(() => this.restore(true), RETRY_MILLISECONDS);
  }

  setOpen(item, on) {
    if (!item.ariaExpanded) return;
    this.state.isOpen.set(placeOf(item), on);
    this.restore(true);
    if (!on) return;
    const scroller = item.closest("[data-scroll]");
    if (scroller.scrollHeight > scroller.clientHeight) {
      this.state.fit = { ...this.state.fit, isTight: true };
      this.applyFit();
    }
    this.reveal(item);
  }

  // Only one row is a stop for Tab, and the arrows lead on from there.
  select(item) {
    for (const it of this.querySelectorAll(`${ITEM}[tabindex="0"]`)) Object.assign(it, { tabIndex: -1, ariaSelected: null });
    Object.assign(item, { tabIndex: 0, ariaSelected: true });
    this.state.current = placeOf(item);
    const isNew = item !== this.selected;
    this.selected = item;
    const [path, button] = this.querySelectorAll(".gl-value-path bdi, [data-copy-path]");
    if (!path) return;
    this.showHistory();
    if (!isNew) return;
    path.textContent = item.closest("[data-path]")?.dataset.path ?? "";
    Object.assign(button, { hidden: !path.textContent, textContent: "Copy path" });
    this.aimButtons();
    clearTimeout(this.rest);
    this.rest = setTimeout(() => this.restore(true), REST_MILLISECONDS);
  }

  // While the next history is on its way the last one keeps its room, so that nothing jumps twice.
  showHistory() {
    const [box, part] = [this.querySelector(".gl-part"), partOf(this.selected)];
    const html = part ? this.state.histories.get(part) : "";
    box.inert = html === undefined;
    if (box.inert || box.html === html) return;
    box.innerHTML = box.html = html;
    const list = box.querySelector("ol");
    list?.scrollTo(0, list.scrollHeight);
    if (this.contains(document.activeElement)) this.reveal(this.selected.firstElementChild);
  }

  // The panel reports these buttons with their data, as it does any other.
  aimButtons() {
    const [before, bad] = this.querySelectorAll(".gl-value-path [data-verdict]:not(.gl-quick-mark)");
    if (!bad || !this.selected) return;
    const piece = selectedPiece(this.selected);
    const aim = (button, part) => {
      Object.assign(button.dataset, { part, piece: "", start: "" });
      button.hidden = button.disabled = !part;
    };
    aim(before, (!piece && this.selected.dataset.partBefore) || "");
    aim(bad, partOf(this.selected));
    Object.assign(bad.dataset, piece);
    bad.querySelector("span").textContent = piece ? "This piece is bad" : "This is bad";
  }

  offerMark(item) {
    if (!item?.dataset.part || !this.quickMark || item === this.quickMark.parentElement) return;
    this.quickMark.dataset.part = item.dataset.part;
    item.firstElementChild.after(this.quickMark);
  }

  focusOn(item) {
    if (!item) return;
    item.focus({ preventScroll: true });
    this.reveal(item.firstElementChild);
  }

  // Shows as much of it as fits, from its top. Unlike scrollIntoView, it never scrolls the page.
  reveal(element) {
    const scroller = element.closest("[data-scroll]");
    const [outer, inner] = [scroller.getBoundingClientRect(), element.getBoundingClientRect()];
    scroller.scrollBy(0, Math.min(inner.top - outer.top, Math.max(0, inner.bottom - outer.bottom)));
  }

  // Outputs never need a scroll at rest. Where they would, the code gives up some room, the
  // longest rows lose lines, and at last some go behind a row that shows them.
  fitOutputs() {
    const outputs = this.querySelector(".gl-outputs");
    if (this.state.showsAll || [...this.state.isOpen.values()].includes(true)) return; // the person has taken over
    const overflows = () => outputs.scrollHeight > outputs.clientHeight;
    const fit = (this.state.fit = { ...LOOSEST_FIT });
    for (this.applyFit(); overflows() && fit.folded < this.outputRows.length - 1; this.applyFit()) {
      if (!fit.isTight) fit.isTight = true;
      else if (fit.lines > FEWEST_LINES) fit.lines -= 1;
      else fit.folded += 1;
    }
  }

  applyFit() {
    const [rows, more] = [this.outputRows, this.querySelector(".gl-overflow")];
    const folded = this.state.showsAll ? 0 : this.state.fit.folded;
    this.closest(".gl-selection").classList.toggle("gl-tight", this.state.fit.isTight);
    more.parentElement.style.setProperty("--lines", this.state.fit.lines);
    rows.forEach((it, at) => (it.hidden = at >= rows.length - folded));
    more.hidden = !folded;
    more.querySelector("b").textContent = `${folded} more ${folded === 1 ? "row" : "rows"}`;
  }

  maximise(on) {
    this.state.isMaximised = on;
    this.closest(".gl-question").classList.toggle("gl-enlarged", on);
    this.querySelector("[data-enlarge]").textContent = on ? "Close" : "Maximise";
  }

  activate(item) {
    item.classList.add("gl-uncut");
    if (!item.matches(".gl-overflow")) return this.setOpen(item, !isOpen(item));
    const first = this.outputRows.find((it) => it.hidden);
    this.state.showsAll = true;
    this.applyFit();
    this.focusOn(first);
  }

  onClick(event) {
    const button = event.target.closest("button");
    if (button?.matches("[data-verdict], [data-call], .gl-rerun, form button")) return;
    event.stopPropagation(); // the panel would report any other button to the server too
    if (button?.matches("[data-enlarge]")) return this.maximise(!this.state.isMaximised);
    if (button) return copy(button.parentElement.querySelector("code, bdi"), button);
    const item = event.target.closest(".gl-value-row")?.parentElement;
    // A drag that selects some of a row's text is no click on the row.
    if (item && (getSelection().isCollapsed || !item.firstElementChild.contains(getSelection().anchorNode) || event.detail > 1)) this.activate(item);
  }

  onKey(event) {
    const item = event.target;
    if (event.key === "Escape") return this.state.isMaximised ? this.maximise(false) : item.blur();
    if (!item.matches(ITEM) || event.altKey || event.ctrlKey || event.metaKey) return;
    const items = this.shownItems;
    const next = items[items.indexOf(item) + 1];
    const act = {
      ArrowDown: () => this.focusOn(next),
      ArrowUp: () => this.focusOn(items[items.indexOf(item) - 1]),
      ArrowRight: () => (isOpen(item) ? item.contains(next) && this.focusOn(next) : this.activate(item)),
      ArrowLeft: () => (isOpen(item) ? this.setOpen(item, false) : this.focusOn(parentOf(item))),
      Home: () => this.focusOn(items[0]),
      End: () => this.focusOn(items.at(-1)),
      Enter: () => this.activate(item),
      " ": () => this.activate(item),
    }[event.key];
    if (!act) return;
    event.preventDefault(); // which also keeps the arrows from stepping through the exploration
    act();
  }
}

if (!customElements.get("gl-values")) customElements.define("gl-values", ValueTree);
