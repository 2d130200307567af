// Reports the page's keys, unless they are meant for a field, a menu or a dialog.
const KEYS = ["ArrowLeft", "ArrowRight", "s", "p", "z", "f"];
const KEY_CONSUMERS = "textarea, input:not([type=checkbox]), [role=menu], [role=dialog]";

// A field submits its text when it loses the focus, but Escape would close its menu or dialog before that.
function commitFieldOnEscape({ key, target }) {
  if (key === "Escape" && target.matches?.(':is([data-testid="stPopoverBody"], [role=dialog]) input')) {
    target.blur();
    target.focus();
  }
}

// A menu is still empty when it opens, so Streamlit leaves the focus outside, and Tab would pass it by.
function tabIntoMenu(event) {
  if (event.key !== "Tab" || event.shiftKey || !event.target.matches?.('[data-testid="stPopoverButton"][aria-expanded="true"]')) return;
  event.preventDefault();
  event.stopPropagation();
  document.querySelector('[data-testid="stPopoverBody"] :is(button, input):enabled')?.focus();
}

export default function ({ setTriggerValue }) {
  const onKey = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isModified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (isModified || event.repeat || event.defaultPrevented || event.target.closest?.(KEY_CONSUMERS)) return;
    // A button's shortcut clicks that button, so that it acts on what is on the screen.
    const owner = [...document.querySelectorAll(".gl [aria-keyshortcuts]")].find((it) => it.ariaKeyShortcuts.toLowerCase() === key.toLowerCase());
    if (!owner && !KEYS.includes(key)) return;
    event.preventDefault();
    if (owner) owner.click();
    else setTriggerValue("pick", { key });
  };
  document.onkeydown = onKey;
  addEventListener("keydown", commitFieldOnEscape, true);
  addEventListener("keydown", tabIntoMenu, true);
  return () => document.onkeydown === onKey && (document.onkeydown = null);
}
