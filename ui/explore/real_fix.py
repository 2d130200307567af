"""The real fix: attaching it, and how near each step came to it."""

import streamlit as st

from core.cig.ranking import LEVEL_NAMES
from core.errors import UserError
from core.evaluation.metrics import measure
from core.exploration.commands import AttachFix
from service.inputs.files import decode_text
from service.repositories.demos import bundled_demo
from service.repositories.git_history import patch_of_commit
from ui.components import dialog, panel, show_error, upload
from ui.explore.tab import Tab
from ui.session import host, workspace


@dialog("The real fix", width="medium")
def show(tab: Tab) -> None:
    try:
        (_show_scores if tab.explorer.exploration.patch else _show_attach_form)(tab)
    except UserError as error:
        show_error(str(error), key="refusal")


def _show_attach_form(tab: Tab) -> None:
    explorer = tab.explorer
    st.caption(
        "If the fix is known, ⚑ marks the code that it changes, and each step is scored against "
        "it. The reasoner never sees it."
    )
    if not _is_owner(tab):
        st.write("Only this exploration's owner can attach it.")
        return
    patch = None
    warnings: list[str] = []
    if demo := bundled_demo(explorer.snapshot.source):
        patch = demo.fix if st.button("Reveal this demo's fix", type="primary") else None
    with st.form("fix", border=False):
        file = upload("A patch file", "patch-file")
        pasted = st.text_area("Or the patch's text", height=100)
        commit = "" if host() else st.text_input("Or the commit that fixed it")
        if st.form_submit_button("Attach the fix", type="secondary" if demo else "primary"):
            if sum(map(bool, (file, pasted.strip(), commit.strip()))) > 1:
                raise UserError("The fix is given in more than one way. Remove all but one.")
            if file:
                patch = decode_text(file.getvalue(), file.name, warnings.append)
            elif commit.strip():
                patch = patch_of_commit(workspace().repositories, explorer.snapshot, commit)
            else:
                patch = pasted
    if patch is not None:
        explorer.apply(AttachFix(patch))
        if not warnings:
            st.rerun()  # which closes the dialog
        panel("caution", "fix-encoding", message=f"The fix is attached. {warnings[0]}")


def _show_scores(tab: Tab) -> None:
    exploration = tab.explorer.exploration
    levels = [level for level, ids in tab.truth.levels.items() if ids][::-1]
    level = st.segmented_control(
        "Level",
        levels,
        format_func=LEVEL_NAMES.__getitem__,
        default=levels[0],
        required=True,
        label_visibility="collapsed",
    )
    steps = [step for marker in tab.line if (step := tab.explorer.at(marker.number).step)]
    panel(
        "fix",
        scores={step.number: measure(step.ranking, tab.truth)[level] for step in steps},
        here=tab.step.number,
        true_ids=tab.truth.levels[level],
        ranked=tab.step.ranking.levels[level],
        patch=exploration.patch,
    )
    if _is_owner(tab) and st.button("Take the fix away"):
        tab.explorer.apply(AttachFix(None))
        st.rerun()


def _is_owner(tab: Tab) -> bool:
    return tab.explorer.sharing is not None
