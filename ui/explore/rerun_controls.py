"""The controls of a living `debug`, which only its own page has, and a verification's result."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

import streamlit as st

from core.debugging.progress import describe_lead, describe_progress
from core.debugging.session import DebugSession
from core.errors import UserError
from core.exploration.steps import StepKind
from core.recording.deep_advice import deep_command, split_offer
from core.recording.local_variables import LocalVariables
from core.recording.run import Run
from service.exploring.explorer import Explorer
from service.live_debug import KEY_PARAMETER, LiveDebug, offered_to
from ui.components import is_dialog_open, panel

POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Offers:
    """What the templates need to put a button in the place of a `trace --deep` command."""

    command: str
    is_test_runner: bool
    recorded_in_depth: frozenset[str]

    def split(self, text: str) -> tuple[str, str]:
        said, function = split_offer(text)
        return said, "" if function in self.recorded_in_depth else function


@dataclass(frozen=True)
class DeepButton:
    live: Offers
    function: str


def live_debug(explorer: Explorer) -> LiveDebug | None:
    """The key is kept for the tab, so that it outlasts a visit to another page."""
    headers = st.context.headers
    if urlsplit(headers.get("Origin", "")).netloc != headers.get("Host"):
        return None  # Streamlit lets any page on this machine open its websocket
    for key in (st.query_params.get(KEY_PARAMETER), st.session_state.get("debug_key")):
        if key and (live := offered_to(explorer, key)):
            st.session_state["debug_key"] = key
            return live
    return None


def offers_for(explorer: Explorer) -> Offers | None:
    live, session = live_debug(explorer), explorer.debug_session
    if not (live and session and live.can_record_again(explorer)):
        return None
    deep = frozenset(it.name for it in session.tree.run.functions if it.deep)
    return Offers(live.command, live.is_test_runner, deep)


def deep_offer_for(offers: Offers | None, run: Run, at: int) -> DeepButton | str:
    """A button while `debug` lives, and otherwise the command. Empty if no more can be kept."""
    command = deep_command(run, at)
    function = run.functions[run.calls[at].function].name
    return DeepButton(offers, function) if offers and command else command


def locals_of(explorer: Explorer, session: DebugSession, at: int) -> LocalVariables | None:
    live = live_debug(explorer)
    return live.locals.get((session.given.digest, at)) if live else None


def handle_pick(explorer: Explorer, picked: dict[str, str]) -> None:
    """A pick names a call or a function of the recording, and never anything that is run."""
    if not (live := live_debug(explorer)):
        return
    try:
        if "keepMore" in picked:
            live.ask_for_more(explorer, str(picked["keepMore"]))
        elif "readLocals" in picked:
            with suppress(ValueError):
                live.ask_for_locals(explorer, int(picked["readLocals"]))
        elif "verify" in picked:
            live.ask_to_verify(explorer)
        elif "stopRerun" in picked:
            live.stop.set()
        elif "dismissRerun" in picked:
            live.error = ""
    except UserError as error:
        live.error = str(error)


def show_status(explorer: Explorer) -> None:
    if live := live_debug(explorer):
        if KEY_PARAMETER not in st.query_params:  # so that a reload keeps the controls
            st.query_params[KEY_PARAMETER] = st.session_state["debug_key"]
        _poll_status(explorer, live, (live.tasks_done, live.error), _offered_by_step(explorer))


def _offered_by_step(explorer: Explorer) -> str:
    """The function that the step's summary offers to record in depth, if no other text does."""
    offers, session = offers_for(explorer), explorer.debug_session
    if not (offers and session and explorer.step):
        return ""
    beside_question = describe_lead(session) if session.topic else describe_progress(session)
    function = offers.split(explorer.step.change.summary)[1]
    return "" if function == offers.split(beside_question)[1] else function


def show_refusal(explorer: Explorer, error: UserError | None) -> bool:
    """Of an answer about a part that was not kept. Returns False if the error is another."""
    offers = offers_for(explorer)
    if not (error and offers and offers.split(str(error))[1]):
        return False
    on_pick = partial(handle_pick, explorer)
    panel("debug_error", "debug-refusal", on_pick, message=str(error), live=offers)
    return True


def show_error(explorer: Explorer) -> None:
    if (live := live_debug(explorer)) and live.error:
        panel("debug_error", on_pick=partial(handle_pick, explorer), message=live.error, live=None)


def show_verification(explorer: Explorer) -> None:
    if explorer.step and (verification := explorer.cig.evidence.verification):
        is_new = explorer.step.change.kind is StepKind.VERIFY
        panel("verification", it=verification, is_new=is_new)


@st.fragment(run_every=POLL_SECONDS)
def _poll_status(
    explorer: Explorer, live: LiveDebug, shown: tuple[int, str], function: str
) -> None:
    if (live.tasks_done, live.error) != shown and not is_dialog_open():
        st.rerun()
    panel("debug_status", on_pick=partial(handle_pick, explorer), live=live, function=function)
