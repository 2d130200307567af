"""The Share and ⋯ menus of Explore, and the modes that are on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from core.exploration.commands import SetReview, Share
from core.rdfs.graph import Catalogue
from core.reasoners.spending import spending_summary
from core.text import clipped
from service.exports import Format, export, notice
from service.reasoner_choice import ReasonerKind
from service.repositories.unread_warnings import summarise_unread
from ui.components import dialog, panel
from ui.explore import actions, edit_dialogs, real_fix, timeline
from ui.explore.step_explanation import show_record
from ui.explore.tab import Tab, is_mode_on, toggle_mode
from ui.reasoner_settings import current_choice, show_reasoner_settings
from ui.session import host, workspace

_EXPORTS = {
    Format.NOTE: "The root-cause note, in Markdown",
    Format.MARKDOWN: "The whole exploration, in Markdown",
    Format.HTML: "HTML that replays the steps offline",
    Format.MERMAID: "Mermaid text",
    Format.JSON: "JSON with every branch, to import",
    Format.COMPACT: "The same, compact, for a long exploration",
}
_REASONER = "Reasoner"


@dataclass(frozen=True)
class _Item:
    icon: str
    about: str
    act: Callable[[], None]
    opens_dialog: bool = True


def show_share_menu(tab: Tab) -> None:
    # A menu's content is drawn only while it is open, which keeps other clicks fast.
    menu = st.popover(
        "Share", key="share-menu", on_change="rerun", disabled=tab.explorer.step is None
    )
    if menu.open:
        with menu, st.container(gap=None, width=380):
            _show_sharing(tab)
    if st.session_state.pop("wants_note", False):
        edit_dialogs.edit_root_cause_note(tab)


def show_menu(tab: Tab) -> None:
    items, modes_on = _menu_items(tab), _modes_on(tab)

    def label(name: str) -> str:
        icon = "check" if name in modes_on else items[name].icon
        return f":material/{icon}: {name}" + (f" :gray[{it}]" if (it := items[name].about) else "")

    def act() -> None:
        # A callback runs before the page is drawn, and so cannot open a dialog.
        name = st.session_state["menu"]
        if name in items and items[name].opens_dialog:
            st.session_state["wants_dialog"] = name
        elif name in items:
            items[name].act()

    st.menu_button(
        "Menu", items, key="menu", icon=":material/more_horiz:", format_func=label, on_click=act
    )
    if wanted := items.get(st.session_state.pop("wants_dialog", "")):
        wanted.act()


def show_modes(tab: Tab) -> None:
    """What changes the effect of Step stays in view: the modes that are on, and a model."""

    def pick(picked: dict[str, str]) -> None:
        if "reasoner" in picked:
            st.session_state["wants_dialog"] = _REASONER
        elif item := _menu_items(tab).get(picked["mode"]):
            item.act()

    panel(
        "modes",
        on_pick=pick,
        modes=_modes_on(tab),
        reasoner=_describe_reasoner(tab),
        is_busy=tab.is_busy,
    )


def _modes_on(tab: Tab) -> list[str]:
    modes = {
        "Review": tab.is_reviewing,
        "Explain": is_mode_on("explain"),
        "Present": tab.is_presenting,
    }
    return [name for name, is_on in modes.items() if is_on]


def _describe_reasoner(tab: Tab) -> str:
    """Empty while no model is chosen and none has been called."""
    choice = current_choice()
    name = choice.settings.model if choice.kind is ReasonerKind.LLM else ""
    name = clipped(name.rpartition("/")[2], 24) or choice.kind.value
    if tab.model_calls:
        return f"{name} · {spending_summary(tab.model_calls)}"
    return "" if choice.kind is ReasonerKind.OFFLINE else name


def _menu_items(tab: Tab) -> dict[str, _Item]:
    switch = partial(_Item, opens_dialog=False)
    teaching = {
        "Explain": switch("school", "each step, part by part", partial(toggle_mode, "explain")),
        "Present": switch("co_present", "on a projector", partial(toggle_mode, "present")),
    }
    if tab.is_busy:  # a running job redraws the page, which would close a dialog
        return teaching
    reasoner = {_REASONER: _Item("tune", "and model settings", _show_reasoner)}
    help_ = {"Help": _Item("help", "with terms and keys", _show_terms)}
    if (step := tab.explorer.step) is None:
        return reasoner | help_
    steps = {
        "Branches": _Item("fork_right", "and Compare", partial(timeline.show_branches, tab)),
        "Note": _Item("edit_note", "on this step", partial(timeline.show_step_note, tab)),
        "How it came about": _Item("info", "", partial(show_record, step)),
    }
    if len(tab.line) > 1:
        steps["Play"] = switch("play_arrow", "the steps", partial(timeline.play, tab))
    review = switch("rule", "proposals before they count", partial(_toggle_review, tab))
    teaching["Real fix"] = _Item("flag", "to score against", partial(real_fix.show, tab))
    rdfs = workspace().repositories.indexed(step.snapshot.id)
    if rdfs and (unread := summarise_unread(rdfs.catalogue)):
        help_ = {unread: _Item("report", "", partial(_show_unread, rdfs.catalogue))} | help_
    return steps | reasoner | {"Review": review} | teaching | help_


def _toggle_review(tab: Tab) -> None:
    """The owner's setting is stored, so that outside agents obey it. A guest's is in the URL."""
    wanted = not tab.is_reviewing
    is_owner = tab.explorer.sharing is not None
    if is_mode_on("review") != (wanted and not is_owner):
        toggle_mode("review")
    if is_owner:
        actions.send(tab, SetReview(wanted))


def _show_sharing(tab: Tab) -> None:
    if warning := notice(tab.explorer):
        panel("caution", "export-notice", message=warning)
    # The menu closes first, or it would lie on top of the dialog.
    st.button(
        "Read and copy the note",
        type="tertiary",
        icon=":material/content_copy:",
        on_click=st.session_state.update,
        args=({"share-menu": False, "wants_note": True},),
    )
    # Each redrawing of the page revokes its downloads, so one pressed between two steps would fail.
    is_advancing = (tab.running_job and not tab.running_job.command) or st.session_state.get(
        "playing"
    )
    if is_advancing:
        st.caption("Stop or pause the steps to download.")
    for format_, description in _EXPORTS.items():
        name = format_.file_name(tab.explorer.exploration.id)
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


@dialog("The reasoner")
def _show_reasoner() -> None:
    show_reasoner_settings()


@dialog("Files that were not fully read", width="medium")
def _show_unread(catalogue: Catalogue) -> None:
    panel("unread_files", catalogue=catalogue)
