"""The top of Explore: the bar, the line that says what the step did, and notices."""

from functools import partial

import streamlit as st

from core.cig.ranking import LeadStrength, lead_of
from core.exploration import commands
from core.exploration.steps import stop_at
from core.redaction import describe_masking
from core.sources.addresses import source_label
from service.repositories.demos import RECORDED
from ui.code_graph import warn_of_unread_files
from ui.components import mount, panel
from ui.explore import (
    actions,
    evidence_controls,
    experiment,
    live_updates,
    pending_steps,
    rerun_controls,
    timeline,
    toolbar,
)
from ui.explore.tab import Tab, fork_at, is_mode_on
from ui.reasoner_settings import current_choice, show_destination
from ui.session import show_progress, workspace


def show(tab: Tab) -> None:
    with st.container(key="controls", horizontal=True, vertical_alignment="center", gap="xsmall"):
        source, rev = tab.explorer.snapshot.source, tab.explorer.snapshot.rev
        panel(
            "heading",
            exploration=tab.explorer.exploration,
            source=source,
            label=source_label(source) + (f" at {rev[:8]}" if rev else ""),
            is_recorded=any(marker.author == RECORDED for marker in tab.line),
        )
        toolbar.show_modes(tab)
        timeline.show(tab)
        _show_step_buttons(tab)
        if not tab.is_presenting:
            evidence_controls.show_menu(tab)
            toolbar.show_share_menu(tab)
        toolbar.show_menu(tab)
    with st.container(key="status", horizontal=True, vertical_alignment="center"):
        _show_status(tab)
        rerun_controls.show_status(tab.explorer)
    # It is drawn even when empty, so that the graphs below keep their state.
    with st.container(key="faults", gap="xsmall"):
        if not rerun_controls.show_refusal(tab.explorer, tab.error):
            pending_steps.show_failure(tab)
        rerun_controls.show_error(tab.explorer)
        if experiment.is_verification_newer(tab):
            rerun_controls.show_verification(tab.explorer)
        live_updates.show_edits_notice(tab)
        _show_destination(tab)
        evidence_controls.show_data_notice(tab)
        rdfs = workspace().repositories.indexed(tab.explorer.snapshot.id)
        warn_of_unread_files(rdfs, tab.explorer.exploration.issue)
        if masking := describe_masking(tab.explorer.exploration.issue):
            panel("caution", "masked", message=masking)
        if (
            not tab.explorer.awaits_symptoms
            and not tab.is_busy
            and (lead := lead_of(tab.cig)) is LeadStrength.NONE
        ):
            panel("caution", "no-lead", message=lead.words)
    with st.container(key="keyboard"):
        mount(("room",), "room", {}, None)
        mount(
            ("double_clicks", "keys"),
            "keys",
            {},
            lambda picked: timeline.handle_key(tab, picked["key"]),
        )


def _show_status(tab: Tab) -> None:
    step = tab.explorer.step
    stop = step and step.change.is_settled and stop_at(step)
    panel(
        "summary",
        step=step,
        cig=tab.cig,
        note=tab.markers[step.number].note if step else "",
        is_explaining=tab.is_mid_explanation,
        will_explain=is_mode_on("explain") and not tab.part,
        is_busy=tab.is_busy or tab.is_running_elsewhere or bool(tab.draft),
        fork=fork_at(tab.explorer),
        awaits_symptoms=tab.explorer.awaits_symptoms,
        is_reviewing=tab.is_reviewing,
        is_questioning=bool(step) and tab.is_questioning,
        limit=tab.ended_job and tab.ended_job.limit,
        stop=stop,
        lead=lead_of(tab.cig),
        live=rerun_controls.offers_for(tab.explorer),
    )
    if job := tab.running_job:
        show_progress(job, tab.explorer)
        panel("stop", on_pick=lambda _: job.stopping.set())
        return
    if tab.is_running_elsewhere:
        panel("running_elsewhere")
    live_updates.show_newer_steps_button(tab)
    evidence_controls.show_offers(tab)


def _show_destination(tab: Tab) -> None:
    """Until the chosen model has made a step."""
    model = f"llm: {current_choice().settings.model}"
    is_replaying = tab.next_step and tab.next_step.author == RECORDED
    if not (is_replaying or tab.running_job) and all(
        marker.author != model for marker in tab.markers
    ):
        show_destination("destination")


def _show_step_buttons(tab: Tab) -> None:
    is_disabled = tab.is_busy or tab.is_running_elsewhere or pending_steps.is_waiting(tab)
    if tab.is_mid_explanation or (tab.next_step and tab.next_step.author == RECORDED):
        name, action = "Next", partial(timeline.go_forward, tab)
    elif tab.cig.queue:
        name, action = "Step", partial(actions.step, tab)
    else:
        name = "Search" if tab.explorer.awaits_symptoms else "Search again"
        action = partial(actions.send, tab, commands.Search())
    may_run = name == "Step" and not tab.is_reviewing

    def pick(picked: dict[str, str]) -> None:
        if is_disabled or picked["place"] != tab.place:  # a late click was meant for another step
            return
        if picked["act"] == name:
            action()
        elif picked["act"] == "Run" and may_run:
            actions.run(tab)

    panel(
        "stepping",
        on_pick=pick,
        place=tab.place,
        name=name,
        is_main=name == "Next" or not (tab.explorer.step and tab.is_questioning),
        is_disabled=is_disabled,
        may_run=may_run,
    )
