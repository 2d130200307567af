"""Tells what kind of fault a call met, in a sentence that says what to do.

The status and the error code decide. Words count only where providers give neither.
"""

import logging
import os
import re
from enum import Enum, auto

from core.reasoners.agents.asking import ModelError
from core.reasoners.llm.failures import Failure, Stage
from core.reasoners.llm.keys import advice_on_key, no_key
from core.reasoners.llm.retries import PassingError
from core.reasoners.llm.routes import Route
from core.reasoners.llm.settings import ModelSettings
from core.text import clipped


class Fault(Enum):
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
    FORM = auto()  # the server takes neither tools nor a schema
    LIMIT_NAME = auto()  # it takes the other of max_tokens and max_completion_tokens
    TIMEOUT = auto()
    OUTAGE = auto()
    GARBLED = auto()
    REFUSED = auto()


_BY_STAGE = {
    Stage.KEYLESS: Fault.NO_KEY,
    Stage.UNREACHED: Fault.OUTAGE,
    Stage.BROKEN_OFF: Fault.OUTAGE,
    Stage.TIMED_OUT: Fault.TIMEOUT,
    Stage.GARBLED: Fault.GARBLED,
}
_BY_CODE = {
    "insufficient_quota": Fault.CREDIT,
    "billing_error": Fault.CREDIT,
    "billing_hard_limit_reached": Fault.CREDIT,
    "billing_not_active": Fault.CREDIT,
    "invalid_api_key": Fault.KEY,
    "api_key_invalid": Fault.KEY,
    "unsupported_country_region_territory": Fault.REGION,
    "model_not_found": Fault.MODEL,
    "deploymentnotfound": Fault.MODEL,
    "context_length_exceeded": Fault.OVERFLOW,
    "exceed_context_size_error": Fault.OVERFLOW,
    "string_above_max_length": Fault.REFUSED,  # though the message may name the tools
    "content_filter": Fault.FILTERED,
    "content_policy_violation": Fault.FILTERED,
}
_BY_STATUS = {
    401: Fault.KEY,
    402: Fault.CREDIT,
    403: Fault.FORBIDDEN,
    404: Fault.MODEL,
    413: Fault.TOO_LARGE,
    429: Fault.RATE,
}
_INVALID = (400, 422)
_FORM = r"(\btools?\b|tool.choice|function.call|response.format|schema|grammar)"
_OVERFLOW = (
    r"(prompt|input) is too long|maximum context length|input token count.{0,20} exceeds"
    r"|(exceed|longer than|greater than).{0,40}context.(length|window|size|limit)"
)
_BY_WORDS = (
    (_INVALID, r"credit balance is too low|your specified.{0,12} API usage limits", Fault.CREDIT),
    ((429,), "insufficient_quota", Fault.CREDIT),  # as a proxy passes the code on
    ((429,), r"^Request too large", Fault.TOO_LARGE),  # more than a whole minute's allowance
    (_INVALID, r"API key (not valid|expired)|(incorrect|invalid) API key", Fault.KEY),
    ((*_INVALID, 500), _OVERFLOW, Fault.OVERFLOW),
    (_INVALID, r"use .max_completion_tokens", Fault.LIMIT_NAME),
    (_INVALID, r"(unsupported|unrecognized|unknown).{0,30}max_\w*tokens", Fault.LIMIT_NAME),
    (_INVALID, r"model.{0,100}(not found|not exist)|(invalid|unknown|valid) model", Fault.MODEL),
    ((*_INVALID, 501), _FORM, Fault.FORM),
    ((404, 500), rf"support.*{_FORM}|{_FORM}.*(support|--jinja)", Fault.FORM),
)
_PASSING = (Fault.RATE, Fault.TIMEOUT, Fault.OUTAGE)


def fault_in(failure: Failure) -> Fault:
    if failure.stage in _BY_STAGE:
        return _BY_STAGE[failure.stage]
    if coded := next((it for code, it in _BY_CODE.items() if code in failure.codes), None):
        return coded
    if failure.status == 429 and any("perday" in code for code in failure.codes):
        return Fault.DAILY_QUOTA
    for statuses, words, fault in _BY_WORDS:
        if failure.status in statuses and re.search(words, failure.message[:2000], re.IGNORECASE):
            return fault
    return _BY_STATUS.get(failure.status, Fault.OUTAGE if failure.status >= 500 else Fault.REFUSED)


def error_for(
    failure: Failure, settings: ModelSettings, route: Route, *, had_key: bool
) -> ModelError:
    fault = fault_in(failure)
    message = _told(fault, failure, settings, route, had_key)
    if fault not in (Fault.NO_KEY, Fault.TIMEOUT):
        message += f" ({clipped(_redacted(failure.message, settings), 200)})"
    if settings.is_hosts:
        logging.getLogger(__name__).warning("%s", message)
        advice = "Retry later." if fault in _PASSING else "Tell the host."
        message = f"{message.partition('. ')[0]}. {advice}"
        if failure.may_be_billed:  # each try would keep its whole charge from the class's budget
            return ModelError(message)
    return PassingError(message, failure.retry_after) if fault in _PASSING else ModelError(message)


def _told(
    fault: Fault, failure: Failure, settings: ModelSettings, route: Route, had_key: bool
) -> str:
    who, model, wait = settings.destination, settings.model, failure.retry_after
    if fault in (Fault.KEY, Fault.FORBIDDEN) and not had_key:
        return f"Access was denied by {who}, which got no key. {advice_on_key(settings, route)}"
    return {
        Fault.NO_KEY: str(no_key(route)),
        Fault.KEY: f"The key was refused by {who}. Check the key, then retry.",
        Fault.FORBIDDEN: (
            f"Access was denied by {who}. "
            f"Check that the account may use {model}, from this network and region."
        ),
        Fault.REGION: f"Access was denied by {who}, which does not serve this region.",
        Fault.CREDIT: f"The account at {who} has no credit left. Add some, then retry.",
        Fault.RATE: (
            f"The rate limit at {who} was reached. "
            + (f"Retry in {wait:.0f} seconds." if wait else "Wait a little, then retry.")
        ),
        Fault.DAILY_QUOTA: f"Today's quota at {who} is used up. Raise it, or retry tomorrow.",
        Fault.TOO_LARGE: (
            f"The request is larger than {who} allows. Set a smaller window, then retry."
        ),
        Fault.OVERFLOW: (
            f"The prompt overflowed the window of {model}. "
            "Set the window to what the server really allows, then retry."
        ),
        Fault.MODEL: f"The model {model} is unknown to {who}. {_advice_on_name(settings, route)}",
        Fault.FILTERED: (
            f"The content filter at {who} blocked the call. Reword the issue, or change model."
        ),
        Fault.FORM: f"{model} refused the reply format. Choose text replies.",
        Fault.TIMEOUT: f"{model} did not answer in time. Retry, or allow it more time.",
        Fault.OUTAGE: f"No answer came from {who}: it is down or cannot be reached. Retry later.",
        Fault.GARBLED: (
            f"What came from {who} is not a model's reply. "
            "Check the base URL, which often ends in /v1, or retry."
        ),
    }.get(fault, f"The request was refused by {who}. Check the model's settings.")


def _advice_on_name(settings: ModelSettings, route: Route) -> str:
    check = "Check its name and the base URL."
    if not route.has_own_server or "/" in route.model or route.model == settings.model:
        return check
    # With openai/ before another provider's name, the server would get OpenAI's key.
    whole = f"{'openai' if route.provider == 'openai' else 'hosted_vllm'}/{settings.model}"
    return f"{check} It was asked for {route.model}; to keep the whole name, write {whole}."


def _redacted(text: str, settings: ModelSettings) -> str:
    """Providers quote a wrong key back, whole or in part."""
    names = re.compile(r"(API_KEY|_TOKEN|SECRET\w*)$")
    keys = [settings.api_key, *(key for name, key in os.environ.items() if names.search(name))]
    for key in sorted((key.strip() for key in keys if len(key.strip()) > 3), key=len, reverse=True):
        text = text.replace(key, "[key]")
    return re.sub(r"\S*\*{3,}\S*", "[key]", text[:2000])
