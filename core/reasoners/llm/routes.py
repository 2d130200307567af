"""Decides which provider and server a model's name leads to, and which key is sent there."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from core.reasoners.channel import ModelError
from core.reasoners.llm.litellm_import import litellm
from core.reasoners.llm.settings import (
    OTHER_KEY_VARIABLES,
    SELF_HOSTED,
    KeyLending,
    ModelSettings,
    base_url_variable,
    key_variable,
    usual_key_variable,
)
from core.reasoners.spending import Usage
from core.shell import shell_command

# The clients require a key even if a local server does not. Passing one also stops litellm from
# taking a real key from the environment.
PLACEHOLDER_KEY = "no-key-needed"

# Without an address, litellm would send these providers' prompts to OpenAI.
_WITHOUT_ADDRESS = ("hosted_vllm", "lm_studio", "litellm_proxy")
_OTHER_OPENAI_ROUTES = ("custom_openai", "aiohttp_openai", "text-completion-openai")


@dataclass(frozen=True)
class Route:
    provider: str
    model: str  # the provider's name for it
    has_own_server: bool  # by the base URL, or by the environment
    is_guessed: bool = False  # the name has no provider, so OpenAI's format is assumed

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def uses_login(self) -> bool:
        """Whether litellm fetches a login even to look the provider up, so that we must not ask."""
        return self.provider in litellm.constants.PROVIDERS_THAT_AUTHENTICATE_ON_PROVIDER_INFO

    @property
    def model_info(self) -> dict[str, Any]:
        """Its row in litellm's table. get_model_info() would call Ollama or Hugging Face."""
        return next(filter(None, map(litellm.model_cost.get, (self.name, self.model))), {})

    def estimate(self, input_tokens: int, output_tokens: int = 0) -> Usage:
        """The usage of a call whose tokens the provider has not counted."""
        cost = input_tokens * (self.model_info.get("input_cost_per_token") or 0)
        cost += output_tokens * (self.model_info.get("output_cost_per_token") or 0)
        return Usage(input_tokens, output_tokens, cost or None, estimated=True)


def route_of(settings: ModelSettings) -> Route:
    def route(provider: str, model: str) -> Route:
        has_own_server = bool(settings.api_base or base_url_variable(provider))
        if provider in _WITHOUT_ADDRESS and not has_own_server:
            raise ModelError(f"The model {settings.model} has no server. Give its base URL.")
        # litellm's `ollama` route only imitates tools and chat.
        return Route("ollama_chat" if provider == "ollama" else provider, model, has_own_server)

    provider, _, model = settings.model.partition("/")
    if provider in litellm.provider_list and model:
        return route(provider, model)
    if provider in litellm.provider_list and settings.model.endswith("/"):
        raise ModelError(f"{settings.model} names no model. Put the model's name after it.")
    if settings.api_base:
        return Route("openai", settings.model, has_own_server=True, is_guessed=True)
    with suppress(litellm.exceptions.BadRequestError):
        model, provider, *_ = litellm.get_llm_provider(settings.model)
        return route(provider, model)
    raise ModelError(
        f"The model {settings.model} is unknown. Put its provider first, as in openai/NAME, "
        "or give a base URL."
    )


def choose_key(settings: ModelSettings, route: Route) -> str | None:
    """The key to send. None leaves it to litellm, which knows each provider's ways to log in."""
    is_withheld = settings.api_base and settings.lending is KeyLending.NEVER
    if is_withheld and route.provider == "github_copilot":  # it ignores any key that it is given
        raise ModelError(
            f"{settings.model} would send your GitHub login to {settings.host}. Clear the base "
            f"URL, or name the model hosted_vllm/{route.model}."
        )
    if settings.api_key:
        return settings.api_key
    if is_withheld:
        return PLACEHOLDER_KEY
    if route.is_guessed and settings.lending is not KeyLending.ALWAYS:
        return _key_of_address(settings.api_base) or PLACEHOLDER_KEY
    if key := _usual_key(route):
        return key
    if route.uses_login:
        # Without a key, litellm would ignore the base URL and send the code to ChatGPT.
        return PLACEHOLDER_KEY if settings.api_base and route.provider == "chatgpt" else None
    if route.has_own_server:
        return PLACEHOLDER_KEY if _would_send_openai_key_to_server(settings, route) else None
    if route.provider not in OTHER_KEY_VARIABLES:  # litellm would send the code with no key at all
        missing = litellm.validate_environment(route.name)["missing_keys"]
        if usual_key_variable(route.provider) in missing or _would_send_openai_key_to_provider(
            route
        ):
            raise missing_key_error(route)
    return None


def is_real_key(key: str | None, route: Route) -> bool:
    return (
        route.provider not in ("ollama_chat", *SELF_HOSTED)
        if key is None
        else key != PLACEHOLDER_KEY
    )


def advice_on_key(settings: ModelSettings, route: Route) -> str:
    """What to do about a server that wants a key and was sent none."""
    variable = key_variable(route.provider)
    if variable is None:
        return f"Set {usual_key_variable(route.provider)}, or enter it in the app."
    if route.is_guessed and settings.lending is not KeyLending.NEVER:
        return (
            f"To send it {variable}, name the model openai/{settings.model}. "
            "In the app, you can enter a key instead."
        )
    return f"In the reasoner's menu, enter its key or agree to send it {variable}."


def missing_key_error(route: Route) -> ModelError:
    if route.uses_login:
        module = f"litellm.llms.{route.provider}.authenticator"
        script = f"from {module} import Authenticator; Authenticator().get_access_token()"
        return ModelError(
            f"There is no login for {route.provider}. Run this in a terminal, enter the code "
            f"that it shows, then retry: {shell_command([sys.executable, '-c', script])}"
        )
    variable = usual_key_variable(route.provider)
    return ModelError(
        f"There is no key for {route.provider}. Set {variable}, or enter it in the app."
    )


def _usual_key(route: Route) -> str:
    return os.environ.get(usual_key_variable(route.provider), "").strip()


def _key_of_address(api_base: str) -> str | None:
    """The key of the provider at this address, if litellm knows the host, as it does Groq's."""
    with suppress(litellm.exceptions.BadRequestError):
        key: str | None = litellm.get_llm_provider("any", api_base=api_base)[2]
        return key
    return None


def _would_send_openai_key_to_server(settings: ModelSettings, route: Route) -> bool:
    """litellm may fall back on OPENAI_API_KEY for an OpenAI-like provider that has no key set."""
    alike = {*litellm.openai_compatible_providers, *_OTHER_OPENAI_ROUTES}
    if route.provider not in alike - {"azure_ai"}:  # azure_ai has other ways to log in
        return False
    return not _key_and_address(route, settings.api_base or None)[0]


def _would_send_openai_key_to_provider(route: Route) -> bool:
    """Whether that fallback would send OPENAI_API_KEY to another provider's default address."""
    if route.provider not in litellm.openai_compatible_providers:
        return False
    key, address = _key_and_address(route)
    return bool(address) and not key


def _key_and_address(route: Route, api_base: str | None = None) -> tuple[str | None, str | None]:
    """What litellm would use. Never ask this of a route that uses a login."""
    try:
        *_, key, address = litellm.get_llm_provider(route.name, api_base=api_base)
    except litellm.exceptions.BadRequestError:
        raise ModelError(
            f"litellm cannot use {route.name}. Check the form of name and the settings that it "
            f"documents for {route.provider}."
        ) from None
    return key, address
