"""Sends a prompt through litellm."""

import json
import os
import re
from dataclasses import replace
from time import perf_counter
from typing import Any

from core.reasoners.agents.asking import Form, ModelError
from core.reasoners.agents.budget import tokens
from core.reasoners.llm.failures import Failure, Stage, failure_of
from core.reasoners.llm.faults import Fault, error_for, fault_in
from core.reasoners.llm.keys import PLACEHOLDER, first_key, is_real
from core.reasoners.llm.library import has_sent, litellm
from core.reasoners.llm.retries import AdaptedError, with_retries
from core.reasoners.llm.routes import route_of
from core.reasoners.llm.settings import ModelSettings, Replies
from core.reasoners.spending import Ending, EnterCall, ModelCall, Usage, unentered
from core.reasoners.transcript import Exchange, Prompt, Transcript

UNKNOWN_WINDOW = 8192
# Replies are short, but a reasoning model's thoughts count as output too.
LONGEST_OUTPUT = 16_000
SHORT_OUTPUT = 4096  # which any server takes
_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_FILTERED = Failure(
    Stage.TURNED_AWAY, "The reply was withheld.", 200, frozenset({"content_filter"})
)
_GREETING = Prompt("Testing the connection", "Be brief.", "This is a test.", "Reply with OK.")


class Llm:
    """It learns from a refusal how this server wants to be asked, and keeps to that."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.name = f"llm: {settings.model}"
        self._route = route = route_of(settings)
        self._known = known = route.known
        self._is_ollama = route.provider == "ollama_chat"
        window = settings.window or known.get("max_input_tokens")
        self._window: int = window or UNKNOWN_WINDOW
        longest = min(known.get("max_output_tokens") or LONGEST_OUTPUT, LONGEST_OUTPUT)
        self.room: int = self._window - min(self._window // 4, longest)
        # A window that is only a guess keeps prompts small, but must not cut thoughts short.
        self.longest_reply: int = self._window - self.room if window else longest
        self._replies = (
            self._best_replies() if settings.replies is Replies.AUTO else settings.replies
        )
        # Local servers may ignore the newer name, and would then have no limit.
        is_openais = route.provider == "openai" and (known or not route.has_own_server)
        self._limit_names = _LIMIT_NAMES[:: -1 if is_openais or route.provider == "azure" else 1]
        self._key = first_key(settings, route)

    def ask(self, prompt: Prompt, form: Form, transcript: Transcript) -> Exchange:
        started = perf_counter()
        notes: list[str] = []
        activity = f"{prompt.title}: waiting for the model"
        exchange = with_retries(
            lambda: self._call(prompt, form, transcript.enter_call),
            activity,
            transcript.progress,
            notes,
        )
        if exchange.is_cut_off:
            notes.append(f"The reply reached the limit of {self.longest_reply:,} tokens.")
        return replace(exchange, seconds=perf_counter() - started, notes=tuple(notes))

    def greet(self) -> str:
        """One small call, with no code in it and no second try after a fault."""
        started = perf_counter()
        while True:
            try:
                usage = self._call(_GREETING, None, unentered).usage
            except AdaptedError:
                continue
            return (
                f"{self.settings.model} answered in {perf_counter() - started:.1f} s "
                f"({usage.words}). Prompts will be fitted to a window of {self._window:,} tokens."
            )

    def shorten_replies(self) -> bool:
        """False if they are short already."""
        before = self.longest_reply
        self.longest_reply = min(before, self._window // 4, SHORT_OUTPUT)
        return self.longest_reply < before

    def _call(self, prompt: Prompt, form: Form | None, enter: EnterCall) -> Exchange:
        """One request. It is entered first, so that it counts even if nobody waits for its end."""
        options = self._shape(form) if form else {}
        sent = tokens(prompt.text) + (tokens(json.dumps(options)) if options else 0)
        options[self._limit_names[0]] = min(self.longest_reply, LONGEST_OUTPUT if form else 2048)
        if self._is_ollama:  # which would silently cut what is longer
            options["num_ctx"] = max(self._window, self.room + self.longest_reply)
        if self._route.provider == "azure" and self._key is None:  # for chat, litellm overlooks it
            options["azure_ad_token"] = os.environ.get("AZURE_AD_TOKEN")
        call = ModelCall(self.name, prompt.title, self._route.estimate(sent), Ending.UNANSWERED)
        enter(call)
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
            usage = _counted(response) or self._route.estimate(sent, tokens(reply))
            enter(replace(call, usage=usage, ending=Ending.ANSWERED))
            endings = {choice.finish_reason for choice in response.choices}
            if "content_filter" in endings and not reply:
                raise self._error_for(_FILTERED)
            return Exchange(prompt, reply, usage, is_cut_off="length" in endings)
        # Out here the original, which may quote the key, is not chained.
        if failure.may_be_billed:
            enter(call)
        else:
            enter(replace(call, usage=Usage(), ending=Ending.UNBILLED))
            self._adapt_to(failure)
        raise self._error_for(failure)

    def _error_for(self, failure: Failure) -> ModelError:
        had_key = is_real(self._key, self._route)
        return error_for(failure, self.settings, self._route, had_key=had_key)

    def _adapt_to(self, failure: Failure) -> None:
        """Raises AdaptedError if there is another way to ask. Each way is tried once."""
        fault, route = fault_in(failure), self._route
        if fault is Fault.NO_KEY and self._key is None and route.has_own_server:
            self._key = PLACEHOLDER
            raise AdaptedError
        if fault is Fault.LIMIT_NAME and len(self._limit_names) > 1:
            refused, other = self._limit_names
            self._limit_names = (other,)
            raise AdaptedError(f"The server refused {refused}, so {other} was sent.")
        blames_limit = re.search(rf"\b{self.longest_reply}\b|max_\w*tokens", failure.message)
        if blames_limit and failure.status in (400, 422) and self.shorten_replies():
            raise AdaptedError(
                f"The server refused long replies, so {self.longest_reply:,} is set."
            )
        may_choose = self.settings.replies is Replies.AUTO and self._replies is not Replies.TEXT
        if fault is Fault.FORM and may_choose:
            form, self._replies = self._replies, Replies.TEXT
            raise AdaptedError(f"The server refused {form} replies, so text was asked for.")

    def _best_replies(self) -> Replies:
        if not self._known or self._is_ollama:
            return Replies.SCHEMA  # local servers enforce a schema on any model
        return Replies.TOOLS if self._known.get("supports_function_calling") else Replies.TEXT

    def _messages(self, prompt: Prompt) -> list[dict[str, Any]]:
        content: object = f"{prompt.issue}\n\n{prompt.question}"
        if self._route.provider == "anthropic":  # the others cache a repeated start unasked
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
        is_hosted = bool(self._known) and not self._is_ollama
        lacks_schemas = is_hosted and not self._known.get("supports_response_schema")
        if self._replies is Replies.TEXT or lacks_schemas:
            return {}
        # Azure is always at an address of one's own, but takes only what OpenAI does.
        has_own_server = self._route.has_own_server and self._route.provider != "azure"
        is_local = not is_hosted and (has_own_server or self._is_ollama)
        schema = form.strict_schema if is_local else form.schema
        json_schema = {"name": "reply", "schema": schema, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": json_schema}}


def _reply_in(response: Any) -> str:
    """Tool calls are written out as a model without tools would, so one reader takes both."""
    # From OpenAI's Responses API, the text and the calls may come as choices of their own.
    messages = [choice.message for choice in response.choices]
    calls = [
        f'{{"tool": {json.dumps(function.name)}, "arguments": {function.arguments or "{}"}}}'
        for function in (call.function for it in messages for call in it.tool_calls or ())
    ]
    parts = [it.content for it in messages]
    parts.append(f'{{"calls": [{", ".join(calls)}]}}' if calls else None)
    return "\n".join(filter(None, parts)).encode(errors="replace").decode()


def _counted(response: Any) -> Usage | None:
    counted = getattr(response, "usage", None)
    if not counted or not counted.prompt_tokens:
        return None
    cost = response._hidden_params.get("response_cost") or None  # litellm gives 0 for many unknown
    return Usage(counted.prompt_tokens, counted.completion_tokens, cost)
