"""A model's settings, and what is known of providers without the slow import of litellm."""

import os
import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Self
from urllib.parse import urlsplit

from core.errors import UserError

# The examples in the app, the help and the manual. A test checks that litellm knows them.
EXAMPLE_MODELS = {
    "anthropic": "anthropic/claude-sonnet-5-5",
    "openai": "openai/gpt-6.2-sol",
    "gemini": "gemini/gemini-3.8-flash",
    "ollama": "ollama/qwen3",
}
EXAMPLE_MODEL = EXAMPLE_MODELS["anthropic"]

# Providers that the user hosts, which are never sent OpenAI's key.
SELF_HOSTED = ("ollama", "hosted_vllm", "lm_studio", "llamafile")
# What litellm takes where PROVIDER_API_KEY is not set.
OTHER_KEY_VARIABLES = {
    "openai": (),
    "anthropic": ("ANTHROPIC_AUTH_TOKEN",),
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"),
    "gemini": ("GOOGLE_API_KEY", "PALM_API_KEY"),
}

_FAMILIES = {"openai": r"(ft:)?(gpt-|chatgpt-|o\d)", "anthropic": "claude-", "vertex_ai": "gemini-"}
_ALIASES = {"ollama_chat": "ollama", "cohere_chat": "cohere", "vertex_ai_beta": "vertex_ai"}
# In the order that litellm reads them. The other providers use PROVIDER_API_BASE.
_ADDRESS_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "custom_openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT",),
    "fireworks_ai": ("FIREWORKS_API_BASE",),
    "friendliai": ("FRIENDLI_API_BASE",),
    "huggingface": ("HF_API_BASE", "HUGGINGFACE_API_BASE"),
    "lambda_ai": ("LAMBDA_API_BASE",),
    "meta_llama": ("LLAMA_API_BASE",),
    "mistral": ("MISTRAL_AZURE_API_BASE", "MISTRAL_API_BASE"),
    "vertex_ai": ("VERTEXAI_API_BASE",),
    "watsonx": ("WATSONX_API_BASE", "WATSONX_URL", "WX_URL", "WML_URL"),
}


class ReplyFormat(StrEnum):
    AUTO = "auto"
    TOOLS = "tools"  # tool calls for the SearchAgent, and a schema for the CausalAgent
    SCHEMA = "schema"
    TEXT = "text"


class KeyLending(StrEnum):
    """When the server at a base URL gets a key that was found in the environment."""

    IF_NAMED = "if_named"  # the model's name starts with that key's provider
    ALWAYS = "always"
    NEVER = "never"


@dataclass(frozen=True)
class ModelSettings:
    model: str = ""
    api_base: str = ""
    window: int | None = None  # in tokens; by default what litellm knows of the model
    replies: ReplyFormat = ReplyFormat.AUTO
    timeout: float = 180
    # The model belongs to a classroom's host, so its address and its errors are hidden from users.
    is_hosts: bool = False
    api_key: str = field(default="", repr=False)
    lending: KeyLending = KeyLending.IF_NAMED

    def without_key(self) -> Self:
        """As they may be stored: with no key, and no decision about lending one."""
        return replace(self, api_key="", lending=KeyLending.IF_NAMED)

    def check(self) -> None:
        if not self.model:
            raise UserError(f"No model is chosen. Name one, such as {EXAMPLE_MODEL}.")
        if not self.api_key.isascii() or not self.api_key.isprintable():
            raise UserError("The key has a character that no key has. Paste it again.")
        if self.api_base and not self.host:
            raise UserError(
                "The base URL must look like http://localhost:8080/v1, with no password or query. "
                "A key has a place of its own."
            )

    @property
    def host(self) -> str | None:
        """The base URL's host and port, or None if the URL is malformed."""
        try:
            url = urlsplit(self.api_base)
            is_plain = url.scheme in ("http", "https") and "@" not in url.netloc and not url.query
            return url.netloc if is_plain and url.hostname and url.port != 0 else None
        except ValueError:
            return None

    @property
    def address_variable(self) -> str | None:
        """The environment variable that stands in for the base URL, if one does."""
        provider = _provider_of(self.model)
        return None if self.api_base or self.is_hosts else base_url_variable(provider)

    @property
    def place(self) -> str:
        """The server or the provider that is asked. Empty until there is a model or a base URL."""
        if variable := self.address_variable:
            # Parsed by hand, as it may be malformed and may hold a password.
            authority = os.environ[variable].strip().split("://", 1)[-1].partition("/")[0]
            return authority.rpartition("@")[2].partition("?")[0]
        named = self.host or _provider_of(self.model)
        return named or (self.model and f"the provider of {self.model}")

    @property
    def destination(self) -> str:
        """Where prompts go, as far as that can be said without loading litellm."""
        return "the host's provider" if self.is_hosts else self.place

    @property
    def named_provider(self) -> str | None:
        """The provider that the model's name starts with, if it is known without litellm."""
        provider = _provider_of(self.model) if "/" in self.model else ""
        is_known = provider in (*OTHER_KEY_VARIABLES, *SELF_HOSTED)
        return provider if is_known or key_variable(provider) else None

    @property
    def lendable_key(self) -> str | None:
        """The variable whose key the server at the base URL could be sent."""
        if not self.host or self.api_key or self.is_hosts:
            return None
        return key_variable(self.named_provider or "openai")

    @property
    def is_key_lent(self) -> bool:
        if self.named_provider:
            return self.lending is not KeyLending.NEVER
        return self.lending is KeyLending.ALWAYS


def base_url_variable(provider: str) -> str | None:
    """The environment variable that is set and redirects this provider's calls, if any."""
    if os.environ.get("USE_LITELLM_PROXY", "").strip().lower() == "true":
        provider = "litellm_proxy"
    return _first_set(*_ADDRESS_VARIABLES.get(provider, (f"{provider.upper()}_API_BASE",)))


def usual_key_variable(provider: str) -> str:
    return f"{_ALIASES.get(provider, provider).upper()}_API_KEY"


def key_variable(provider: str) -> str | None:
    """The environment variable that is set and holds this provider's key, if any."""
    return _first_set(usual_key_variable(provider), *OTHER_KEY_VARIABLES.get(provider, ()))


def _provider_of(model: str) -> str:
    """By the name's prefix, which may be no real provider, or by its family. Else empty."""
    prefix, slash, _ = model.partition("/")
    if slash:
        return _ALIASES.get(prefix, prefix)
    return next((name for name, start in _FAMILIES.items() if re.match(start, model)), "")


def _first_set(*variables: str) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)
