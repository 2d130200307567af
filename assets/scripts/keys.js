// Reports the page's keys, unless they are meant for a field, a menu or a dialog.
const KEYS = ["ArrowLeft", "ArrowRight", "s", "p", "z"];
const KEY_CONSUMERS = "textarea, input:not([type=checkbox]), [role=menu], [role=dialog]";

// A field submits its text when it loses the focus, but Escape would close its menu before that.
function commitFieldOnEscape({ key, target }) {
  if (key === "Escape" && target.matches?.('[data-testid="stPopoverBody"] input')) {
    target.blur();
    target.focus();
  }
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
  return () => document.onkeydown === onKey && (document.onkeydown = null);
}
