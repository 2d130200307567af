"""The top of the page: where you are, what the last step did, and Step, Run and Stop."""

from functools import partial

import streamlit as st

from core.cig.ranking import LeadStrength, lead_of
from core.exploration import commands
from core.exploration.steps import stop_at
from core.reasoners.spending import spending_summary
from core.sources.naming import label
from service.repositories.demos import RECORDED
from ui.explore import actions, edited, evidence, following, moving, timeline, unfinished
from ui.explore.address import is_on
from ui.explore.forks import fork_at
from ui.explore.record import show_record
from ui.explore.tab import Tab
from ui.panels import mount, panel
from ui.problems import show_pointed_at, show_problems
from ui.reasoner_choice import current_choice, show_choice, show_destination
from ui.resources import workspace
from ui.waiting import watch


def show(tab: Tab) -> None:
    with st.container(key="controls", horizontal=True, vertical_alignment="center", gap="xsmall"):
        source, rev = tab.explorer.snapshot.source, tab.explorer.snapshot.rev
        panel(
            "heading",
            exploration=tab.explorer.exploration,
            source=source,
            label=label(source) + (f" at {rev[:8]}" if rev else ""),
            is_recorded=any(marker.author == RECORDED for marker in tab.line),
        )
        timeline.show(tab)
        if not tab.is_presenting:
            _steering(tab)
        _stepping(tab)
    with st.container(key="status", horizontal=True, vertical_alignment="center"):
        _status(tab)
    # Always there, so that the graphs below keep their place in the page and their state.
    with st.container(key="evidence"):
        evidence.show_chips(tab)
    with st.container(key="faults"):
        unfinished.show_fault(tab)
        edited.show(tab)
        evidence.show_data_notice(tab)
        rdfs = workspace().repositories.indexed(tab.explorer.snapshot.id)
        show_pointed_at(rdfs, tab.explorer.exploration.issue)
        if (
            tab.explorer.step
            and not tab.is_busy
            and (lead := lead_of(tab.cig)) is LeadStrength.NONE
        ):
            panel("caution", "no-lead", message=lead.words)
    with st.container(key="keyboard"):
        mount(
            ("double_clicks", "keys"), "keys", {}, lambda picked: moving.press(tab, picked["key"])
        )


def _status(tab: Tab) -> None:
    step = tab.explorer.step
    stop = step and step.change.is_settled and stop_at(step)
    panel(
        "summary",
        step=step,
        cig=tab.cig,
        note=tab.markers[step.number].note if step else "",
        is_explaining=tab.is_mid_explanation,
        will_explain=is_on("explain") and not tab.part,
        is_busy=tab.is_busy or tab.is_run_elsewhere or bool(tab.draft),
        fork=fork_at(tab.explorer),
        is_questioning=bool(step) and tab.is_questioning,
        limit=(tab.ended and tab.ended.limit) or (stop and stop.words),
        lead=lead_of(tab.cig),
    )
    if tab.running:
        watch(tab.running, tab.explorer)
        return
    if tab.is_run_elsewhere:
        panel("elsewhere")
    following.offer_newest(tab)
    model = f"llm: {current_choice().settings.model}"
    is_replaying = tab.ahead and tab.ahead.author == RECORDED
    if not is_replaying and all(marker.author != model for marker in tab.markers):
        show_destination("destination")
    if step and not tab.is_presenting:
        show_problems(workspace().repositories.indexed(step.snapshot.id))
        timeline.show_note(tab)
        if st.button("How it came about", type="tertiary", size="small", icon=":material/info:"):
            show_record(step)


def _steering(tab: Tab) -> None:
    evidence.offer_more(tab)
    show_choice(f" · {spending_summary(tab.model_calls)}", disabled=tab.is_busy)


def _stepping(tab: Tab) -> None:
    is_held = tab.is_busy or tab.is_run_elsewhere or unfinished.is_waiting(tab)
    if tab.is_mid_explanation or (tab.ahead and tab.ahead.author == RECORDED):
        name, act = "Next", partial(moving.forward, tab)
    elif tab.cig.queue:
        name, act = "Step", partial(actions.step, tab)
    else:
        name = "Search again" if tab.explorer.step else "Search"
        act = partial(actions.send, tab, commands.Search())
    may_run = name == "Step" and not tab.is_reviewing

    def pick(picked: dict[str, str]) -> None:
        if picked["act"] == "Stop" and tab.running:
            tab.running.stopping.set()
        elif is_held or picked["place"] != tab.place:  # a late click was meant for another step
            return
        elif picked["act"] == name:
            act()
        elif picked["act"] == "Run" and may_run:
            actions.run(tab)

    panel(
        "stepping",
        on_pick=pick,
        place=tab.place,
        name=name,
        is_main=name == "Next" or not (tab.explorer.step and tab.is_questioning),
        is_held=is_held,
        is_busy=tab.is_busy,
        may_run=may_run,
    )
