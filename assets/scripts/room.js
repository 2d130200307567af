// Tells the styles how tall the top of Explore is, so that the panes take the rest of the window.
document.topObserver ??= new ResizeObserver(([{ target }]) => {
  if (target.isConnected) target.closest(".st-key-explore").style.setProperty("--gl-top", `${target.offsetHeight}px`);
});

export default function ({ parentElement }) {
  const top = parentElement.closest(".st-key-top");
  if (top && top !== document.observedTop) {
    document.topObserver.disconnect();
    document.topObserver.observe((document.observedTop = top));
  }
}
