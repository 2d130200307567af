"""The Evidence menu: what this branch has, and the ways to add more."""

from functools import partial

import streamlit as st

from core.cig.authors import OFFLINE, PERSON
from core.evidence.hints import Hint, names_in
from core.evidence.report.reproduction import Script
from core.evidence.runs import RunEvidence
from core.exploration import commands
from core.exploration.steps import StepKind
from service.exploring.good_version import version_to_offer
from service.exploring.reproduction import script_to_offer
from service.exploring.runs import TRACE_COMMAND, data_notice
from service.reasoner_choice import ReasonerKind
from ui.components import dialog, panel, upload
from ui.explore import actions, edit_dialogs
from ui.explore.tab import Tab
from ui.reasoner_settings import current_choice
from ui.script_dialog import show_script

_MENU = "evidence-menu"


def show_menu(tab: Tab) -> None:
    evidence, is_ready = tab.cig.evidence, tab.explorer.step is not None and not tab.is_busy
    menu = st.popover("Evidence", key=_MENU, on_change="rerun", disabled=not is_ready)
    # In the label, a new count would make a new menu, and close it on someone who is typing.
    if count := len([*evidence.runs, *evidence.hints, *(it for it in evidence.items if it.chip)]):
        st.html(f'<style>.st-key-{_MENU} button p::after {{ content: "{count}"; }}</style>')
    if menu.open and is_ready:
        with menu, st.container(width=520, gap="small"):
            with st.container(key="chips"):
                if count:
                    _show_chips(tab)
            _show_hint_form(tab)
            st.button(
                "Add a run or the last good version",
                type="tertiary",
                icon=":material/add:",
                on_click=st.session_state.update,
                args=({_MENU: False, "wants_evidence": True},),
            )
    if st.session_state.pop("wants_evidence", False):
        _add_evidence(tab)
    match evidence.by_id.get(st.session_state.pop("opened_chip", None)):
        case Hint() as hint:
            _edit_hint(tab, hint)
        case RunEvidence() as run:
            _show_run(run)


def show_offers(tab: Tab) -> None:
    """What is in view without the menu: a run's remarks, and evidence that the report offers."""
    version, script = _suggested_good_version(tab), _offered_script(tab)
    doubtful = [run for run in tab.cig.evidence.runs if run.remarks]
    if version or script or doubtful:
        on_pick = partial(_handle_pick, tab)
        panel("offers", on_pick=on_pick, version=version, has_script=bool(script), runs=doubtful)
    if st.session_state.pop("wants_script", False) and script:
        show_script(script, tab.explorer.exploration.issue, tab.explorer.snapshot.source)


def show_data_notice(tab: Tab) -> None:
    """Warns that recordings hold data, until the model has been sent every run on this branch."""
    choice = current_choice()
    if choice.kind is ReasonerKind.OFFLINE or not tab.cig.evidence.runs:
        return
    is_pasted = choice.kind is ReasonerKind.PASTE
    model = choice.kind.value if is_pasted else f"llm: {choice.settings.model}"
    markers = [
        it
        for it in tab.explorer.line
        if it.kind is StepKind.RUN or it.author not in (PERSON, OFFLINE)
    ]
    where = "into the prompts that you paste" if is_pasted else f"to {choice.settings.destination}"
    if (not markers or markers[-1].author != model) and (
        warning := data_notice(tab.explorer, where)
    ):
        panel("caution", "data-notice", message=warning)


def _handle_pick(tab: Tab, picked: dict[str, str]) -> None:
    if tab.is_busy:
        return
    if "turn" in picked:
        actions.send(tab, commands.TurnHint(picked["turn"], int(picked["clause"])))
    # The menu would lie on top of what the other picks show.
    st.session_state[_MENU] = False
    if "withdraw" in picked:
        actions.send(tab, commands.Withdraw(picked["withdraw"]))
    elif "good" in picked:
        actions.send(tab, commands.SetGoodVersion(picked["good"]))
    st.session_state["wants_script"] = "script" in picked
    tab.handle_pick(picked)
    st.session_state["opened_chip"] = picked.get("edit")


def _show_chips(tab: Tab) -> None:
    panel(
        "chips",
        on_pick=partial(_handle_pick, tab),
        evidence=tab.cig.evidence,
        # A hint that is changed becomes the newest, but its chip must stay under the pointer.
        hints=sorted(tab.cig.evidence.hints, key=lambda hint: (len(hint.id), hint.id)),
        failed_call=tab.failed_call,
        names_in=names_in,
    )


def _show_hint_form(tab: Tab) -> None:
    # Not keyed by the step, so that the text stays while steps arrive from elsewhere.
    key = f"hint-text-{tab.explorer.exploration.id}"

    def give() -> None:
        st.session_state[_MENU] = False
        actions.send(tab, commands.GiveHint(st.session_state[key]))

    with (
        st.form("hint-form", border=False, clear_on_submit=True),
        st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"),
    ):
        placeholder = "Look at Cart.total. It is not the cache."
        st.text_input("Where to look, or where not to", key=key, placeholder=placeholder)
        st.form_submit_button("Give the hint", type="primary", on_click=give)


def _suggested_good_version(tab: Tab) -> str | None:
    """Cached in the session, since finding it runs git."""
    if tab.cig.evidence.good or tab.explorer.step is None:
        return None
    key = f"version-{tab.explorer.exploration.id}-{tab.explorer.snapshot.id}"
    if key not in st.session_state:
        st.session_state[key] = version_to_offer(tab.explorer)
    offered: str | None = st.session_state[key]
    return offered


def _offered_script(tab: Tab) -> Script | None:
    """Cached in the session, since its names are looked up in the whole project."""
    if tab.cig.evidence.runs or tab.explorer.step is None or tab.is_presenting:
        return None
    key = f"offered-script-{tab.explorer.exploration.id}-{tab.explorer.snapshot.id}"
    if key not in st.session_state:
        st.session_state[key] = script_to_offer(tab.explorer)
    script: Script | None = st.session_state[key]
    return script


@dialog("Add evidence", width="medium")
def _add_evidence(tab: Tab) -> None:
    run_tab, version_tab = st.tabs(["A run", "The last good version"])
    with run_tab:
        st.caption("Record the script or the test that fails, in your own environment:")
        with st.container(key="trace-command"):
            st.code(TRACE_COMMAND, language=None)
        file = upload("The recording, or a coverage file in any language", "run-file")
        kind = st.radio("This run", ["Fails", "Passes"], horizontal=True)
        if st.button("Add the run", type="primary", disabled=file is None) and file:
            actions.send(tab, commands.AddRun(file.name, file.getvalue(), kind == "Passes"))
    with version_tab, st.form("good-version", border=False):
        st.caption("If it worked before, the code that has changed since then rises.")
        rev = st.text_input("A commit, a tag or a release", _suggested_good_version(tab) or "")
        if st.form_submit_button("Compare with it", type="primary"):
            with st.spinner("Comparing the two versions…"):
                edit_dialogs.apply_and_close(tab, commands.SetGoodVersion(rev))


@dialog("The run")
def _show_run(run: RunEvidence) -> None:
    panel("run", run=run)


@dialog("Edit the hint")
def _edit_hint(tab: Tab, hint: Hint) -> None:
    text = st.text_area("Where to look, or where not to", hint.text, key=tab.key(hint.id))
    edit_dialogs.command_button(tab, "Save", commands.GiveHint(text, hint.id))
