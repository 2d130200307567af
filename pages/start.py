"""Choose a repository and an issue, or a demo."""

import os
from collections.abc import Sequence

import streamlit as st

from core.evidence.report.reproduction import has_code
from core.exploration.commands import AddEvidence, AddRun, Search
from core.sources.addresses import without_credentials
from service.exploring import explorer
from service.exploring.start_form_backup import PendingStarts
from service.exports.archive import replay_of
from service.inputs.github import fetch_if_reference
from service.inputs.issues import mask_issue
from service.jobs import Job
from service.reasoner_choice import Choice, ReasonerKind
from service.repositories.demos import Demo, demos
from ui import start_form
from ui.components import panel, show_error
from ui.reasoner_settings import current_choice, show_destination, show_reasoner_menu
from ui.script_dialog import show_script_of_form
from ui.session import current_job, host, show_progress, start_job, workspace


def _start(
    source: str,
    issue: str,
    choice: Choice,
    evidence: Sequence[AddEvidence] = (),
    form_values: dict[str, str] | None = None,
) -> None:
    home, token = workspace(), explorer.new_token()
    may_fetch = not host()

    def work(job: Job) -> None:
        saved_form = job.form_values | {
            "source": without_credentials(source),
            "issue": mask_issue(issue, evidence, is_visitors=bool(home.visitor)),
        }
        with PendingStarts(home.home).holding(token, saved_form):
            text = fetch_if_reference(issue) if may_fetch else issue
            started = explorer.start(
                home, source, text, job.progress, job.form_values.get("rev"), evidence
            )
        if choice.kind is not ReasonerKind.OFFLINE:
            job.latest = started  # a model's search is long, and is watched from Explore
        job.progress("Getting ready", None)
        job.latest = started.apply(Search(), home.preferences.reasoner(choice), job.progress, token)

    if not st.session_state.get("started"):  # a double click must start only one
        st.session_state["started"] = True
        start_job(token, work, form_values)


def _start_from_form(evidence: Sequence[AddEvidence]) -> None:
    form_values = start_form.repository_values() | {
        name: st.session_state[name] for name in ("issue", "good")
    }
    _start(form_values["source"], form_values["issue"], current_choice(), evidence, form_values)


def _start_demo_with_recording(demo: Demo) -> None:
    _start(
        demo.source, demo.issue, Choice(), [AddRun("repro.glrun", demo.failing_run.read_bytes())]
    )


def _show_form(job: Job | None, is_running: bool, form_values: dict[str, str]) -> None:
    start_form.show_repository_fields(form_values)
    start_form.show_recent_repositories()
    or_url = "" if host() else ", or a GitHub issue's URL"
    st.text_area(
        "Issue",
        form_values.get("issue", ""),
        key="issue",
        on_change=lambda: st.session_state.update(issue_warnings=()),
        height=190,
        placeholder=f"Paste the report, title first{or_url}. Names and tracebacks help.",
        persist_state="session",
    )
    for warning in st.session_state.get("issue_warnings", ()):
        panel("caution", "issue-encoding", message=warning)
    with st.container(horizontal=True, gap="medium"):
        if st.button("From a file", type="tertiary", size="small", icon=":material/upload_file:"):
            start_form.show_issue_upload()
        if not host() and st.button(
            "From GitHub", type="tertiary", size="small", icon=":material/cloud_download:"
        ):
            start_form.show_github_issues(st.session_state["source"])
        # In this row, so that Start exploring does not move from under a click when it appears.
        wants_script = has_code(st.session_state["issue"]) and st.button(
            "It has code. Make a script of it",
            size="small",
            type="tertiary",
            icon=":material/code:",
            disabled=is_running,
        )
    if wants_script:
        show_script_of_form(st.session_state["issue"], **start_form.repository_values())
    evidence = start_form.show_evidence_fields(form_values)
    if job and job.error:
        show_error(str(job.error))
    with st.container(horizontal=True, vertical_alignment="center"):
        is_start_clicked = st.button(
            "Start exploring", type="primary", disabled=is_running or evidence is None
        )
        show_reasoner_menu(disabled=is_running)
    # A callback would miss a click that comes with the first run after a reconnection.
    if is_start_clicked and evidence is not None:
        _start_from_form(evidence)
        st.rerun()
    if job and is_running:
        with st.container(horizontal=True, vertical_alignment="center"):
            show_progress(job)
            st.button("Cancel", on_click=job.stopping.set)
    show_destination("destination")


def _show_demo(demo: Demo, is_running: bool) -> None:
    panel("demo", f"demo-{demo.name}", demo=demo)
    with st.container(horizontal=True, gap="small", vertical_alignment="center"):
        if demo.script:
            st.button(
                "Find the fault",
                key=f"ask-{demo.name}",
                type="primary" if demo == demos()[0] else "secondary",
                icon=":material/troubleshoot:",
                size="medium",
                help="Answer a few questions about a recorded run of it.",
                on_click=_start_demo_with_recording,
                args=(demo,),
                disabled=is_running,
            )
        is_watch_clicked = demo.replay.exists() and st.button(
            "Watch a model's run", key=f"watch-{demo.name}", type="tertiary", size="medium"
        )
        st.button(
            "Report only",
            key=f"open-{demo.name}",
            type="tertiary" if demo.script else "secondary",
            size="medium",
            on_click=_start,
            args=(demo.source, demo.issue, Choice()),
            disabled=is_running,
        )
    if is_watch_clicked:
        id_ = replay_of(workspace(), demo)
        st.switch_page("pages/explore.py", query_params={"id": id_, "step": "0"})


token = st.query_params.get("job", "")
job, is_running = current_job()
st.session_state["started"] = is_running
if job and job.latest:
    st.switch_page("pages/explore.py", query_params={"id": job.latest.exploration.id, "job": token})

# A reload empties the session, and a restart the jobs too, so the form is also saved on disk.
interrupted = PendingStarts(workspace().home).take(token) if token and not job else {}
# Passed as defaults, since session state would overwrite what a reconnecting browser sends back.
form_values = {"source": os.environ.get("GRAPHLOCATOR_SOURCE", "")} | (
    job.form_values if job else interrupted
)
st.session_state.update(interrupted)
if imported := st.session_state.pop("imported_issue", None):
    st.session_state["issue"] = imported

with st.container(key="narrow"):
    panel("welcome")
    form_column, demo_column = st.columns([3, 2], gap="large")
    with form_column, st.container(gap="xsmall"):
        if interrupted:
            show_error("The server stopped while it was indexing. Press Start exploring again.")
        _show_form(job, is_running, form_values)
    with demo_column, st.container(gap="xsmall"):
        st.caption(
            "Or try a demo. None needs a key. Each Python one comes with a recording of its "
            "failure: say which calls and values are wrong, and the causes follow."
        )
        for demo in (demo for demo in demos() if demo.is_bundled or not host()):
            with st.container(border=True, gap="xsmall"):
                _show_demo(demo, is_running)
