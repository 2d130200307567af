// Streamlit adds to the browser's history at every change of the query, so Back would have to
// undo each step and each job. Only another page is worth an entry, or a move within one.
function isMove(from, to) {
  if (from.pathname.endsWith("/code_graph")) return true;
  const isOtherRun = from.searchParams.get("run") !== to.searchParams.get("run");
  return isOtherRun && !to.searchParams.has("id");
}

export default function () {
  if (history.pushPage) return;
  history.pushPage = history.pushState;
  let actedAt = location.href;
  for (const type of ["click", "keydown"]) addEventListener(type, () => (actedAt = location.href), true);
  history.pushState = (state, title, url) => {
    const [from, to] = [new URL(location.href), new URL(url, location.href)];
    if (to.pathname === from.pathname) return (isMove(from, to) ? history.pushPage : history.replaceState).call(history, state, title, url);
    // Streamlit has given this page's entry the next page's query. Start's own would lead on again.
    if (from.pathname.endsWith("/")) history.replaceState(state, title, from.pathname);
    else if (new URL(actedAt).pathname === from.pathname) history.replaceState(state, title, actedAt);
    history.pushPage(state, title, url);
  };
}
