"""What really happened to a call that failed.

litellm picks its exception, and even its status, by words in the message. So this reads the
server's own response, which is still there in the chain of causes.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

# A gateway gave up waiting, and the model behind it may have worked on.
_GAVE_UP = (408, 504, 524)
# By name, as litellm and the OpenAI client need not share one HTTP library.
_UNREACHED = {"ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError", "UnsupportedProtocol"}
_NO_CREDENTIALS = re.compile(r"Missing (credentials|\w+ API key)", re.IGNORECASE)


class Stage(Enum):
    KEYLESS = auto()  # litellm found no credentials, and sent nothing
    UNREACHED = auto()
    TURNED_AWAY = auto()  # by the server or by litellm, with a status
    TIMED_OUT = auto()
    BROKEN_OFF = auto()
    GARBLED = auto()  # a reply came, with no error status, and litellm cannot read it


@dataclass(frozen=True)
class Failure:
    stage: Stage
    message: str
    status: int = 0
    codes: frozenset[str] = frozenset()  # all that the body gives, in lower case
    retry_after: float | None = None

    @property
    def may_be_billed(self) -> bool:
        return self.stage in (Stage.TIMED_OUT, Stage.BROKEN_OFF, Stage.GARBLED)


def failure_of(error: Exception, *, was_sent: bool) -> Failure:
    causes: list[Any] = list(_causes(error))
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if answered := [it for it in causes if type(it).__name__ == "HTTPStatusError"]:
        return _answered(answered[-1].response)
    # litellm puts its own class names before what was said, and may put a traceback after.
    message = re.sub(r"^(litellm[.]|[A-Za-z_]+(Error|Exception)[ :-]+)+", "", str(error))
    message = message.partition("\nTraceback")[0]
    if kinds & _UNREACHED:
        return Failure(Stage.UNREACHED, message)
    if kinds & {"TimeoutException", "Timeout"}:
        return Failure(Stage.TIMED_OUT, message)
    if "TransportError" in kinds:
        return Failure(Stage.BROKEN_OFF, message)
    if _NO_CREDENTIALS.search(message):
        return Failure(Stage.KEYLESS, message)
    status = getattr(error, "status_code", None) or 0
    if not was_sent:  # litellm calls many a wrong setting a server's error
        return Failure(Stage.TURNED_AWAY, message, status if status < 500 else 400)
    # Some gateways put the error in a reply with status 200, and litellm raises it with no class.
    for said in (vars(it) for it in causes if type(it) is Exception):
        if {"status_code", "message"} <= said.keys():
            stage = Stage.TIMED_OUT if status in _GAVE_UP else Stage.TURNED_AWAY
            codes = frozenset({str(said["status_code"]).lower()})
            return Failure(stage, said["message"], status, codes)
    return Failure(Stage.GARBLED, message)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _answered(response: Any) -> Failure:
    fields: list[tuple[str, str]] = []
    with suppress(ValueError, RecursionError):
        fields = list(_fields(json.loads(response.text)))

    def named(*names: str) -> list[str]:
        return [text for name, text in fields if name in names]

    said = [*named("message"), *named("error", "detail", "msg"), response.text]
    # Gemini says how long to wait in the body.
    waits = [response.headers.get("retry-after"), *(it.rstrip("s") for it in named("retryDelay"))]
    return Failure(
        Stage.TIMED_OUT if response.status_code in _GAVE_UP else Stage.TURNED_AWAY,
        said[0] or f"status {response.status_code}",
        response.status_code,
        frozenset(map(str.lower, named("code", "type", "status", "reason", "quotaId"))),
        _seconds(next(filter(None, waits), "")),
    )


def _fields(value: object, name: str = "") -> Iterator[tuple[str, str]]:
    """Every text with its name, however deep: each provider nests its error in its own way."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, name)


def _seconds(wait: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", wait):
        return float(wait)
    try:
        return max((parsedate_to_datetime(wait) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None
