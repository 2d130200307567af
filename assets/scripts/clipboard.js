// A classroom on plain HTTP has no clipboard object, but can still copy a selection.
async function copy(element, button) {
  getSelection().selectAllChildren(element);
  const isCopied = await navigator.clipboard?.writeText(element.textContent).then(() => true, () => false);
  button.textContent = isCopied || document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}
