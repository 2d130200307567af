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
    const unticked = [...root.querySelectorAll("input:not(:checked)")].map((input) => input.value);
    setTriggerValue("pick", { ...button.dataset, unticked: JSON.stringify(unticked) });
  };
  // Dragging along the timeline scrubs it.
  root.onpointermove = (event) => {
    const step = event.buttons && event.target.closest("[data-scrub] button:not([aria-current])")?.dataset.step;
    if (step && step !== root.scrubbed) setTriggerValue("pick", { step });
    root.scrubbed = step;
  };
  if (root.html === data.html) return;

  const scrollers = () => [...root.querySelectorAll("[data-scroll]")];
  const offsets = new Map(scrollers().map((it) => [it.dataset.scroll, it.offsets]));
  const focused = root.contains(document.activeElement) && JSON.stringify(document.activeElement.dataset);
  root.innerHTML = root.html = data.html;
  for (const scroller of scrollers()) {
    scroller.offsets = offsets.get(scroller.dataset.scroll) ?? [0, 0];
    scroller.onscroll = () => (scroller.offsets = [scroller.scrollLeft, scroller.scrollTop]);
    // Measuring forces a layout, so it waits for the one that the frame needs anyway.
    requestAnimationFrame(() => {
      scroller.scrollTo(...scroller.offsets);
      if (!("stays" in scroller.dataset)) reveal(scroller, scroller.querySelector("[aria-current]"));
    });
  }
  const buttons = [...root.querySelectorAll("button")];
  buttons.find((it) => JSON.stringify(it.dataset) === focused)?.focus({ preventScroll: true });
}

// Unlike scrollIntoView, this never scrolls the page.
function reveal(scroller, item) {
  if (!item) return;
  const outer = scroller.getBoundingClientRect();
  const inner = item.getBoundingClientRect();
  const by = (start, end) => Math.min(0, inner[start] - outer[start]) + Math.max(0, inner[end] - outer[end]);
  scroller.scrollBy(by("left", "right"), by("top", "bottom"));
}
