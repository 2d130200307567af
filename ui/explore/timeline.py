"""Moving between steps: the timeline, playback, the keyboard, branches and step notes."""

from time import monotonic

import streamlit as st

from core.exploration import commands
from core.exploration.branches import branch_of, branches, last_done
from core.exploration.commands import NameBranch, Note
from ui.components import dialog, is_dialog_open, panel
from ui.explore import actions, edit_dialogs, pending_steps
from ui.explore.tab import ITERATION_PARTS, Tab, go_to_part, go_to_step

PLAY_SECONDS = 1.6


def show(tab: Tab) -> None:
    step = tab.explorer.step
    has_more = bool(tab.next_step) or tab.is_mid_explanation
    is_playing = st.session_state["playing"] = has_more and st.session_state.get("playing", False)

    def pick(picked: dict[str, str]) -> None:
        match None if tab.is_busy else picked.get("act"):
            case "Back":
                _go_back(tab)
            case "Forward":
                go_forward(tab)
            case "Pause":
                st.session_state["playing"] = False
        tab.handle_pick(picked)

    panel(
        "timeline",
        on_pick=pick,
        line=tab.line,
        here=tab.explorer.number,
        can_go_back=not tab.is_busy and step is not None and step.parent is not None,
        can_go_on=not tab.is_busy and has_more,
        is_playing=is_playing,
    )
    with st.container(key="player"):
        if is_playing:
            _play(tab, monotonic())


def play(tab: Tab) -> None:
    st.session_state["playing"] = True
    if not (tab.next_step or tab.is_mid_explanation):
        go_to_step(0)


def go_forward(tab: Tab) -> None:
    if tab.part and tab.part != ITERATION_PARTS[-1]:
        go_to_part(ITERATION_PARTS[ITERATION_PARTS.index(tab.part) + 1])
    elif tab.next_step:
        go_to_step(tab.next_step.number, ITERATION_PARTS[0])


def handle_key(drawn: Tab, key: str) -> None:
    """A quick second key comes before the page is redrawn, so it acts where the first one led."""
    if drawn.is_busy or drawn.explorer.step is None:
        return
    tab = Tab(drawn.explorer.at(int(st.query_params.get("step", drawn.step.number))))
    selected = tab.cig.by_id.get(tab.selection.sub_issue or "")
    if pending_steps.is_waiting(tab) and key in ("ArrowRight", "s", "p"):
        return
    if key == "ArrowRight" and (tab.next_step or tab.is_mid_explanation):
        go_forward(tab)
    elif key in ("ArrowRight", "s") and tab.cig.queue and not tab.is_running_elsewhere:
        actions.step(tab)
    elif key == "ArrowLeft":
        _go_back(tab)
    elif key == "z":
        _undo(tab)
    elif key == "f" and (call := tab.failed_call) is not None:
        tab.handle_pick({"call": str(call)})
    elif key == "p" and selected and tab.place == drawn.place and not tab.is_mid_explanation:
        actions.send(tab, (commands.Restore if selected.pruned else commands.Prune)(selected.id))


@dialog("Branches", width="medium")
def show_branches(tab: Tab) -> None:
    def pick(picked: dict[str, str]) -> None:
        tab.handle_pick(picked)
        st.rerun()

    markers = tab.explorer.markers  # read afresh: naming a branch reruns only this dialog
    current = branch_of(markers, tab.step.number)
    panel("branches", on_pick=pick, branches=branches(markers), here=tab.step.number)
    _show_name_field(tab, current.name)
    branch_key = f"{tab.explorer.exploration.id}-{current.tip.number}"
    st.page_link(
        "pages/compare.py",
        label="Compare with another branch or exploration",
        icon=":material/compare_arrows:",
        query_params={"left": branch_key},
    )


@dialog("Note")
def show_step_note(tab: Tab) -> None:
    with st.form("step-note", border=False):
        note = st.text_input("A note on this step", tab.markers[tab.step.number].note)
        if st.form_submit_button("Save the note", type="primary"):
            edit_dialogs.apply_and_close(tab, Note(note))


def _go_back(tab: Tab) -> None:
    if tab.part and tab.part != ITERATION_PARTS[0]:
        go_to_part(ITERATION_PARTS[ITERATION_PARTS.index(tab.part) - 1])
    elif tab.explorer.step and tab.step.parent is not None:
        go_to_step(tab.step.parent)


def _undo(tab: Tab) -> None:
    """Unlike Back, this leaves the branch, so that Forward follows the earlier branch again."""
    if (last := last_done(tab.explorer.line)) and last.parent is not None:
        st.session_state.pop("towards", None)
        go_to_step(last.parent)


@st.fragment(run_every=PLAY_SECONDS)
def _play(tab: Tab, since: float) -> None:
    # A fragment also runs once with the page, which must not advance the playback.
    if monotonic() - since > PLAY_SECONDS / 2 and not is_dialog_open():
        go_forward(tab)
        st.rerun()


def _show_name_field(tab: Tab, name: str) -> None:
    key = tab.key(f"branch-name-{tab.explorer.number}")

    def save() -> None:
        st.session_state["error"] = actions.try_apply(tab, NameBranch(st.session_state[key]))

    st.text_input("This branch's name", name, key=key, on_change=save, width=380)
