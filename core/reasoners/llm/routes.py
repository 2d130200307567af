"""How litellm reaches a model, and what its table says of it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from core.reasoners.agents.asking import ModelError
from core.reasoners.llm.library import litellm
from core.reasoners.llm.providers import address_variable
from core.reasoners.llm.settings import ModelSettings
from core.reasoners.spending import Usage

# For want of an address, litellm would send their prompts to OpenAI.
_WITHOUT_ADDRESS = ("hosted_vllm", "lm_studio", "litellm_proxy")


@dataclass(frozen=True)
class Route:
    provider: str
    model: str  # the provider's name for it
    has_own_server: bool  # by the base URL, or by the environment
    is_guessed: bool = False  # the name has no provider, so the server is taken to be like OpenAI's

    @property
    def name(self) -> str:
        return f"{self.provider}/{self.model}"

    @property
    def known(self) -> dict[str, Any]:
        """Read from the table: get_model_info() would call out to Ollama and Hugging Face."""
        return next(filter(None, map(litellm.model_cost.get, (self.name, self.model))), {})

    def estimate(self, input_tokens: int, output_tokens: int = 0) -> Usage:
        """For a call that the provider has not counted."""
        cost = input_tokens * (self.known.get("input_cost_per_token") or 0)
        cost += output_tokens * (self.known.get("output_cost_per_token") or 0)
        return Usage(input_tokens, output_tokens, cost or None, estimated=True)


def route_of(settings: ModelSettings) -> Route:
    def route(provider: str, model: str) -> Route:
        has_own_server = bool(settings.api_base or address_variable(provider))
        if provider in _WITHOUT_ADDRESS and not has_own_server:
            raise ModelError(f"The model {settings.model} has no server. Give its base URL.")
        # litellm's `ollama` route only imitates tools and chat.
        return Route("ollama_chat" if provider == "ollama" else provider, model, has_own_server)

    provider, _, model = settings.model.partition("/")
    if provider in litellm.provider_list and model:
        return route(provider, model)
    if settings.api_base:
        return Route("openai", settings.model, has_own_server=True, is_guessed=True)
    with suppress(litellm.exceptions.BadRequestError):
        model, provider, *_ = litellm.get_llm_provider(settings.model)
        return route(provider, model)
    raise ModelError(
        f"The model {settings.model} is unknown. Put its provider first, as in openai/NAME, "
        "or give a base URL."
    )
