"""Which model to ask, and how."""

from dataclasses import dataclass, field
from enum import StrEnum
from urllib.parse import urlsplit

from core.errors import UserError


class Replies(StrEnum):
    AUTO = "auto"
    TOOLS = "tools"  # tool calls for the SearchAgent, and a schema for the CausalAgent
    SCHEMA = "schema"
    TEXT = "text"


@dataclass(frozen=True)
class ModelSettings:
    model: str = ""
    api_base: str = ""
    window: int | None = None  # in tokens; by default what litellm knows of the model
    replies: Replies = Replies.AUTO
    timeout: float = 180
    is_hosts: bool = False  # then its address and what it says of a fault are not the user's to see
    api_key: str = field(default="", repr=False)

    def check(self) -> None:
        if not self.model:
            raise UserError("No model is chosen. Name one, such as anthropic/claude-sonnet-4-5.")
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
    def destination(self) -> str:
        """Where prompts go, as far as that can be said without loading litellm."""
        if self.is_hosts:
            return "the host's provider"
        provider, slash, _ = self.model.partition("/")
        return self.host or (provider if slash else f"the provider of {self.model}")
