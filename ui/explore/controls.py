"""The top of the page: where you are, what the last step did, and Step, Run and Stop."""

from functools import partial

import streamlit as st

from core.cig import edits
from core.cig.steps import spent_on
from core.rdfs.sources.naming import label
from core.words import dollars
from service.demos import RECORDED
from ui.explore import actions, timeline, unfinished
from ui.explore.address import is_on
from ui.explore.desk import Desk
from ui.explore.record import show_record
from ui.panels import mount, panel
from ui.problems import show_problems
from ui.reasoner_choice import current_choice, show_choice, show_destination
from ui.waiting import watch


def show(desk: Desk) -> None:
    with st.container(key="controls", horizontal=True, vertical_alignment="center", gap="xsmall"):
        source, rev = desk.explorer.snapshot.source, desk.explorer.snapshot.rev
        panel(
            "heading",
            exploration=desk.explorer.exploration,
            source=source,
            label=label(source) + (f" at {rev[:8]}" if rev else ""),
            is_recorded=any(marker.author == RECORDED for marker in desk.line),
        )
        timeline.show(desk)
        if not desk.is_presenting:
            _steering(desk)
        _stepping(desk)
    with st.container(key="status", horizontal=True, vertical_alignment="center"):
        _status(desk)
    # Always there, so that the graphs below keep their place in the page and their state.
    with st.container(key="faults"):
        unfinished.show_fault(desk)
    with st.container(key="keyboard"):
        mount(("keys",), "keys", {}, lambda picked: actions.press(desk, picked["key"]))


def _status(desk: Desk) -> None:
    step = desk.explorer.step
    panel(
        "summary",
        step=step,
        cig=desk.cig,
        note=desk.markers[step.number].note if step else "",
        is_explaining=desk.is_mid_explanation,
        will_explain=is_on("explain") and not desk.part,
        is_busy=desk.is_busy or bool(desk.draft),
        limit=desk.ended.limit if desk.ended else None,
    )
    if desk.running:
        watch(desk.running, desk.explorer)
        return
    model = f"llm: {current_choice().settings.model}"
    is_replaying = desk.ahead and desk.ahead.author == RECORDED
    if not is_replaying and all(marker.author != model for marker in desk.markers):
        show_destination("destination")
    if step and not desk.is_presenting:
        show_problems(desk.explorer.workspace.repositories.cache.graph(step.snapshot.id))
        timeline.show_note(desk)
        if st.button("How it came about", type="tertiary", size="small", icon=":material/info:"):
            show_record(step)


def _steering(desk: Desk) -> None:
    key = f"hint-text-{desk.explorer.exploration.id}"

    def give() -> None:
        actions.edit(desk, "hint", lambda cig: edits.hint(cig, st.session_state[key]))

    is_ready = desk.explorer.step is not None and not desk.is_busy
    with (
        st.popover(
            "Hint", icon=":material/lightbulb:", disabled=not is_ready, key=desk.key("hint")
        ),
        st.form("hint-form", border=False, clear_on_submit=True, width=380),
    ):
        placeholder = "Name some code, or say what you suspect"
        st.text_input("What should the next steps know?", key=key, placeholder=placeholder)
        st.form_submit_button("Give the hint", type="primary", on_click=give)
    cost = spent_on(desk.markers).cost
    show_choice(f" · {'cost ' * (cost is None)}{dollars(cost)}", disabled=desk.is_busy)


def _stepping(desk: Desk) -> None:
    icon = "arrow_forward"
    if desk.is_mid_explanation or (desk.ahead and desk.ahead.author == RECORDED):
        name, act = "Next", partial(actions.forward, desk)
    elif desk.cig.queue:
        name, act = "Step", partial(actions.iterate, desk)
    else:
        name = "Search again" if desk.explorer.step else "Search"
        icon, act = "search", partial(actions.search, desk)
    st.button(
        name,
        key=desk.key(f"step-{desk.part}"),
        type="primary",
        icon=f":material/{icon}:",
        icon_position="right",
        disabled=desk.is_busy or unfinished.is_waiting(desk),
        on_click=act,
    )
    may_run = bool(desk.cig.queue) and name == "Step" and not is_on("review")
    st.button(
        "Run",
        key=desk.key("run"),
        icon=":material/fast_forward:",
        disabled=desk.is_busy or unfinished.is_waiting(desk) or not may_run,
        on_click=partial(actions.run, desk),
    )
    stop = desk.running.stopping.set if desk.running else None
    st.button("Stop", icon=":material/stop:", disabled=not desk.is_busy, on_click=stop)
