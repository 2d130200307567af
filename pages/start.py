"""Choose a repository and an issue, or an example."""

import os

import streamlit as st

from service import explorer
from service.demos import demos
from service.jobs import Job
from service.reasoning import Choice, ReasonerKind
from ui.frame import workspace
from ui.panels import notice, panel
from ui.reasoner_choice import current_choice, show_choice, show_destination
from ui.waiting import begin, followed_job, watch


def _start(source: str, issue: str, choice: Choice, typed: dict[str, str] | None = None) -> None:
    home, token = workspace(), explorer.new_token()

    def work(job: Job) -> None:
        started = explorer.start(home, source, issue, job.progress)
        if choice.kind is not ReasonerKind.OFFLINE:
            job.reached = started  # a model's search is long, and is watched from Explore
        job.reached = started.search(token, choice.reasoner(), job.progress)

    if not st.session_state.get("started"):  # by the first of a double click
        st.session_state["started"] = True
        begin(token, work, typed)


def _start_typed() -> None:
    typed = {name: st.session_state[name] for name in ("source", "issue")}
    _start(typed["source"], typed["issue"], current_choice(), typed)


token = st.query_params.get("job", "")
job, is_running = followed_job()
st.session_state["started"] = is_running
if job and job.reached:
    st.switch_page(
        "pages/explore.py", query_params={"id": job.reached.exploration.id, "job": token}
    )

# A reload empties the session, but the job remembers what was typed.
request = job.typed if job else {}
default_source = request.get("source", os.environ.get("GRAPHLOCATOR_SOURCE", ""))
st.session_state.setdefault("source", default_source)
st.session_state.setdefault("issue", request.get("issue", ""))

with st.container(key="narrow"):
    panel("welcome")
    own, examples = st.columns([3, 2], gap="large")
    with own:
        st.text_input(
            "Repository",
            key="source",
            placeholder="A folder on this machine, or a release such as pypi:django==4.2",
            persist_state="session",
        )
        st.text_area(
            "Issue",
            key="issue",
            height=250,
            placeholder="Paste the report, title first. Names, messages and tracebacks all help.",
            persist_state="session",
        )
        if job and job.error:
            notice(str(job.error))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Start exploring", type="primary", on_click=_start_typed, disabled=is_running)
            show_choice(disabled=is_running)
            if job and is_running:
                watch(job)
                st.button("Cancel", on_click=job.stopping.set)
        show_destination("destination")
    with examples:
        st.caption("Or try an example")
        for demo in demos():
            with st.container(border=True, gap="xsmall"):
                panel("demo", f"demo-{demo.name}", demo=demo)
                st.button(
                    "Open the example",
                    key=f"open-{demo.name}",
                    icon=":material/play_arrow:",
                    on_click=_start,
                    args=(demo.source, demo.issue, Choice()),
                    disabled=is_running,
                )
