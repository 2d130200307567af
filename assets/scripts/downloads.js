// The script is read from its field, because the server may not have the latest edit yet.
export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".gl-downloads") ?? parentElement.appendChild(document.createElement("div"));
  root.className = "gl-downloads";
  if (root.html !== data.html) root.innerHTML = root.html = data.html;
  root.onclick = (event) => {
    const { script, report } = event.target.dataset;
    if (!script && !report) return;
    const text = script ? document.querySelector(".st-key-script-text textarea").value : `${data.report}\n`;
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([text]));
    link.download = script ?? report;
    link.click();
    URL.revokeObjectURL(link.href);
  };
}
