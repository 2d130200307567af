// The values of a recorded call, as a tree that opens. The tree is part of a panel's HTML, and
// this component only fetches the parts that did not come with it.
const ITEM = "[role=treeitem]";
const RETRY_MILLISECONDS = 2000;
const LOOSEST_FIT = { isTight: false, lines: 16, folded: 0 };
const FEWEST_LINES = 2; // of an output's row
// By a tree's name. These outlive a redraw, and a visit to another call.
const states = (document.valueTrees ??= new Map());

export default function ({ data, setTriggerValue }) {
  document.fetchValues = (request) => setTriggerValue("pick", request);
  for (const [source, html] of Object.entries(data.parts)) stateOf(data.tree).fetched.set(source, html);
  document.querySelector("gl-values")?.restore(Object.keys(data.parts).length > 0);
}

function stateOf(name) {
  if (!states.has(name)) states.set(name, { isOpen: new Map(), fetched: new Map(), current: null, fit: LOOSEST_FIT });
  return states.get(name);
}

const groupOf = (item) => item.querySelector(":scope > [role=group]");
const parentOf = (item) => item.parentElement.closest(ITEM);
const isOpen = (item) => item.ariaExpanded === "true";
// One path can be in the tree twice, as an input and as a change, so a row is known by its place.
const placeOf = (item) => `${parentOf(item) ? placeOf(parentOf(item)) : item.closest("[role=tree]").ariaLabel}\n${item.dataset.key}`;

class ValueTree extends HTMLElement {
  connectedCallback() {
    this.state = stateOf(this.dataset.tree);
    this.onclick = (event) => this.onClick(event);
    this.onkeydown = (event) => this.onKey(event);
    this.addEventListener("focusin", ({ target }) => target.matches(ITEM) && this.select(target));
    this.resizes = new ResizeObserver(() => this.fitOutputs());
    this.resizes.observe(this.closest(".gl-selection"));
    this.maximise(Boolean(this.state.isMaximised));
    this.restore(true);
    this.applyFit();
  }

  disconnectedCallback() {
    this.resizes.disconnect();
    clearTimeout(this.retry);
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
    if (!sources.length) return;
    document.fetchValues?.({ tree: this.dataset.tree, sources: JSON.stringify(sources) });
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
    const [path, button] = this.querySelectorAll(".gl-value-path bdi, [data-copy-path]");
    if (!path) return;
    path.textContent = item.closest("[data-path]")?.dataset.path ?? "";
    Object.assign(button, { hidden: !path.textContent, textContent: "Copy path" });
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
    event.stopPropagation(); // the panel would report a button to the server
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
