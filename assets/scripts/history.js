// Streamlit adds to the browser's history at every change of the query, so Back would have to
// undo each step and each job. Only another page is worth an entry, or a move in the code graph.
export default function () {
  if (history.pushPage) return;
  history.pushPage = history.pushState;
  history.pushState = (state, title, url) => {
    const here = location.pathname;
    const isSamePage = new URL(url, location.href).pathname === here;
    if (isSamePage && !here.endsWith("/code_graph")) return history.replaceState(state, title, url);
    // Start's entry already has the next page's query, which would redirect Back there again.
    if (!isSamePage && here.endsWith("/")) history.replaceState(state, title, here);
    history.pushPage(state, title, url);
  };
}
