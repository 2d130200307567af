"""The `llm` channel: sends a prompt to a model through litellm."""

import json
import os
import re
from dataclasses import replace
from time import perf_counter
from typing import Any

from core.reasoners.agents.token_budget import count_tokens
from core.reasoners.channel import ModelError, ReplySchema
from core.reasoners.llm.errors import (
    ErrorKind,
    Failure,
    FailureStage,
    classify,
    error_for,
    failure_of,
)
from core.reasoners.llm.litellm_import import has_sent, litellm
from core.reasoners.llm.retries import RequestAdaptedError, with_retries
from core.reasoners.llm.routes import PLACEHOLDER_KEY, choose_key, is_real_key, route_of
from core.reasoners.llm.settings import ModelSettings, ReplyFormat
from core.reasoners.spending import CallEnding, ModelCall, RecordCall, Usage, ignore_call
from core.reasoners.transcript import Exchange, Prompt, Transcript

UNKNOWN_WINDOW = 8192
# Replies are short, but a reasoning model's thoughts count as output too.
LONGEST_OUTPUT = 16_000
SHORT_OUTPUT = 4096  # a limit that every server accepts
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_FILTERED = Failure(
    FailureStage.REJECTED, "The reply was withheld.", 200, frozenset({"content_filter"})
)
_EMPTY = Failure(FailureStage.GARBLED, "It holds no text.")
_TEST_PROMPT = Prompt("Testing the connection", "Be brief.", "This is a test.", "Reply with OK.")


class LlmChannel:
    """When a server rejects a request's format, this tries another and keeps using it."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.name = f"llm: {settings.model}"
        self._route = route = route_of(settings)
        self._model_info = model_info = route.model_info
        self._is_ollama = route.provider == "ollama_chat"
        window = settings.window or model_info.get("max_input_tokens")
        self._window: int = window or UNKNOWN_WINDOW
        longest = min(model_info.get("max_output_tokens") or LONGEST_OUTPUT, LONGEST_OUTPUT)
        self.room: int = self._window - min(self._window // 4, longest)
        # A guessed window limits the prompt only. The reply stays long, so that a reasoning model's
        # thoughts are not cut off.
        self.longest_reply: int = self._window - self.room if window else longest
        self._format = (
            self._best_format() if settings.replies is ReplyFormat.AUTO else settings.replies
        )
        # Local servers may ignore max_completion_tokens, and would then have no limit.
        is_openai = route.provider == "openai" and (model_info or not route.has_own_server)
        prefers_newer = is_openai or route.provider == "azure"
        self._limit_names: tuple[str, ...] = _LIMIT_NAMES[::-1] if prefers_newer else _LIMIT_NAMES
        self._key = choose_key(settings, route)

    def ask(self, prompt: Prompt, reply_schema: ReplySchema, transcript: Transcript) -> Exchange:
        started = perf_counter()
        notes: list[str] = []
        activity = f"{prompt.title}: waiting for the model"
        exchange = with_retries(
            lambda: self._call(prompt, reply_schema, transcript.record_call),
            activity,
            transcript.progress,
            notes,
        )
        if exchange.is_cut_off:
            notes.append(f"The reply reached the limit of {self.longest_reply:,} tokens.")
        return replace(exchange, seconds=perf_counter() - started, notes=tuple(notes))

    def check_connection(self) -> str:
        """Makes one small call with no code in it. A failure is not retried."""
        started = perf_counter()
        while True:
            try:
                exchange = self._call(_TEST_PROMPT, None, ignore_call)
            except RequestAdaptedError:
                continue
            if not exchange.reply.strip():
                if exchange.is_cut_off:
                    raise ModelError(
                        f"{self.settings.model} was reached, but used up the test's tokens before "
                        "it wrote a reply. Retry, or choose a model that thinks less."
                    )
                raise self._error_for(_EMPTY)
            usage = exchange.usage
            return (
                f"{self.settings.model} answered in {perf_counter() - started:.1f} s "
                f"({usage.words}). Prompts will be fitted to a window of {self._window:,} tokens."
            )

    def shorten_replies(self) -> bool:
        """Lowers the limit on a reply's tokens. Returns False if it is that low already."""
        before = self.longest_reply
        self.longest_reply = min(before, self._window // 4, SHORT_OUTPUT)
        return self.longest_reply < before

    def _call(
        self, prompt: Prompt, reply_schema: ReplySchema | None, record: RecordCall
    ) -> Exchange:
        """Makes one request. It is recorded first, so that it counts even if it is abandoned."""
        options = self._format_options(reply_schema) if reply_schema else {}
        sent = count_tokens(prompt.text) + (count_tokens(json.dumps(options)) if options else 0)
        options[self._limit_names[0]] = min(
            self.longest_reply, LONGEST_OUTPUT if reply_schema else 2048
        )
        if self._is_ollama:  # Ollama silently cuts what exceeds its own default window
            options["num_ctx"] = max(self._window, self.room + self.longest_reply)
        # Litellm ignores this variable in chat calls.
        if self._route.provider == "azure" and self._key is None:
            options["azure_ad_token"] = os.environ.get("AZURE_AD_TOKEN")
        call = ModelCall(self.name, prompt.title, self._route.estimate(sent), CallEnding.UNANSWERED)
        record(call)
        has_sent.set(False)
        try:
            response = litellm.completion(
                model=self._route.name,
                messages=self._messages(prompt),
                api_base=self.settings.api_base or None,
                api_key=self._key,
                timeout=self.settings.timeout,
                max_retries=0,  # the OpenAI client would add tries of its own
                drop_params=True,
                **options,
            )
        except Exception as error:
            failure = failure_of(error, was_sent=has_sent.get())
        else:
            reply = _reply_in(response)
            usage = _reported_usage(response) or self._route.estimate(sent, count_tokens(reply))
            record(replace(call, usage=usage, ending=CallEnding.ANSWERED))
            endings = {choice.finish_reason for choice in response.choices}
            if "content_filter" in endings and not reply:
                raise self._error_for(_FILTERED)
            return Exchange(prompt, reply, usage, is_cut_off="length" in endings)
        # Raising outside the `except` block avoids chaining the original, which may quote the key.
        if failure.may_be_billed:
            record(call)
        else:
            record(replace(call, usage=Usage(), ending=CallEnding.UNBILLED))
            self._adapt_to(failure)
        raise self._error_for(failure)

    def _error_for(self, failure: Failure) -> ModelError:
        had_key = is_real_key(self._key, self._route)
        return error_for(failure, self.settings, self._route, had_key=had_key)

    def _adapt_to(self, failure: Failure) -> None:
        """Switches to an untried request format, if any, and raises RequestAdaptedError."""
        kind, route = classify(failure), self._route
        may_be_keyless = route.has_own_server and not route.uses_login
        if kind is ErrorKind.NO_KEY and self._key is None and may_be_keyless:
            self._key = PLACEHOLDER_KEY
            raise RequestAdaptedError
        if kind is ErrorKind.LIMIT_NAME and len(self._limit_names) > 1:
            refused, other = self._limit_names
            self._limit_names = (other,)
            raise RequestAdaptedError(f"The server refused {refused}, so {other} was sent.")
        blames_limit = re.search(rf"\b{self.longest_reply}\b|max_\w*tokens", failure.message)
        if blames_limit and failure.status in (400, 422) and self.shorten_replies():
            raise RequestAdaptedError(
                f"The server refused long replies, so {self.longest_reply:,} is set."
            )
        may_choose = (
            self.settings.replies is ReplyFormat.AUTO and self._format is not ReplyFormat.TEXT
        )
        if kind is ErrorKind.REPLY_FORMAT and may_choose:
            rejected, self._format = self._format, ReplyFormat.TEXT
            raise RequestAdaptedError(
                f"The server refused {rejected} replies, so text was asked for."
            )

    def _best_format(self) -> ReplyFormat:
        if not self._model_info or self._is_ollama:
            return ReplyFormat.SCHEMA  # local servers enforce a schema on any model
        return (
            ReplyFormat.TOOLS
            if self._model_info.get("supports_function_calling")
            else ReplyFormat.TEXT
        )

    def _messages(self, prompt: Prompt) -> list[dict[str, Any]]:
        content: object = f"{prompt.issue}\n\n{prompt.question}"
        if self._route.provider == "anthropic":  # the others cache a repeated prefix automatically
            content = [
                {"type": "text", "text": prompt.issue, "cache_control": {"type": "ephemeral"}},
                {"type": "text", "text": prompt.question},
            ]
        return [
            {"role": "system", "content": prompt.instructions},
            {"role": "user", "content": content},
        ]

    def _format_options(self, reply_schema: ReplySchema) -> dict[str, Any]:
        if self._format is ReplyFormat.TOOLS and reply_schema.tools:
            return {"tools": reply_schema.tools}
        is_hosted = bool(self._model_info) and not self._is_ollama
        lacks_schemas = is_hosted and not self._model_info.get("supports_response_schema")
        if self._format is ReplyFormat.TEXT or lacks_schemas:
            return {}
        # Azure always has a custom address, but accepts only the schemas that OpenAI does.
        has_own_server = self._route.has_own_server and self._route.provider != "azure"
        is_local = not is_hosted and (has_own_server or self._is_ollama)
        schema = reply_schema.strict_schema if is_local else reply_schema.schema
        json_schema = {"name": "reply", "schema": schema, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": json_schema}}


def _reply_in(response: Any) -> str:
    """The reply as text. Tool calls are written out as JSON, so that one parser reads both."""
    # From OpenAI's Responses API, the text and the calls may come as choices of their own.
    messages = [choice.message for choice in response.choices]
    calls = [
        f'{{"tool": {json.dumps(function.name)}, "arguments": {function.arguments or "{}"}}}'
        for function in (call.function for it in messages for call in it.tool_calls or ())
    ]
    parts = [it.content for it in messages]
    parts.append(f'{{"calls": [{", ".join(calls)}]}}' if calls else None)
    return "\n".join(filter(None, parts)).encode(errors="replace").decode()


def _reported_usage(response: Any) -> Usage | None:
    counted = getattr(response, "usage", None)
    if not counted or not counted.prompt_tokens:
        return None
    cost = response._hidden_params.get("response_cost") or None  # litellm often gives 0 if unknown
    return Usage(counted.prompt_tokens, counted.completion_tokens, cost)
