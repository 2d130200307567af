"""Choose a repository and an issue, or a demo."""

import os

import streamlit as st

from core.cig.commands import Search
from core.sources.remotes import without_credentials
from service.exploring import explorer
from service.exploring.pending_starts import PendingStarts
from service.exploring.reasoning import Choice, ReasonerKind
from service.exports.archive import import_json
from service.inputs.github import issue_or_reference
from service.jobs import Job
from service.repositories.demos import Demo, demos
from ui import issue_input, repository_input
from ui.panels import notice, panel
from ui.reasoner_choice import current_choice, show_choice, show_destination
from ui.resources import host, workspace
from ui.waiting import begin, followed_job, watch


def _start(source: str, issue: str, choice: Choice, typed: dict[str, str] | None = None) -> None:
    home, token = workspace(), explorer.new_token()
    may_fetch = not host()

    def work(job: Job) -> None:
        kept = job.typed | {"source": without_credentials(source)}
        with PendingStarts(home.home).holding(token, kept):
            text = issue_or_reference(issue) if may_fetch else issue
            started = explorer.start(home, source, text, job.progress, job.typed.get("rev"))
        if choice.kind is not ReasonerKind.OFFLINE:
            job.reached = started  # a model's search is long, and is watched from Explore
        job.progress("Getting ready", None)
        job.reached = started.apply(
            Search(), home.preferences.reasoner(choice), job.progress, token
        )

    if not st.session_state.get("started"):  # by the first of a double click
        st.session_state["started"] = True
        begin(token, work, typed)


def _start_typed() -> None:
    typed = repository_input.typed() | {"issue": st.session_state["issue"]}
    _start(typed["source"], typed["issue"], current_choice(), typed)


def _own(job: Job | None, is_running: bool) -> None:
    repository_input.show()
    repository_input.show_recent()
    or_url = "" if host() else ", or a GitHub issue's URL"
    placeholder = f"Paste the report, title first{or_url}. Names and tracebacks help."
    st.text_area("Issue", key="issue", height=230, placeholder=placeholder, persist_state="session")
    with st.container(horizontal=True, gap="medium"):
        if st.button("From a file", type="tertiary", size="small", icon=":material/upload_file:"):
            issue_input.from_file()
        if not host() and st.button(
            "From GitHub", type="tertiary", size="small", icon=":material/cloud_download:"
        ):
            issue_input.from_github(st.session_state["source"])
    if job and job.error:
        notice(str(job.error))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Start exploring", type="primary", on_click=_start_typed, disabled=is_running)
        show_choice(disabled=is_running)
    if job and is_running:
        with st.container(horizontal=True, vertical_alignment="center"):
            watch(job)
            st.button("Cancel", on_click=job.stopping.set)
    show_destination("destination")


def _demo(demo: Demo, is_running: bool) -> None:
    panel("demo", f"demo-{demo.name}", demo=demo)
    with st.container(horizontal=True, gap="xsmall"):
        watches = demo.recording.exists() and st.button(
            "Watch a model's run",
            key=f"watch-{demo.name}",
            icon=":material/play_arrow:",
            size="medium",
        )
        st.button(
            "Run it live",
            key=f"open-{demo.name}",
            size="medium",
            on_click=_start,
            args=(demo.source, demo.issue, Choice()),
            disabled=is_running,
        )
    if watches:
        recorded = import_json(workspace(), demo.recording.read_bytes(), demo.recording.name)
        st.switch_page(
            "pages/explore.py", query_params={"id": recorded.exploration.id, "step": "0"}
        )


token = st.query_params.get("job", "")
job, is_running = followed_job()
st.session_state["started"] = is_running
if job and job.reached:
    st.switch_page(
        "pages/explore.py", query_params={"id": job.reached.exploration.id, "job": token}
    )

# A reload empties the session, and a restart the jobs too. What was typed outlives both.
interrupted = PendingStarts(workspace().home).take(token) if token and not job else {}
typed = job.typed if job else interrupted
st.session_state.setdefault(
    "source", typed.get("source", os.environ.get("GRAPHLOCATOR_SOURCE", ""))
)
for name in ("rev", "issue"):
    st.session_state.setdefault(name, typed.get(name, ""))
st.session_state.update(interrupted)
if brought := st.session_state.pop("brought_issue", None):
    st.session_state["issue"] = brought

with st.container(key="narrow"):
    panel("welcome")
    own, examples = st.columns([3, 2], gap="large")
    with own, st.container(gap="xsmall"):
        if interrupted:
            notice("The server stopped while it was indexing. Press Start exploring again.")
        _own(job, is_running)
    with examples, st.container(gap="xsmall"):
        st.caption(
            "Or try a demo. None needs a key. Most hide their cause from a word search: run live, "
            "the offline reasoner lays the trail, and you say where the fault is."
        )
        for demo in (demo for demo in demos() if demo.is_bundled or not host()):
            with st.container(border=True, gap="xsmall"):
                _demo(demo, is_running)
