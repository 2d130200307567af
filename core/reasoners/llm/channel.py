"""Sends a prompt through litellm."""

import json
import os
from contextlib import suppress
from time import perf_counter
from typing import Any

from core.cig.transcript import Exchange, Prompt, Usage
from core.progress import Progress
from core.reasoners.agents.asking import Form, ModelError
from core.reasoners.agents.budget import tokens
from core.reasoners.llm.faults import FormRefusedError, fault_of
from core.reasoners.llm.library import litellm
from core.reasoners.llm.retries import with_retries
from core.reasoners.llm.settings import ModelSettings, Replies

UNKNOWN_WINDOW = 8192
# Replies are short, but a reasoning model's thoughts count as output too.
LONGEST_OUTPUT = 16_000


class Llm:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.name = f"llm: {settings.model}"
        self._provider, self._model = _route(settings)
        # Read from the table: get_model_info() would call out to Ollama and Hugging Face.
        names = (f"{self._provider}/{self._model}", self._model)
        self._known: dict[str, Any] = next(filter(None, map(litellm.model_cost.get, names)), {})
        self._window = settings.window or self._known.get("max_input_tokens") or UNKNOWN_WINDOW
        self.longest_reply: int = min(
            self._window // 4, self._known.get("max_output_tokens") or 4096, LONGEST_OUTPUT
        )
        self.room: int = self._window - self.longest_reply
        self._replies = (
            self._best_replies() if settings.replies is Replies.AUTO else settings.replies
        )

    def ask(self, prompt: Prompt, form: Form, progress: Progress) -> Exchange:
        started = perf_counter()
        notes: list[str] = []

        def call() -> Any:
            return self._complete(self._messages(prompt), **self._shape(form))

        activity = f"{prompt.title}: waiting for the model"
        try:
            response = with_retries(call, activity, progress, notes)
        except FormRefusedError:
            if self.settings.replies is not Replies.AUTO or self._replies is Replies.TEXT:
                raise
            notes.append(f"The server refused {self._replies} replies, so text was asked for.")
            self._replies = Replies.TEXT
            response = with_retries(call, activity, progress, notes)
        reply = _reply_in(response)
        if response.choices and response.choices[0].finish_reason == "length":
            notes.append(f"The reply reached the limit of {self.longest_reply:,} tokens.")
        usage = _usage(response, prompt, reply)
        return Exchange(prompt, reply, usage, perf_counter() - started, tuple(notes))

    def greet(self) -> str:
        """One small call, with no code in it and no second try."""
        started = perf_counter()
        self._complete([{"role": "user", "content": "Reply with the word OK."}], max_tokens=256)
        return (
            f"{self.settings.model} answered in {perf_counter() - started:.1f} s. "
            f"Prompts will be fitted to a window of {self._window:,} tokens."
        )

    def _best_replies(self) -> Replies:
        if not self._known or self._provider == "ollama_chat":
            return Replies.SCHEMA  # local servers enforce a schema on any model
        return Replies.TOOLS if self._known.get("supports_function_calling") else Replies.TEXT

    def _messages(self, prompt: Prompt) -> list[dict[str, Any]]:
        content: object = f"{prompt.issue}\n\n{prompt.question}"
        if self._provider == "anthropic":  # the others cache a repeated start unasked
            content = [
                {"type": "text", "text": prompt.issue, "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": prompt.question},
            ]
        return [
            {"role": "system", "content": prompt.instructions},
            {"role": "user", "content": content},
        ]

    def _shape(self, form: Form) -> dict[str, Any]:
        if self._replies is Replies.TOOLS and form.tools:
            return {"tools": form.tools}
        is_hosted = bool(self._known) and self._provider != "ollama_chat"
        lacks_schemas = is_hosted and not self._known.get("supports_response_schema")
        if self._replies is Replies.TEXT or lacks_schemas:
            return {}
        is_local = not is_hosted and (self.settings.api_base or self._provider == "ollama_chat")
        schema = form.strict_schema if is_local else form.schema
        json_schema = {"name": "reply", "schema": schema, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": json_schema}}

    def _complete(self, messages: list[dict[str, Any]], **options: Any) -> Any:
        if self._provider == "ollama_chat":
            options["num_ctx"] = self._window  # Ollama would silently cut a longer prompt
        api_key = self._key()
        try:
            return litellm.completion(
                model=f"{self._provider}/{self._model}",
                messages=messages,
                api_base=self.settings.api_base or None,
                api_key=api_key,
                timeout=self.settings.timeout,
                max_retries=0,  # the OpenAI client would add tries of its own
                drop_params=True,
                **{"max_tokens": self.longest_reply, **options},
            )
        except Exception as error:
            # Not chained, since the original may quote the key.
            raise fault_of(error, self.settings) from None

    def _key(self) -> str | None:
        variable = f"{self._provider.upper()}_API_KEY"
        if key := self.settings.api_key or os.environ.get(variable, "").strip():
            return key
        if self.settings.api_base and self._provider != "ollama_chat":
            return "no-key-needed"  # the clients insist on one, though a local server does not
        environment = litellm.validate_environment(f"{self._provider}/{self._model}")
        if variable in environment["missing_keys"]:
            raise ModelError(
                f"There is no key for {self._provider}. Set {variable}, or enter it in the app."
            )
        return None


def _route(settings: ModelSettings) -> tuple[str, str]:
    """The provider, and its name for the model."""
    provider, _, model = settings.model.partition("/")
    if provider in litellm.provider_list and model:
        # litellm's `ollama` route only imitates tools and chat.
        return "ollama_chat" if provider == "ollama" else provider, model
    if settings.api_base:
        return "openai", settings.model
    with suppress(litellm.exceptions.BadRequestError):
        model, provider, *_ = litellm.get_llm_provider(settings.model)
        return provider, model
    raise ModelError(
        f"The model {settings.model} is unknown. Put its provider first, as in openai/NAME, "
        "or give a base URL."
    )


def _reply_in(response: Any) -> str:
    """Tool calls are written out as a model without tools would, so one reader takes both."""
    if not response.choices:
        return ""
    message = response.choices[0].message
    calls = [
        f'{{"tool": {json.dumps(function.name)}, "arguments": {function.arguments or "{}"}}}'
        for function in (call.function for call in message.tool_calls or ())
    ]
    parts = [message.content, f'{{"calls": [{", ".join(calls)}]}}' if calls else None]
    return "\n".join(filter(None, parts)).encode(errors="replace").decode()


def _usage(response: Any, prompt: Prompt, reply: str) -> Usage:
    counted = getattr(response, "usage", None)
    if not counted or not counted.prompt_tokens:
        return Usage(tokens(prompt.text), tokens(reply), None, estimated=True)
    cost = response._hidden_params.get("response_cost")
    return Usage(counted.prompt_tokens, counted.completion_tokens, cost)
