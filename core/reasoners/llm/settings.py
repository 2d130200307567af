"""Which model to ask, and how."""

import os
from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from core.errors import UserError
from core.reasoners.llm import providers


class Replies(StrEnum):
    AUTO = "auto"
    TOOLS = "tools"  # tool calls for the SearchAgent, and a schema for the CausalAgent
    SCHEMA = "schema"
    TEXT = "text"


class Lending(StrEnum):
    """When the server at a base URL gets a key that was found in the environment."""

    IF_NAMED = "if_named"  # the model's name starts with that key's provider
    ALWAYS = "always"
    NEVER = "never"


@dataclass(frozen=True)
class ModelSettings:
    model: str = ""
    api_base: str = ""
    window: int | None = None  # in tokens; by default what litellm knows of the model
    replies: Replies = Replies.AUTO
    timeout: float = 180
    is_hosts: bool = False  # then its address and what it says of a fault are not the user's to see
    api_key: str = field(default="", repr=False)
    lending: Lending = Lending.IF_NAMED

    def check(self) -> None:
        if not self.model:
            raise UserError(f"No model is chosen. Name one, such as {providers.EXAMPLE}.")
        if not self.api_key.isascii() or not self.api_key.isprintable():
            raise UserError("The key has a character that no key has. Paste it again.")
        if self.api_base and not self.host:
            raise UserError(
                "The base URL must look like http://localhost:8080/v1, with no password or query. "
                "A key has a place of its own."
            )

    @property
    def host(self) -> str | None:
        """That of a well-formed base URL."""
        try:
            url = urlsplit(self.api_base)
            is_plain = url.scheme in ("http", "https") and "@" not in url.netloc and not url.query
            return url.netloc if is_plain and url.hostname and url.port != 0 else None
        except ValueError:
            return None

    @property
    def address_variable(self) -> str | None:
        """The environment variable that stands in for the base URL, if one does."""
        provider = providers.provider_of(self.model)
        return None if self.api_base or self.is_hosts else providers.address_variable(provider)

    @property
    def place(self) -> str:
        """The server or the provider that is asked. Empty until there is a model or a base URL."""
        if variable := self.address_variable:
            # By hand, as it may be malformed, and may hold a password.
            authority = os.environ[variable].strip().split("://", 1)[-1].partition("/")[0]
            return authority.rpartition("@")[2].partition("?")[0]
        named = self.host or providers.provider_of(self.model)
        return named or (self.model and f"the provider of {self.model}")

    @property
    def destination(self) -> str:
        """Where prompts go, as far as that can be said without loading litellm."""
        return "the host's provider" if self.is_hosts else self.place

    @property
    def named_provider(self) -> str | None:
        """The one that the name starts with, of those that are known without litellm."""
        provider = providers.provider_of(self.model) if "/" in self.model else ""
        is_known = provider in (*providers.OTHER_KEYS, *providers.SELF_HOSTED)
        return provider if is_known or providers.key_variable(provider) else None

    @property
    def lendable_key(self) -> str | None:
        """The variable whose key the server at the base URL could be sent."""
        if not self.host or self.api_key or self.is_hosts:
            return None
        return providers.key_variable(self.named_provider or "openai")

    @property
    def is_key_lent(self) -> bool:
        if self.named_provider:
            return self.lending is not Lending.NEVER
        return self.lending is Lending.ALWAYS
