"""Ways to fill in the issue other than typing: a file, or GitHub."""

from collections.abc import Sequence
from math import ceil

import streamlit as st

from core.errors import UserError
from core.sources.github import github_repository
from core.sources.naming import normalise
from service.inputs.github import Reference, fetch_issue, list_open_issues, parse_reference
from service.inputs.issues import ISSUE_LIMIT, decode_issue
from ui.panels import notice, panel
from ui.uploads import upload


def _take(issue: str, warnings: Sequence[str] = ()) -> None:
    st.session_state["issue_warnings"] = warnings
    st.session_state["brought_issue"] = issue
    st.rerun()


@st.dialog("An issue from a file")
def from_file() -> None:
    if file := upload("A text or Markdown file", "issue-file", ceil(ISSUE_LIMIT.most / 1e6)):
        warnings: list[str] = []
        try:
            _take(decode_issue(file.getvalue(), file.name, warnings.append), warnings)
        except UserError as error:
            notice(str(error), key="refusal")


@st.dialog("An issue from GitHub", width="medium")
def from_github(source: str) -> None:
    with st.form("github", border=False):
        typed = st.text_input(
            "An issue, or a repository to list",
            _repository_of(source),
            placeholder="An issue's URL, owner/repo#12, or owner/repo",
        )
        with_comments = st.checkbox("Include the comments")
        is_asked = st.form_submit_button("Fetch", type="primary")
    try:
        if is_asked:
            st.session_state["listed"] = None
            reference = parse_reference(typed)
            if reference is None:
                raise UserError("That is not on GitHub. Give a URL, owner/repo#12 or owner/repo.")
            if reference.number is not None:
                _take(fetch_issue(reference, with_comments=with_comments))
            st.session_state["listed"] = (
                reference.repository,
                list_open_issues(reference.repository),
            )
        if listed := st.session_state.get("listed"):
            repository, issues = listed
            if number := st.session_state.pop("picked_issue", None):
                _take(fetch_issue(Reference(repository, int(number)), with_comments=with_comments))
            panel(
                "open_issues",
                on_pick=lambda picked: st.session_state.update(picked_issue=picked["number"]),
                repository=repository,
                issues=issues,
            )
    except UserError as error:
        notice(str(error), key="refusal")


def _repository_of(source: str) -> str:
    try:
        # A fork's issues are usually upstream.
        return github_repository(normalise(source), ("upstream", "origin")) or ""
    except UserError:
        return ""
