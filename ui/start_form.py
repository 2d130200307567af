"""The fields that start an exploration: the repository, the issue and any evidence."""

from collections.abc import Mapping, Sequence
from math import ceil

import streamlit as st

from core.errors import UserError
from core.exploration.commands import AddEvidence, AddRun, SetGoodVersion
from core.sources.addresses import normalise_source, source_label
from core.sources.github import github_repository
from core.sources.version_numbers import version_that_worked
from service.exploring.history import recent_sources
from service.exploring.runs import TRACE_COMMAND
from service.inputs.github import Reference, fetch_issue, list_open_issues, parse_reference
from service.inputs.issues import ISSUE_LIMIT, decode_issue
from service.reasoner_choice import ReasonerKind
from service.repositories.demos import DEMO, demos
from ui.components import is_upload_lost, panel, show_error, upload, uploads
from ui.reasoner_settings import current_choice
from ui.session import host, workspace

MAX_RECENT_REPOSITORIES = 4


def show_repository_fields(defaults: Mapping[str, str]) -> None:
    if hosting := host():
        offered = list(hosting.repositories.offered)
        if st.session_state.get("source") not in offered:
            st.session_state["source"] = offered[0]
        st.selectbox(
            "Repository", offered, format_func=source_label, key="source", persist_state="session"
        )
        return
    with st.container(horizontal=True, gap="xsmall"):
        placeholder = "A folder, a git URL, an archive, or pypi:django==4.2"
        st.text_input(
            "Repository",
            defaults.get("source", ""),
            key="source",
            placeholder=placeholder,
            persist_state="session",
        )
        st.text_input(
            "Revision",
            defaults.get("rev", ""),
            key="rev",
            placeholder="As it is now",
            persist_state="session",
            width=130,
        )


def show_recent_repositories(*, with_demos: bool = False) -> None:
    if host():
        return
    sources = [source for source in recent_sources(workspace()) if not source.startswith(DEMO)]
    examples = [demo.source for demo in demos() if demo.is_bundled and with_demos]
    panel(
        "recent",
        on_pick=lambda picked: st.session_state.update(source=picked["source"], rev=""),
        groups={"Recent": sources[:MAX_RECENT_REPOSITORIES], "Demos": examples},
        label=source_label,
    )


def repository_values() -> dict[str, str]:
    return {name: st.session_state.get(name, "") for name in ("source", "rev")}


@st.dialog("An issue from a file")
def show_issue_upload() -> None:
    if file := upload("A text or Markdown file", "issue-file", ceil(ISSUE_LIMIT.most / 1e6)):
        warnings: list[str] = []
        try:
            _use_issue(decode_issue(file.getvalue(), file.name, warnings.append), warnings)
        except UserError as error:
            show_error(str(error), key="refusal")


@st.dialog("An issue from GitHub", width="medium")
def show_github_issues(source: str) -> None:
    with st.form("github", border=False):
        typed = st.text_input(
            "An issue, or a repository to list",
            _github_repository_of(source),
            placeholder="An issue's URL, owner/repo#12, or owner/repo",
        )
        with_comments = st.checkbox("Include the comments")
        is_submitted = st.form_submit_button("Fetch", type="primary")
    try:
        if is_submitted:
            st.session_state["github_issues"] = None
            reference = parse_reference(typed)
            if reference is None:
                raise UserError("That is not on GitHub. Give a URL, owner/repo#12 or owner/repo.")
            if reference.number is not None:
                _use_issue(fetch_issue(reference, with_comments=with_comments))
            st.session_state["github_issues"] = (
                reference.repository,
                list_open_issues(reference.repository),
            )
        if listed := st.session_state.get("github_issues"):
            repository, issues = listed
            if number := st.session_state.pop("picked_issue", None):
                _use_issue(
                    fetch_issue(Reference(repository, int(number)), with_comments=with_comments)
                )
            panel(
                "open_issues",
                on_pick=lambda picked: st.session_state.update(picked_issue=picked["number"]),
                repository=repository,
                issues=issues,
            )
    except UserError as error:
        show_error(str(error), key="refusal")


def show_evidence_fields(defaults: Mapping[str, str]) -> list[AddEvidence] | None:
    """Returns the evidence given, or None while an uploaded file is lost."""
    st.markdown("**Have a script or a test that fails?** Record it, and drop the file below.")
    st.code(TRACE_COMMAND, language=None)
    runs, good = st.columns([2, 1], gap="xsmall")
    with runs:
        about = "A recording or, in any language, a coverage file of the failing test alone."
        failing, passing = uploads("Failing run", "failing-runs", about), []
        if failing or is_upload_lost("failing-runs"):
            passing = uploads("A run that works, if you have one", "passing-runs")
    version = good.text_input(
        "Last good version",
        defaults.get("good", ""),
        key="good",
        placeholder="A tag or a commit",
        help="Code that has changed since then rises. For a pypi: source, an earlier version.",
        persist_state="session",
        disabled=bool(host()),
    )
    reported_version = version_that_worked(st.session_state["issue"])
    if reported_version and not version and not host():
        good.button(
            f"The report says {reported_version} worked",
            type="tertiary",
            size="small",
            icon=":material/add:",
            on_click=st.session_state.update,
            kwargs={"good": reported_version},
        )
    if failing and current_choice().kind is not ReasonerKind.OFFLINE:
        st.caption("A recording holds data from the program. Some of it goes to the model.")
    if is_upload_lost("failing-runs") or is_upload_lost("passing-runs"):
        return None
    evidence: list[AddEvidence] = [AddRun(file.name, file.getvalue()) for file in failing]
    evidence += [AddRun(file.name, file.getvalue(), passing=True) for file in passing]
    return [*evidence, SetGoodVersion(version.strip())] if version.strip() else evidence


def _use_issue(issue: str, warnings: Sequence[str] = ()) -> None:
    st.session_state["issue_warnings"] = warnings
    st.session_state["imported_issue"] = issue
    st.rerun()


def _github_repository_of(source: str) -> str:
    try:
        # A fork's issues are usually upstream.
        return github_repository(normalise_source(source), ("upstream", "origin")) or ""
    except UserError:
        return ""
