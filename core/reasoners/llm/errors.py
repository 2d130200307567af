"""Classifies a failed call to a model, and words an error that says what to do about it.

litellm picks its exception, and even its status, by words in the message. So this reads the
server's own response, which is still in the chain of exceptions. The status and the error code
decide, and words count only where those do not.
"""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from core.reasoners.channel import ModelError
from core.reasoners.llm.retries import TransientError
from core.reasoners.llm.routes import Route, advice_on_key, missing_key_error
from core.reasoners.llm.settings import ModelSettings
from core.text import clipped

# A gateway gave up waiting, and the model behind it may have worked on.
_GATEWAY_TIMEOUTS = (408, 504, 524)
# These are matched by class name, as litellm and the OpenAI client may use different HTTP
# libraries.
_CONNECTION_ERRORS = {
    "ConnectError",
    "ConnectTimeout",
    "PoolTimeout",
    "ProxyError",
    "UnsupportedProtocol",
}
_NO_CREDENTIALS = re.compile(r"Missing (credentials|\w+ API key)", re.IGNORECASE)
_INVALID_REQUEST = (400, 422)
_FORMAT_WORDS = r"(\btools?\b|tool.choice|function.call|response.format|schema|grammar)"
_OVERFLOW_WORDS = (
    r"(prompt|input) is too long|maximum context length|input token count.{0,20} exceeds"
    r"|(exceed|longer than|greater than).{0,40}context.(length|window|size|limit)"
)


class FailureStage(Enum):
    KEYLESS = auto()  # litellm found no credentials, and sent nothing
    UNREACHED = auto()
    REJECTED = auto()  # by the server or by litellm, with a status
    TIMED_OUT = auto()
    BROKEN_OFF = auto()
    GARBLED = auto()  # a reply came, with no error status, and litellm cannot read it


@dataclass(frozen=True)
class Failure:
    """What happened to a request, as the server or the connection reported it."""

    stage: FailureStage
    message: str
    status: int = 0
    codes: frozenset[str] = frozenset()  # every error code in the body, in lower case
    retry_after: float | None = None

    @property
    def may_be_billed(self) -> bool:
        return self.stage in (FailureStage.TIMED_OUT, FailureStage.BROKEN_OFF, FailureStage.GARBLED)


class ErrorKind(Enum):
    NO_KEY = auto()
    KEY = auto()
    FORBIDDEN = auto()
    REGION = auto()
    CREDIT = auto()
    RATE = auto()
    DAILY_QUOTA = auto()
    TOO_LARGE = auto()  # for the account or the server, whatever the model's window
    OVERFLOW = auto()
    MODEL = auto()
    FILTERED = auto()
    REPLY_FORMAT = auto()  # the server takes neither tools nor a schema
    LIMIT_NAME = auto()  # it wants max_tokens in place of max_completion_tokens, or the reverse
    TIMEOUT = auto()
    OUTAGE = auto()
    GARBLED = auto()
    REFUSED = auto()


_BY_STAGE = {
    FailureStage.KEYLESS: ErrorKind.NO_KEY,
    FailureStage.UNREACHED: ErrorKind.OUTAGE,
    FailureStage.BROKEN_OFF: ErrorKind.OUTAGE,
    FailureStage.TIMED_OUT: ErrorKind.TIMEOUT,
    FailureStage.GARBLED: ErrorKind.GARBLED,
}

_BY_CODE = {
    "insufficient_quota": ErrorKind.CREDIT,
    "billing_error": ErrorKind.CREDIT,
    "billing_hard_limit_reached": ErrorKind.CREDIT,
    "billing_not_active": ErrorKind.CREDIT,
    "invalid_api_key": ErrorKind.KEY,
    "api_key_invalid": ErrorKind.KEY,
    "unsupported_country_region_territory": ErrorKind.REGION,
    "model_not_found": ErrorKind.MODEL,
    "deploymentnotfound": ErrorKind.MODEL,
    "context_length_exceeded": ErrorKind.OVERFLOW,
    "exceed_context_size_error": ErrorKind.OVERFLOW,
    "string_above_max_length": ErrorKind.REFUSED,  # though the message may name the tools
    "content_filter": ErrorKind.FILTERED,
    "content_policy_violation": ErrorKind.FILTERED,
}

_BY_STATUS = {
    401: ErrorKind.KEY,
    402: ErrorKind.CREDIT,
    403: ErrorKind.FORBIDDEN,
    404: ErrorKind.MODEL,
    413: ErrorKind.TOO_LARGE,
    429: ErrorKind.RATE,
}

_BY_WORDS = (
    (
        _INVALID_REQUEST,
        r"credit balance is too low|your specified.{0,12} API usage limits",
        ErrorKind.CREDIT,
    ),
    ((429,), "insufficient_quota", ErrorKind.CREDIT),  # a proxy puts the code in the message
    ((429,), r"^Request too large", ErrorKind.TOO_LARGE),  # more than a whole minute's allowance
    (_INVALID_REQUEST, r"API key (not valid|expired)|(incorrect|invalid) API key", ErrorKind.KEY),
    ((*_INVALID_REQUEST, 500), _OVERFLOW_WORDS, ErrorKind.OVERFLOW),
    (_INVALID_REQUEST, r"use .max_completion_tokens", ErrorKind.LIMIT_NAME),
    (
        _INVALID_REQUEST,
        r"(unsupported|unrecognized|unknown).{0,30}max_\w*tokens",
        ErrorKind.LIMIT_NAME,
    ),
    (
        _INVALID_REQUEST,
        r"model.{0,100}(not found|not exist)|(invalid|unknown|valid) model",
        ErrorKind.MODEL,
    ),
    ((*_INVALID_REQUEST, 501), _FORMAT_WORDS, ErrorKind.REPLY_FORMAT),
    (
        (404, 500),
        rf"support.*{_FORMAT_WORDS}|{_FORMAT_WORDS}.*(support|--jinja)",
        ErrorKind.REPLY_FORMAT,
    ),
)

_TRANSIENT = (ErrorKind.RATE, ErrorKind.TIMEOUT, ErrorKind.OUTAGE)


def failure_of(error: Exception, *, was_sent: bool) -> Failure:
    causes: list[Any] = list(_exception_chain(error))
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if answered := [it for it in causes if type(it).__name__ == "HTTPStatusError"]:
        return _failure_in_response(answered[-1].response)
    # litellm puts its own class names before what was said, and may put a traceback after.
    message = re.sub(r"^(litellm[.]|[A-Za-z_]+(Error|Exception)[ :-]+)+", "", str(error))
    message = message.partition("\nTraceback")[0]
    if kinds & _CONNECTION_ERRORS:
        return Failure(FailureStage.UNREACHED, message)
    if kinds & {"TimeoutException", "Timeout"}:
        return Failure(FailureStage.TIMED_OUT, message)
    if "TransportError" in kinds:
        return Failure(FailureStage.BROKEN_OFF, message)
    if "GetAccessTokenError" in kinds or _NO_CREDENTIALS.search(message):
        return Failure(FailureStage.KEYLESS, message)
    status = getattr(error, "status_code", None) or 0
    if not was_sent:  # litellm reports many wrong settings as server errors
        return Failure(FailureStage.REJECTED, message, status if status < 500 else 400)
    # Some gateways put the error in a reply with status 200. litellm raises that as a bare
    # Exception.
    for said in (vars(it) for it in causes if type(it) is Exception):
        if {"status_code", "message"} <= said.keys():
            stage = FailureStage.TIMED_OUT if status in _GATEWAY_TIMEOUTS else FailureStage.REJECTED
            codes = frozenset({str(said["status_code"]).lower()})
            return Failure(stage, said["message"], status, codes)
    return Failure(FailureStage.GARBLED, message)


def classify(failure: Failure) -> ErrorKind:
    if failure.stage in _BY_STAGE:
        return _BY_STAGE[failure.stage]
    if coded := next((it for code, it in _BY_CODE.items() if code in failure.codes), None):
        return coded
    if failure.status == 429 and any("perday" in code for code in failure.codes):
        return ErrorKind.DAILY_QUOTA
    for statuses, words, kind in _BY_WORDS:
        if failure.status in statuses and re.search(words, failure.message[:2000], re.IGNORECASE):
            return kind
    return _BY_STATUS.get(
        failure.status, ErrorKind.OUTAGE if failure.status >= 500 else ErrorKind.REFUSED
    )


def error_for(
    failure: Failure, settings: ModelSettings, route: Route, *, had_key: bool
) -> ModelError:
    kind = classify(failure)
    message = _message_for(kind, failure, settings, route, had_key)
    if kind not in (ErrorKind.NO_KEY, ErrorKind.TIMEOUT):
        message += f" ({clipped(_redact_keys(failure.message, settings), 200)})"
    if settings.is_hosts:
        logging.getLogger(__name__).warning("%s", message)
        advice = "Retry later." if kind in _TRANSIENT else "Tell the host."
        message = f"{message.partition('. ')[0]}. {advice}"
        if failure.may_be_billed:  # not retried, as each try is charged to the class's budget
            return ModelError(message)
    return (
        TransientError(message, failure.retry_after) if kind in _TRANSIENT else ModelError(message)
    )


def _exception_chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _failure_in_response(response: Any) -> Failure:
    fields: list[tuple[str, str]] = []
    with suppress(ValueError, RecursionError):
        fields = list(_string_fields(json.loads(response.text)))

    def named(*names: str) -> list[str]:
        return [text for name, text in fields if name in names]

    said = [*named("message"), *named("error", "detail", "msg"), response.text]
    # Gemini says how long to wait in the body.
    waits = [response.headers.get("retry-after"), *(it.rstrip("s") for it in named("retryDelay"))]
    return Failure(
        FailureStage.TIMED_OUT
        if response.status_code in _GATEWAY_TIMEOUTS
        else FailureStage.REJECTED,
        said[0] or f"status {response.status_code}",
        response.status_code,
        frozenset(map(str.lower, named("code", "type", "status", "reason", "quotaId"))),
        _parse_retry_after(next(filter(None, waits), "")),
    )


def _string_fields(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Every string with its key, at any depth, since each provider nests its error differently."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _string_fields(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _string_fields(inner, name)


def _parse_retry_after(wait: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", wait):
        return float(wait)
    try:
        return max((parsedate_to_datetime(wait) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None


def _message_for(
    kind: ErrorKind, failure: Failure, settings: ModelSettings, route: Route, had_key: bool
) -> str:
    who, model, wait = settings.destination, settings.model, failure.retry_after
    if kind in (ErrorKind.KEY, ErrorKind.FORBIDDEN) and not had_key:
        return f"Access was denied by {who}, which got no key. {advice_on_key(settings, route)}"
    if kind is ErrorKind.KEY and route.uses_login and not settings.api_key:
        return (
            f"The login was refused by {who}. Delete it, by default from "
            f"~/.config/litellm/{route.provider}, then retry to see how to log in."
        )
    return {
        ErrorKind.NO_KEY: str(missing_key_error(route)),
        ErrorKind.KEY: f"The key was refused by {who}. Check the key, then retry.",
        ErrorKind.FORBIDDEN: (
            f"Access was denied by {who}. "
            f"Check that the account may use {model}, from this network and region."
        ),
        ErrorKind.REGION: f"Access was denied by {who}, which does not serve this region.",
        ErrorKind.CREDIT: f"The account at {who} has no credit left. Add some, then retry.",
        ErrorKind.RATE: (
            f"The rate limit at {who} was reached. "
            + (f"Retry in {wait:.0f} seconds." if wait else "Wait a little, then retry.")
        ),
        ErrorKind.DAILY_QUOTA: f"Today's quota at {who} is used up. Raise it, or retry tomorrow.",
        ErrorKind.TOO_LARGE: (
            f"The request is larger than {who} allows. Set a smaller window, then retry."
        ),
        ErrorKind.OVERFLOW: (
            f"The prompt overflowed the window of {model}. "
            "Set the window to what the server really allows, then retry."
        ),
        ErrorKind.MODEL: (
            f"The model {model} is unknown to {who}. {_advice_on_name(settings, route)}"
        ),
        ErrorKind.FILTERED: (
            f"The content filter at {who} blocked the call. Reword the issue, or change model."
        ),
        ErrorKind.REPLY_FORMAT: f"{model} refused the reply format. Choose text replies.",
        ErrorKind.TIMEOUT: f"{model} did not answer in time. Retry, or allow it more time.",
        ErrorKind.OUTAGE: (
            f"No answer came from {who}: it is down or cannot be reached. Retry later."
        ),
        ErrorKind.GARBLED: (
            f"What came from {who} is not a model's reply. "
            "Check the base URL, which often ends in /v1, or retry."
        ),
    }.get(kind, f"The request was refused by {who}. Check the model's settings.")


def _advice_on_name(settings: ModelSettings, route: Route) -> str:
    check = "Check its name and the base URL."
    if not route.has_own_server or "/" in route.model or route.model == settings.model:
        return check
    # With openai/ before another provider's name, the server would get OpenAI's key.
    whole = f"{'openai' if route.provider == 'openai' else 'hosted_vllm'}/{settings.model}"
    return f"{check} It was asked for {route.model}; to keep the whole name, write {whole}."


def _redact_keys(text: str, settings: ModelSettings) -> str:
    """Masks keys in the text, since providers quote a wrong key back, whole or in part."""
    names = re.compile(r"(API_KEY|_TOKEN|SECRET\w*)$")
    keys = [settings.api_key, *(key for name, key in os.environ.items() if names.search(name))]
    for key in sorted((key.strip() for key in keys if len(key.strip()) > 3), key=len, reverse=True):
        text = text.replace(key, "[key]")
    return re.sub(r"\S*\*{3,}\S*", "[key]", text[:2000])
