// A step redraws the page, so the second click of a double click would land on what is there then,
// such as Restore in the place of Prune.
const ACTS_ONCE = '[data-once] button, [data-go], [class*="st-key-offer-"]';
const DOUBLE_CLICK = { milliseconds: 450, pixels: 5 };

function dropSecondClick(event) {
  const first = document.firstClick;
  const isNear = first && Math.hypot(event.x - first.x, event.y - first.y) <= DOUBLE_CLICK.pixels;
  if (isNear && (event.detail > 1 || event.timeStamp - first.timeStamp < DOUBLE_CLICK.milliseconds)) {
    event.stopImmediatePropagation();
    return event.preventDefault();
  }
  // A click made with the keyboard has a `detail` of 0, and never starts a double click.
  document.firstClick = event.detail && event.target.closest?.(ACTS_ONCE) ? event : null;
}

if (!("firstClick" in document)) {
  document.firstClick = null;
  document.addEventListener("click", dropSecondClick, true);
  document.addEventListener("input", () => (document.firstClick = null), true);
}
