"""The top of the page: where you are, what the last step did, and Step, Run and Stop."""

import streamlit as st

from core.cig import edits
from core.rdfs.sources import label
from core.words import dollars
from ui.explore import unfinished
from ui.explore.desk import Desk
from ui.explore.record import show_record
from ui.panels import panel
from ui.reasoner_choice import current_choice, show_choice, show_destination
from ui.waiting import watch


def show(desk: Desk) -> None:
    with st.container(key="controls", horizontal=True, vertical_alignment="center", gap="xsmall"):
        source = desk.explorer.snapshot.source
        panel("heading", exploration=desk.explorer.exploration, source=source, label=label(source))
        _timeline(desk)
        _actions(desk)
    with st.container(key="status", horizontal=True, vertical_alignment="center"):
        _status(desk)
    # Always there, so that the graphs below keep their place in the page and their state.
    with st.container(key="faults"):
        unfinished.show(desk)


def _status(desk: Desk) -> None:
    step, limit = desk.explorer.step, desk.ended.limit if desk.ended else None
    panel("summary", step=step, cig=desk.cig, is_busy=desk.is_busy, limit=limit)
    if desk.running:
        watch(desk.running, desk.explorer)
        return
    model = f"llm: {current_choice().settings.model}"
    if all(marker.author != model for marker in desk.markers):
        show_destination("destination")
    if step and st.button(
        "How it came about", type="tertiary", size="small", icon=":material/info:"
    ):
        show_record(step)


def _timeline(desk: Desk) -> None:
    numbers = [marker.number for marker in desk.branch]
    here = desk.explorer.number
    at = numbers.index(here) if here is not None else 0

    def move(name: str, icon: str, to: list[int]) -> None:
        st.button(
            name,
            key=name.lower(),
            icon=icon,
            type="tertiary",
            disabled=desk.is_busy or not to,
            on_click=lambda: desk.go_to(to[0]),
        )

    move("Back", ":material/chevron_left:", numbers[:at][::-1])
    panel("timeline", on_pick=desk.pick, branch=desk.branch, here=here)
    move("Forward", ":material/chevron_right:", numbers[at + 1 :])
    if len(desk.markers) > len(desk.branch):
        with st.popover("Branches", icon=":material/fork_right:", type="tertiary"):
            panel("steps", on_pick=desk.pick, markers=desk.markers, numbers=numbers, here=here)


def _actions(desk: Desk) -> None:
    is_ready = desk.explorer.step is not None and not desk.is_busy
    with st.popover(
        "Hint", icon=":material/lightbulb:", disabled=not is_ready, key=desk.key("hint")
    ):
        _hint_form(desk)
    cost = desk.explorer.spent.cost
    show_choice(f" · {'cost ' * (cost is None)}{dollars(cost)}", disabled=desk.is_busy)
    if desk.cig.queue:
        name, act = "Step", lambda: desk.iterate()
    else:
        name, act = "Search again" if desk.explorer.step else "Search", desk.search
    st.button(
        name,
        key=desk.key("step"),
        type="primary",
        icon=":material/arrow_forward:" if desk.cig.queue else ":material/search:",
        icon_position="right",
        disabled=desk.is_busy,
        on_click=act,
    )
    st.button(
        "Run",
        key=desk.key("run"),
        icon=":material/fast_forward:",
        disabled=not (is_ready and desk.cig.queue),
        on_click=desk.run,
    )
    stop = desk.running.stopping.set if desk.running else None
    st.button("Stop", icon=":material/stop:", disabled=not desk.is_busy, on_click=stop)


def _hint_form(desk: Desk) -> None:
    key = f"hint-text-{desk.explorer.exploration.id}"

    def give() -> None:
        desk.edit("hint", lambda cig: edits.hint(cig, st.session_state[key]))

    with st.form("hint-form", border=False, clear_on_submit=True, width=380):
        st.text_input(
            "What should the next steps know?",
            key=key,
            placeholder="Name some code, or say what you suspect",
        )
        st.form_submit_button("Give the hint", type="primary", on_click=give)
