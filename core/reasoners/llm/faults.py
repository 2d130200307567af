"""Tells what kind of fault a call met, in a sentence that says what to do."""

import logging
import os
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from core.reasoners.agents.asking import ModelError
from core.reasoners.llm.settings import ModelSettings
from core.words import clipped

# litellm's classes differ between providers, so the status and the words decide too.
_OVERFLOW = re.compile(r"(?i)context.{0,20}(length|window|size)|too (long|many tokens)")
_BAD_KEY = re.compile(
    r"(?i)api.key.{0,12}(not valid|invalid)|(invalid|incorrect|missing).{0,16}key"
)
_NO_MODEL = re.compile(r"(?i)model.{0,100}(not found|does not exist)|(invalid|unknown) model")
_NO_CREDIT = re.compile(
    r"(?i)insufficient.quota|credit balance|exceeded your current quota, please"
)
_NO_FORM = re.compile(r"(?i)\btools?\b|tool.choice|function.call|response.format|schema|grammar")


class PassingError(ModelError):
    """A fault that may be gone in a moment."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class FormRefusedError(ModelError):
    """The server takes neither tools nor a schema."""


def fault_of(error: Exception, settings: ModelSettings) -> ModelError:
    fault = _told(error, settings)
    status = getattr(error, "status_code", None) or 0
    fault.is_refusal = 400 <= status < 500 and status != 408
    if settings.is_hosts:
        logging.getLogger(__name__).warning("%s", fault)
        advice = "Retry later." if isinstance(fault, PassingError) else "Tell the host."
        fault.args = (f"{str(fault).partition('. ')[0]}. {advice}",)
    return fault


def _told(error: Exception, settings: ModelSettings) -> ModelError:
    kind, text = type(error).__name__, _redacted(str(error), settings)
    status = getattr(error, "status_code", None)
    who, model = settings.destination, settings.model
    # litellm puts its own class names before what the provider said.
    said = (
        f"({clipped(re.sub(r'^(litellm[.]|[A-Za-z_]+(Error|Exception)[ :-]+)+', '', text), 200)})"
    )

    if status in (401, 403) or _BAD_KEY.search(text):
        return ModelError(f"The key was refused by {who}. Check the key, then retry. {said}")
    if status == 402 or ((status != 429 or "insufficient" in text) and _NO_CREDIT.search(text)):
        return ModelError(f"The account at {who} has no credit left. Add some, then retry. {said}")
    if status == 429:
        wait = _retry_after(error)
        advice = f"Retry in {wait:.0f} seconds." if wait else "Wait a little, then retry."
        return PassingError(f"The rate limit at {who} was reached. {advice} {said}", wait)
    if kind == "Timeout" or status == 408:
        return PassingError(f"{model} did not answer in time. Retry, or allow it more time.")
    if kind == "ContextWindowExceededError" or _OVERFLOW.search(text):
        return ModelError(
            f"The prompt overflowed the window of {model}. "
            f"Set the window to what the server really allows, then retry. {said}"
        )
    if status == 404 or _NO_MODEL.search(text):
        return ModelError(
            f"The model {model} is unknown to {who}. Check its name and the base URL. {said}"
        )
    if _NO_FORM.search(text) and (status in (400, 422, 501) or "support" in text):
        return FormRefusedError(f"{model} refused the reply format. Choose text replies. {said}")
    if status is None or status >= 500:
        message = f"No answer came from {who}: it is down or cannot be reached. Retry later. {said}"
        return PassingError(message, _retry_after(error))
    return ModelError(f"The request was refused by {who}. Check the model's settings. {said}")


def _redacted(text: str, settings: ModelSettings) -> str:
    """Providers quote a wrong key back, whole or in part."""
    names = re.compile(r"(API_KEY|_TOKEN|SECRET\w*)$")
    keys = [settings.api_key, *(key for name, key in os.environ.items() if names.search(name))]
    for key in sorted((key.strip() for key in keys if len(key) > 3), key=len, reverse=True):
        text = text.replace(key, "[key]")
    return re.sub(r"\S*\*{3,}\S*", "[key]", text)


def _retry_after(error: Exception) -> float | None:
    headers = getattr(error, "litellm_response_headers", None) or {}
    value = next((it for name, it in headers.items() if name.lower() == "retry-after"), "")
    # Gemini says it in the body instead.
    in_body = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(error))
    try:
        if in_body or re.fullmatch(r"\d+(\.\d+)?", value):
            return float(in_body[1] if in_body else value)
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None
