"""The menu that sets the reasoner, the model, its key and the limits of Run."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from core.errors import UserError
from core.reasoners.llm.settings import EXAMPLE_MODEL, EXAMPLE_MODELS, ModelSettings, ReplyFormat
from core.text import clipped
from service.reasoner_choice import Choice, ReasonerKind, connect
from ui.components import panel, show_error
from ui.session import host, workspace

_DESCRIPTIONS = {
    ReasonerKind.OFFLINE: "Weighs names, words, tracebacks and edges. It calls no model.",
    ReasonerKind.LLM: "Two agents reason about the code, on a hosted or local model.",
    ReasonerKind.PASTE: "The same agents. You copy each prompt to any chat, and paste its reply.",
}


def current_choice() -> Choice:
    if "choice" not in st.session_state:
        st.secrets.load_if_toml_exists()  # puts top-level secrets in the environment
        st.session_state["choice"] = workspace().preferences.load()
    return workspace().preferences.completed(st.session_state["choice"])


def show_reasoner_menu(*, disabled: bool = False) -> None:
    with (
        st.popover(
            current_choice().kind, icon=":material/tune:", key="reasoner", disabled=disabled
        ),
        st.container(width=440, gap="xsmall"),
    ):
        show_reasoner_settings()


def show_reasoner_settings() -> None:
    choice, hosting = current_choice(), host()
    kinds = [
        it for it in ReasonerKind if it is not ReasonerKind.LLM or not hosting or hosting.model
    ]
    st.segmented_control(
        "Reasoner",
        kinds,
        default=choice.kind,
        required=True,
        **_save_on_change("kind", lambda choice, kind: replace(choice, kind=ReasonerKind(kind))),
    )
    st.caption(_DESCRIPTIONS[choice.kind])
    if choice.kind is ReasonerKind.LLM and hosting:
        st.caption(f"The model is the host's, with {hosting.budget.left:,} tokens left for all.")
    elif choice.kind is ReasonerKind.LLM:
        _show_model_settings(choice)
    if choice.kind is not ReasonerKind.OFFLINE:
        st.toggle(
            "The paper's method",
            choice.as_paper,
            help="No head start, no early stop, and all mapped code as the answer.",
            **_save_on_change("as_paper", lambda it, on: replace(it, as_paper=on)),
        )
    with st.expander("Limits of a run"):
        _show_limits(choice)


def show_destination(key: str, choice: Choice | None = None) -> None:
    """Says where code will go, before any is sent."""
    choice = choice or current_choice()
    if choice.kind is ReasonerKind.LLM and (settings := choice.settings).model:
        panel("destination", key, destination=clipped(settings.destination, 60), settings=settings)


def _show_model_settings(choice: Choice) -> None:
    settings = choice.settings

    def setting(name: str, clean: Callable[[Any], object] = lambda value: value) -> dict[str, Any]:
        def update(choice: Choice, value: Any) -> Choice:
            changes: dict[str, Any] = {name: clean(value)}
            return replace(choice, settings=replace(choice.settings, **changes))

        return _save_on_change(name, update)

    wants_test = _show_connection_form(settings)
    if refusal := st.session_state.pop("connection-refusal", None):
        show_error(refusal, key="connection")
        wants_test = False
    _show_key_options(settings)
    show_destination("destination-in-settings")
    if wants_test:
        try:
            with st.spinner("Asking the model…"):
                panel("success", message=connect(settings).check_connection())
        except UserError as error:
            show_error(str(error), key="connection")
    with st.expander("Window, replies and timeout"):
        st.number_input(
            "Window, in tokens",
            4096,
            value=settings.window,
            step=1024,
            placeholder="Automatic",
            **setting("window"),
        )
        forms = list(ReplyFormat)
        st.selectbox(
            "Replies as", forms, forms.index(settings.replies), **setting("replies", ReplyFormat)
        )
        st.number_input(
            "Seconds to wait",
            1.0,
            value=float(settings.timeout),
            step=30.0,
            format="%.0f",
            **setting("timeout"),
        )


def _show_connection_form(settings: ModelSettings) -> bool:
    """One form, so that a key arrives with the address that it was typed for.

    A rerun never changes a field, as the person may be typing. Returns whether to test it.
    """
    with st.form("connection-form", border=False), st.container(gap="xsmall"):
        st.text_input(
            "Model",
            settings.model,
            key="typed-model",
            placeholder=f"{EXAMPLE_MODEL}, {EXAMPLE_MODELS['ollama']}, …",
            help="The first part, such as `openai/`, names the provider and is not sent. If your "
            "server's own name for the model starts like that, put `hosted_vllm/` before it.",
        )
        st.text_input(
            "Base URL",
            settings.api_base,
            key="typed-api-base",
            placeholder="Only for a local server or a proxy",
        )
        placeholder = "Or leave it to the environment"
        if settings.api_key:
            placeholder = "Held in memory until the server stops"
        elif settings.host:
            placeholder = "If the server wants one"
        key = st.text_input(
            "Key", type="password", key="typed-key", placeholder=placeholder, autocomplete="off"
        )
        # After a restart, the browser brings back a key that it had submitted before.
        if not key or "submitted-key" not in st.session_state:
            st.session_state["submitted-key"] = (key, settings.place)
        with st.container(horizontal=True):
            st.form_submit_button("Save", type="primary", on_click=_save_connection)
            return st.form_submit_button("Test the connection", on_click=_save_connection)


def _save_connection() -> None:
    state, preferences, choice = st.session_state, workspace().preferences, current_choice()
    key = state["typed-key"]
    settings = replace(
        choice.settings,
        model=state["typed-model"].strip(),
        api_base=state["typed-api-base"].strip(),
        api_key=key.strip(),
    )
    try:
        settings.check()  # a malformed address would store the key as the provider's
    except UserError as error:
        state["connection-refusal"] = f"Nothing was saved. {error}"
        return
    # A key left in the field is not sent to another server when only the address changes.
    earlier_key, earlier_place = state["submitted-key"]
    if key.strip() and (key != earlier_key or settings.place == earlier_place):
        preferences.remember_key(settings, key)
        state["submitted-key"] = (key, settings.place)
    state["choice"] = replace(choice, settings=settings)
    preferences.save(state["choice"])


def _show_key_options(settings: ModelSettings) -> None:
    preferences = workspace().preferences

    def forget() -> None:
        preferences.remember_key(settings, "")
        st.session_state["typed-key"] = ""

    if settings.api_key:
        st.button("Forget this key", type="tertiary", on_click=forget)
    other = preferences.place_of_other_key(settings)
    if other and (settings.host or st.session_state["typed-key"]):
        warning = f"The key that you typed is for {other}, so it is not sent to {settings.place}."
        panel("caution", "other-key", message=warning)
        st.button(
            "Use it for this server too", on_click=preferences.copy_key, args=(other, settings)
        )
    if variable := settings.lendable_key:
        st.session_state[box := f"lend-{variable}-to-{settings.place}"] = settings.is_key_lent
        st.checkbox(
            f"Send this server my `{variable}`",
            key=box,
            help="That key is in the environment. Whoever runs the server could spend with it.",
            on_change=lambda: preferences.lend_key(settings, st.session_state[box]),
        )


def _show_limits(choice: Choice) -> None:
    def limit(name: str) -> dict[str, Any]:
        return _save_on_change(
            name, lambda it, value: replace(it, limits=replace(it.limits, **{name: value}))
        )

    limits = choice.limits
    st.number_input("Iterations", 1, 500, limits.iterations, **limit("iterations"))
    st.number_input("US dollars", 0.01, value=limits.dollars, step=0.25, **limit("dollars"))
    st.number_input("Tokens", 1000, value=limits.tokens, step=50_000, **limit("tokens"))


def _save_on_change(name: str, update: Callable[[Choice, Any], Choice]) -> dict[str, Any]:
    """The arguments that make a widget change the choice, and save it."""
    key = f"choice-{name}"

    def save() -> None:
        st.session_state["choice"] = choice = update(current_choice(), st.session_state[key])
        workspace().preferences.save(choice)

    return {"key": key, "on_change": save}
