// The frame that both graphs share. It is built once, and outlives Streamlit's reruns.
const ZOOM_STEP = 1.25;

function mountPane({ data, parentElement, setTriggerValue }, makeGraph) {
  if (!parentElement.graph) {
    const holder = parentElement.appendChild(document.createElement("div"));
    holder.innerHTML = data.html;
    const pane = holder.firstElementChild;
    const graph = makeGraph(pane, pane.querySelector(".gl-canvas"));
    parentElement.graph = pane.graph = graph;
    const maximise = (on) => {
      pane.classList.toggle("gl-maximised", on);
      pane.querySelector("[data-tool=maximise]").textContent = on ? "Close" : "Maximise";
    };
    const tools = {
      in: () => graph.zoom(ZOOM_STEP),
      out: () => graph.zoom(1 / ZOOM_STEP),
      fit: () => {
        pane.isFitted = true;
        graph.fit();
      },
      more: () => graph.pick({ all: "" }),
      swap: () => graph.pick({ pane: "calls" }),
      maximise: () => maximise(!pane.classList.contains("gl-maximised")),
    };
    pane.querySelector("header").onclick = (event) => tools[event.target.dataset.tool]?.();
    pane.tabIndex = -1;
    pane.addEventListener("keydown", (event) => event.key === "Escape" && maximise(false));
    const canvas = pane.querySelector(".gl-canvas");
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      if (event.ctrlKey || event.metaKey) graph.zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1);
      else graph.pan(-event.deltaX, -event.deltaY);
    }, { passive: false });
    new ResizeObserver(() => {
      if (!canvas.clientWidth) return;
      graph.resetView();
      if (pane.isFitted) graph.fit();
    }).observe(canvas);
  }
  parentElement.graph.pick = (picked) => setTriggerValue("pick", picked);
  const { pane } = parentElement.graph;
  const more = pane.querySelector("[data-tool=more]");
  [more.textContent, more.hidden, pane.isFitted] = [data.more, !data.more, false];
  parentElement.graph.update(data);
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
