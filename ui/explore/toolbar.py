"""The toolbar of Explore: mode switches, and the menus for branches, export and help."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from core.exploration.commands import SetReview, Share
from service.exports import Format, export, notice
from ui.components import dialog, panel
from ui.explore import actions, edit_dialogs, real_fix, timeline
from ui.explore.tab import Tab, is_mode_on, toggle_mode
from ui.session import host

_EXPORTS = {
    Format.NOTE: "The root-cause note, in Markdown",
    Format.MARKDOWN: "The whole exploration, in Markdown",
    Format.HTML: "HTML that replays the steps offline",
    Format.MERMAID: "Mermaid text",
    Format.JSON: "JSON with every branch, to import",
    Format.COMPACT: "The same, compact, for a long exploration",
}


def show(tab: Tab) -> None:
    menu = partial(st.popover, type="tertiary", size="small", on_change="rerun")
    with st.container(
        key="toolbar", horizontal=True, vertical_alignment="center", gap="medium", width="content"
    ):
        _toggle("Explain", is_mode_on("explain"), partial(toggle_mode, "explain"))
        if not tab.is_presenting:
            _toggle(
                "Review",
                tab.is_reviewing,
                partial(_toggle_review, tab),
                help="Holds a reasoner's or an agent's proposals until you accept or reject them.",
                disabled=tab.is_busy,
            )
            # A menu's content is drawn only while it is open, which keeps other clicks fast.
            branch_menu = menu("Branches", icon=":material/fork_right:", key="branch-menu")
            if branch_menu.open:
                with branch_menu:
                    timeline.show_branches(tab)
            export_label = "Share" if host() else "Export"
            export_menu = menu(export_label, icon=":material/ios_share:", key="export-menu")
            if export_menu.open:
                with export_menu:
                    _show_export_menu(tab)
        if st.session_state.pop("wants_note", False):
            edit_dialogs.edit_root_cause_note(tab)
        # A running job redraws the page, which would close a dialog.
        button = partial(st.button, type="tertiary", size="small", disabled=tab.is_busy)
        if button("Real fix", icon=":material/flag:"):
            real_fix.show(tab)
        if button("Help", icon=":material/help:"):
            _show_terms()
        button(
            "Leave" if tab.is_presenting else "Present",
            key="present",
            icon=":material/co_present:",
            disabled=False,
            on_click=partial(toggle_mode, "present"),
        )


def _toggle(
    label: str,
    is_set: bool,
    on_change: Callable[[], None],
    help: str | None = None,
    disabled: bool = False,
) -> None:
    st.session_state[key := f"mode-{label.lower()}"] = is_set
    st.toggle(label, key=key, help=help, disabled=disabled, on_change=on_change)


def _toggle_review(tab: Tab) -> None:
    """The owner's setting is stored, so that outside agents obey it. A guest's is in the URL."""
    wanted = st.session_state["mode-review"]
    is_owner = tab.explorer.sharing is not None
    if is_mode_on("review") != (wanted and not is_owner):
        toggle_mode("review")
    if is_owner:
        actions.send(tab, SetReview(wanted))


def _show_export_menu(tab: Tab) -> None:
    if warning := notice(tab.explorer):
        panel("caution", "export-notice", message=warning)
    # The menu closes first, or it would lie on top of the dialog.
    st.button(
        "Read and copy the note",
        type="tertiary",
        icon=":material/content_copy:",
        on_click=st.session_state.update,
        args=({"export-menu": False, "wants_note": True},),
    )
    # Each redrawing of the page revokes its downloads, so one pressed between two steps would fail.
    is_advancing = (tab.running_job and not tab.running_job.command) or st.session_state.get(
        "playing"
    )
    if is_advancing:
        st.caption("Stop or pause the steps to download.")
    for format_, description in _EXPORTS.items():
        name = f"exploration-{tab.explorer.exploration.id}.{format_.suffix}"
        content = partial(export, tab.explorer, format_)
        st.download_button(
            description,
            content,
            name,
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            disabled=bool(is_advancing),
        )
    id_ = tab.explorer.exploration.id
    if host() and (is_shared := tab.explorer.sharing) is not None:
        st.toggle(
            "Others with this page's link can open it and add steps",
            is_shared,
            key=f"shared-{id_}",
            on_change=lambda: actions.send(tab, Share(st.session_state[f"shared-{id_}"])),
        )


@dialog("Terms and keys", width="medium")
def _show_terms() -> None:
    panel("terms")
