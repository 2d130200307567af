// Shows a job's progress, and polls for the next update. A lost request is repeated after a long wait.
const RETRY_MILLISECONDS = 8000;

export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.panel ??= parentElement.appendChild(document.createElement("div")));
  if (root.html !== data.html) root.innerHTML = root.html = data.html;
  if (root.turn === data.turn) return;
  root.turn = data.turn;
  const ask = () => {
    if (!root.isConnected || root.turn !== data.turn) return;
    setTriggerValue("pick", { turn: data.turn });
    setTimeout(ask, RETRY_MILLISECONDS);
  };
  setTimeout(ask, 1000 * data.seconds);
}
