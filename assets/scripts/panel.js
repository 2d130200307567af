// Shows HTML from a template, and reports the data attributes of any button clicked in it,
// or those of a form with its fields.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.panel ??= parentElement.appendChild(document.createElement("div")));
  root.onclick = (event) => {
    if (event.target.dataset.mark) return mark(event.target, event.shiftKey);
    const button = event.target.closest("button");
    if (!button || button.closest("[data-form]")) return;
    if ("maximise" in button.dataset) {
      const isOn = button.closest(".gl-source").classList.toggle("gl-maximised");
      button.textContent = isOn ? "Close" : "Maximise";
      return;
    }
    if ("copy" in button.dataset) return copy(root.querySelector("[data-copied]"), button);
    if ("tickAll" in button.dataset) {
      const isAny = Boolean(root.querySelector("input:checked"));
      return root.querySelectorAll("input").forEach((input) => (input.checked = !isAny));
    }
    if ("slow" in button.dataset) button.ariaBusy = true;
    report({ ...button.closest("[data-place]")?.dataset, ...button.dataset });
  };
  const report = (picked) => {
    const unticked = [...root.querySelectorAll("[type=checkbox]:not(:checked)")].map((input) => input.value);
    const source = document.querySelector("[data-marks]");
    const marked = source ? sortedJson(markedLines(source)) : "[]";
    setTriggerValue("pick", { ...picked, unticked: JSON.stringify(unticked), marked });
  };
  root.onsubmit = (event) => {
    if (!event.target.matches("[data-form]")) return;
    event.preventDefault();
    report({ ...event.target.closest("[data-place]")?.dataset, ...event.target.dataset, ...Object.fromEntries(new FormData(event.target)) });
  };
  root.onkeydown = (event) => event.target.dataset.mark && onMarkKey(event);
  // The marks on confirmed code are saved as the person leaves this panel, and so before any export.
  const saveMarks = (source = root.querySelector("[data-marks]")) => {
    if (!source?.dataset.confirmedAt || !hasUnsavedMarks(source)) return;
    const { marks: code, confirmedAt } = source.dataset;
    const marked = (marksOf(source).sent = sortedJson(markedLines(source)));
    setTriggerValue("pick", { code, confirmedAt, marked });
  };
  root.onpointerleave = () => saveMarks();
  root.removeEventListener("focusout", root.onFocusOut);
  root.onFocusOut = (event) => root.contains(event.relatedTarget) || saveMarks();
  root.addEventListener("focusout", root.onFocusOut);
  root.onchange = (event) => event.target.closest("[data-reports-ticks]") && report({});
  // Dragging along the timeline scrubs it.
  root.onpointermove = (event) => {
    const step = event.buttons && event.target.closest("[data-scrub] button:not([aria-current])")?.dataset.step;
    if (step && step !== root.scrubbed) setTriggerValue("pick", { step });
    root.scrubbed = step;
  };
  root.querySelector("[aria-busy]")?.removeAttribute("aria-busy");
  if (root.html === data.html) return;

  const scrollers = () => [...root.querySelectorAll("[data-scroll]")];
  root.offsets ??= new Map(); // so that coming back finds the code where it was left
  const focused = root.contains(document.activeElement) && identity(document.activeElement);
  const wasMaximised = root.querySelector(".gl-maximised");
  const oldSource = root.querySelector("[data-marks]");
  root.innerHTML = root.html = data.html;
  const source = root.querySelector("[data-marks]");
  if (source) drawMarks(source);
  if (oldSource && oldSource.dataset.marks !== source?.dataset.marks) saveMarks(oldSource);
  if (source && !root.matches(":hover")) saveMarks(source);
  if (wasMaximised) root.querySelector("[data-maximise]")?.click();
  for (const scroller of scrollers()) {
    const offset = root.offsets.get(scroller.dataset.scroll);
    scroller.onscroll = () => root.offsets.set(scroller.dataset.scroll, [scroller.scrollLeft, scroller.scrollTop]);
    // Measuring forces a layout, so it waits for the next frame, which needs one anyway.
    requestAnimationFrame(() => {
      if (offset) scroller.scrollTo(...offset);
      else scrollToLine(scroller, scroller.querySelector("[data-opens]"));
      if (!("stays" in scroller.dataset)) reveal(scroller, scroller.querySelector("[aria-current]"));
    });
  }
  if (!focused) return;
  // If what had the focus is gone, Tab goes on from this panel and not from the top of the page.
  const same = [...root.querySelectorAll('button, input, [data-mark], [role=treeitem][tabindex="0"]')].find((it) => identity(it) === focused);
  Object.assign(root, { tabIndex: -1 }).style.outline = "none";
  (same && !same.disabled ? same : root).focus({ preventScroll: true });
}

const identity = (element) => JSON.stringify([element.dataset, element.value, element.closest("[data-tree]")?.dataset]);

// Marks are gathered in the page, so quick clicks make one step and none is lost.
function marksOf(source) {
  const { marks: code, saved } = source.dataset;
  const known = (document.marks ??= new Map());
  const marks = known.get(code);
  if (marks?.saved !== saved) {
    // Lines that were clicked while the others were being saved stay marked.
    const lines = marks?.sent === sortedJson(JSON.parse(saved)) ? marks.lines : new Set(JSON.parse(saved));
    known.set(code, { saved, lines });
  }
  return known.get(code);
}

const markedLines = (source) => marksOf(source).lines;
const hasUnsavedMarks = (source) => sortedJson(markedLines(source)) !== sortedJson(JSON.parse(source.dataset.saved));
const sortedJson = (lines) => JSON.stringify([...lines].sort((a, b) => a - b));
const lineOf = (box) => Number(box.dataset.mark);

// With Shift, every line between the last one marked and this one is set the same way.
function mark(box, isRange) {
  const source = box.closest("[data-marks]");
  const [lines, line] = [markedLines(source), lineOf(box)];
  const [from, isOn] = [isRange ? (source.lastMarked ?? line) : line, !lines.has(line)];
  for (const it of [...source.querySelectorAll("[data-mark]")].map(lineOf)) {
    if (Math.min(from, line) <= it && it <= Math.max(from, line)) lines[isOn ? "add" : "delete"](it);
  }
  source.lastMarked = line;
  drawMarks(source, box);
}

// Only one line is a stop for Tab, and the arrows lead on from there.
function drawMarks(source, current) {
  const [lines, boxes] = [markedLines(source), [...source.querySelectorAll("[data-mark]")]];
  current ??= boxes.find((box) => lines.has(lineOf(box)) && !box.closest("details")) ?? boxes.find((box) => !box.closest("details"));
  for (const box of boxes) Object.assign(box, { ariaChecked: lines.has(lineOf(box)), tabIndex: box === current ? 0 : -1 });
  source.querySelector(".gl-confirm-marks")?.toggleAttribute("hidden", !hasUnsavedMarks(source));
}

function onMarkKey(event) {
  const [box, by] = [event.target, { ArrowUp: -1, ArrowDown: 1 }[event.key]];
  if (!by && event.key !== " " && event.key !== "Enter") return;
  event.preventDefault();
  if (!by) return mark(box, event.shiftKey);
  const source = box.closest("[data-marks]");
  const shown = [...source.querySelectorAll("[data-mark]")].filter((it) => !it.closest("details:not([open])"));
  const next = shown[shown.indexOf(box) + by] ?? box;
  drawMarks(source, next);
  next.focus();
}

// Scrolls only if the line is out of view, since the top holds the function's name.
function scrollToLine(scroller, line) {
  const below = line ? line.getBoundingClientRect().top - scroller.getBoundingClientRect().top : 0;
  if (below > 0.8 * scroller.clientHeight) scroller.scrollTop = below - 0.3 * scroller.clientHeight;
}

// Unlike scrollIntoView, this never scrolls the page.
function reveal(scroller, item) {
  if (!item) return;
  const outer = scroller.getBoundingClientRect();
  const inner = item.getBoundingClientRect();
  const by = (start, end) => Math.min(0, inner[start] - outer[start]) + Math.max(0, inner[end] - outer[end]);
  scroller.scrollBy(by("left", "right"), by("top", "bottom"));
}
