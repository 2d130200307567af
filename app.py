"""Navigation. Start the app with `graphlocator`, or with `streamlit run app.py`."""

import gc

import streamlit as st
from starlette.middleware import Middleware

from service.hosting.classroom import classroom
from ui.login import LOG_OUT_PATH, LoginMiddleware
from ui.message_queue import keep_unsent_fragment_output
from ui.page_frame import handle_script_error, page_frame


def main() -> None:
    pages = [
        st.Page("pages/start.py", title="Start", default=True),
        st.Page("pages/explore.py", title="Explore"),
        st.Page("pages/code_graph.py", title="Code graph"),
        st.Page("pages/compare.py", title="Compare"),
        st.Page("pages/history.py", title="History"),
    ]
    if classroom():
        pages.append(st.Page("pages/log_out.py", title="Log out", url_path=LOG_OUT_PATH))
    else:  # a dataset can name any address, and spend past the host's budget
        pages.append(st.Page("pages/evaluate.py", title="Evaluate"))
    with page_frame():
        st.navigation(pages, position="top").run()


keep_unsent_fragment_output()
# A full collection walks every loaded module and index, and takes as long as a whole click. At the
# usual threshold of 700, each step at a vertex with thousands of users brings one on.
gc.set_threshold(20_000)
# With a plain script, a page opened straight after a restart would skip the navigation.
app = st.App(main, middleware=[Middleware(LoginMiddleware)], on_script_error=handle_script_error)
