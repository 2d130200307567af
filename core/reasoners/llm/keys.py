"""Which key a server is sent."""

import os
from contextlib import suppress

from core.reasoners.agents.asking import ModelError
from core.reasoners.llm.library import litellm
from core.reasoners.llm.providers import OTHER_KEYS, SELF_HOSTED, key_variable, usual_key_variable
from core.reasoners.llm.routes import Route
from core.reasoners.llm.settings import Lending, ModelSettings

# The clients insist on a key, though a local server does not. It also keeps litellm from looking.
PLACEHOLDER = "no-key-needed"
_OPENAIS_OTHER_ROUTES = ("custom_openai", "aiohttp_openai", "text-completion-openai")


def first_key(settings: ModelSettings, route: Route) -> str | None:
    """None leaves it to litellm, which knows each provider's other names and ways to log in."""
    if settings.api_key:
        return settings.api_key
    if settings.api_base and settings.lending is Lending.NEVER:
        return PLACEHOLDER
    if route.is_guessed and settings.lending is not Lending.ALWAYS:
        return _key_of_address(settings.api_base) or PLACEHOLDER
    if key := _usual_key(route):
        return key
    if route.has_own_server:
        return PLACEHOLDER if _would_borrow_openais(settings, route) else None
    if route.provider not in OTHER_KEYS:  # litellm would send the code with no key at all
        missing = litellm.validate_environment(route.name)["missing_keys"]
        if usual_key_variable(route.provider) in missing or _would_take_openais_away(route):
            raise no_key(route)
    return None


def is_real(key: str | None, route: Route) -> bool:
    return (
        route.provider not in ("ollama_chat", *SELF_HOSTED) if key is None else key != PLACEHOLDER
    )


def advice_on_key(settings: ModelSettings, route: Route) -> str:
    """For a server that wants a key, and was sent none."""
    variable = key_variable(route.provider)
    if variable is None:
        return f"Set {usual_key_variable(route.provider)}, or enter it in the app."
    if route.is_guessed and settings.lending is not Lending.NEVER:
        return (
            f"To send it {variable}, name the model openai/{settings.model}. "
            "In the app, you can enter a key instead."
        )
    return f"In the reasoner's menu, enter its key or agree to send it {variable}."


def no_key(route: Route) -> ModelError:
    variable = usual_key_variable(route.provider)
    return ModelError(
        f"There is no key for {route.provider}. Set {variable}, or enter it in the app."
    )


def _usual_key(route: Route) -> str:
    return os.environ.get(usual_key_variable(route.provider), "").strip()


def _key_of_address(api_base: str) -> str | None:
    """litellm knows some providers by their host, as it does Groq, and then finds their own key."""
    with suppress(litellm.exceptions.BadRequestError):
        key: str | None = litellm.get_llm_provider("any", api_base=api_base)[2]
        return key
    return None


def _would_borrow_openais(settings: ModelSettings, route: Route) -> bool:
    """Where such a provider has no key of its own, litellm may fall back on OPENAI_API_KEY."""
    alike = {*litellm.openai_compatible_providers, *_OPENAIS_OTHER_ROUTES}
    if route.provider not in alike - {"azure_ai"}:  # which has other ways to log in
        return False
    return not litellm.get_llm_provider(route.name, api_base=settings.api_base or None)[2]


def _would_take_openais_away(route: Route) -> bool:
    """The same, at that provider's own address."""
    if route.provider not in litellm.openai_compatible_providers:
        return False
    *_, key, address = litellm.get_llm_provider(route.name)
    return bool(address) and not key
