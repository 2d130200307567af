// Reports the page's keys, unless they are meant for a field, a menu or a dialog.
const KEYS = ["ArrowLeft", "ArrowRight", "s", "p", "z"];
const BUSY = "textarea, input:not([type=checkbox]), pre, [role=menu], [role=dialog]";

export default function ({ setTriggerValue }) {
  const onKey = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isModified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
    if (!KEYS.includes(key) || isModified || event.repeat || event.target.closest?.(BUSY)) return;
    event.preventDefault();
    setTriggerValue("pick", { key });
  };
  document.onkeydown = onKey;
  return () => document.onkeydown === onKey && (document.onkeydown = null);
}
