"""The report's code as a script to read, edit, and save or download. Nothing here runs it."""

import os
from pathlib import Path

import streamlit as st

from core.digests import digest_of
from core.errors import UserError
from core.evidence.report.reproduction import CAUTION, Script, script_of
from core.sources.addresses import parse_path
from service.exploring import reproduction
from service.inputs.issues import clean_issue, mask_issue
from service.rendering.templates import render
from ui.components import dialog, mount, panel, show_error
from ui.session import host, workspace

_TITLE = "The report's code as a script"


@dialog(_TITLE, width="medium")
def show_script(script: Script, issue: str, source: str) -> None:
    _show_editor(script, issue, source)


def show_script_of_form(typed_issue: str, source: str, rev: str) -> None:
    """Indexes the repository, as starting would, since the imports come from its code graph."""
    home = workspace()
    try:
        issue = mask_issue(clean_issue(typed_issue), is_visitors=bool(home.visitor))
        if source.strip():
            with st.spinner("Looking up its names in the code graph…"):
                snapshot, rdfs = home.repositories.open(source, rev=rev)
                script = reproduction.script_for(home, issue, snapshot, rdfs)
            source = snapshot.source
        else:
            script = script_of(issue, None)
    except UserError as error:
        return show_error(str(error), key="script-refusal")
    if script is None:
        return panel("caution", "no-script", message=reproduction.NO_SCRIPT)
    return show_script(script, issue, source.strip())


def _show_editor(script: Script, issue: str, source: str) -> None:
    key = digest_of(f"{source}\n{script.text}".encode())
    panel("script_remarks", caution=CAUTION, script=script, has_repository=bool(source))
    with st.container(key="script-text"):
        text = st.text_area(
            "Script",
            script.text,
            key=f"script-{key}",
            height=340,
            label_visibility="collapsed",
            persist_state="session",
        )
    file = Path("reproduce.py")
    if not host():
        folder = Path(source if os.path.isdir(source) else "").absolute()
        file = _show_save_form(text, issue, folder, key)
    names = {"script_name": file.name, "report_name": reproduction.report_beside(file).name}
    mount(
        ("downloads",),
        "script-downloads",
        {"html": render("script_downloads", **names), "report": issue},
        None,
    )
    st.caption("Once you have read it, run this in the project's folder and environment:")
    with st.container(key="trace-command"):
        st.code(reproduction.debug_command(script, file), language=None, wrap_lines=True)


def _show_save_form(text: str, issue: str, folder: Path, key: str) -> Path:
    """Returns the file that is named, from the project's folder if it is in there."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        unused = str(reproduction.unused_path(folder))
        default = st.session_state.setdefault(f"script-default-{key}", unused)
        typed = st.text_input("Save as", default, key=f"script-file-{key}")
        is_clicked = st.button("Save", type="primary")
    file = folder / parse_path(typed.strip() or default)
    if is_clicked:
        try:
            reproduction.save_script(workspace(), file, text, issue)
        except UserError as error:
            show_error(str(error), key="refusal")
        else:
            report = reproduction.report_beside(file).name
            panel(
                "success", "saved", message=f"Saved {file}, with the report beside it as {report}."
            )
    return file.relative_to(folder) if file.is_relative_to(folder) else file
