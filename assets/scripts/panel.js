// Shows HTML from a template, and reports the data attributes of any button clicked in it.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.panel ??= parentElement.appendChild(document.createElement("div")));
  root.onclick = (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    if ("maximise" in button.dataset) {
      const isOn = button.closest(".gl-source").classList.toggle("gl-maximised");
      button.textContent = isOn ? "Close" : "Maximise";
      return;
    }
    if ("tickAll" in button.dataset) {
      const isAny = Boolean(root.querySelector("input:checked"));
      return root.querySelectorAll("input").forEach((input) => (input.checked = !isAny));
    }
    if ("slow" in button.dataset) button.ariaBusy = true;
    const unticked = [...root.querySelectorAll("input:not(:checked)")].map((input) => input.value);
    setTriggerValue("pick", { ...button.dataset, unticked: JSON.stringify(unticked) });
  };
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
  const focused = root.contains(document.activeElement) && JSON.stringify(document.activeElement.dataset);
  const wasMaximised = root.querySelector(".gl-maximised");
  root.innerHTML = root.html = data.html;
  if (wasMaximised) root.querySelector("[data-maximise]")?.click();
  for (const scroller of scrollers()) {
    const kept = root.offsets.get(scroller.dataset.scroll);
    scroller.onscroll = () => root.offsets.set(scroller.dataset.scroll, [scroller.scrollLeft, scroller.scrollTop]);
    // Measuring forces a layout, so it waits for the one that the frame needs anyway.
    requestAnimationFrame(() => {
      if (kept) scroller.scrollTo(...kept);
      else openAt(scroller, scroller.querySelector("[data-opens]"));
      if (!("stays" in scroller.dataset)) reveal(scroller, scroller.querySelector("[aria-current]"));
    });
  }
  const buttons = [...root.querySelectorAll("button")];
  buttons.find((it) => JSON.stringify(it.dataset) === focused)?.focus({ preventScroll: true });
}

// The top stays in view if that line is too, since it holds the function's name.
function openAt(scroller, line) {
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
