// Takes a visitor's work off the screen once this browser is no longer logged in as that visitor.
// It asks over HTTP, since a tab that has lost its websocket cannot open another after Log out.
const POLL_MILLISECONDS = 2000;

export default function ({ data }) {
  if (document.loginTimer) return;
  const check = async () => {
    const reply = await fetch(data.path, { cache: "no-store" }).catch(() => null);
    const hasEnded = reply?.ok ? (await reply.text()) !== data.visitor : reply?.status === 401;
    if (!hasEnded) return;
    clearInterval(document.loginTimer);
    document.body.hidden = true;
    location.reload();
  };
  document.loginTimer = setInterval(check, POLL_MILLISECONDS);
  // A browser slows the timers of a tab that is not in front.
  document.addEventListener("visibilitychange", check);
}
