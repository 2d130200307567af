"""Moving between steps: the timeline, playback, the keyboard, branches and step notes."""

from time import monotonic

import streamlit as st

from core.exploration import commands
from core.exploration.branches import branch_of, branches, last_done
from core.exploration.commands import NameBranch, Note
from ui.components import panel
from ui.explore import actions, pending_steps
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
            case "Play" | "Pause":
                st.session_state["playing"] = not is_playing
                if not has_more:
                    go_to_step(0)
        tab.handle_pick(picked)

    panel(
        "timeline",
        on_pick=pick,
        line=tab.line,
        here=tab.explorer.number,
        can_go_back=not tab.is_busy and step is not None and step.parent is not None,
        can_go_on=not tab.is_busy and has_more,
        can_play=not tab.is_busy and len(tab.line) > 1,
        is_playing=is_playing,
    )
    with st.container(key="player"):
        if is_playing:
            _play(tab, monotonic())


def go_forward(tab: Tab) -> None:
    if tab.part and tab.part != ITERATION_PARTS[-1]:
        go_to_part(ITERATION_PARTS[ITERATION_PARTS.index(tab.part) + 1])
    elif tab.next_step:
        go_to_step(tab.next_step.number, ITERATION_PARTS[0])


def handle_key(tab: Tab, key: str) -> None:
    if tab.is_busy or tab.explorer.step is None:
        return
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
    elif key == "p" and selected and not tab.is_mid_explanation:
        actions.send(tab, (commands.Restore if selected.pruned else commands.Prune)(selected.id))


def show_branches(tab: Tab) -> None:
    all_branches = branches(tab.markers)
    current = branch_of(tab.markers, tab.step.number)
    panel("branches", on_pick=tab.handle_pick, branches=all_branches, here=tab.step.number)
    _show_label_field(tab, "This branch's name", NameBranch, current.name)
    branch_key = f"{tab.explorer.exploration.id}-{current.tip.number}"
    st.page_link(
        "pages/compare.py",
        label="Compare with another branch or exploration",
        icon=":material/compare_arrows:",
        query_params={"left": branch_key},
    )


def show_step_note(tab: Tab) -> None:
    note = tab.markers[tab.step.number].note
    with st.popover(
        "Note", icon=":material/edit_note:", type="tertiary", size="small", key=tab.key("note")
    ):
        _show_label_field(tab, "A note on this step", Note, note)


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
    if monotonic() - since > PLAY_SECONDS / 2:
        go_forward(tab)
        st.rerun()


def _show_label_field(tab: Tab, label: str, command: type[NameBranch | Note], text: str) -> None:
    key = tab.key(f"{command.__name__}-text-{tab.explorer.number}")

    def save() -> None:
        st.session_state["error"] = actions.try_apply(tab, command(st.session_state[key]))

    st.text_input(label, text, key=key, on_change=save, width=380)
