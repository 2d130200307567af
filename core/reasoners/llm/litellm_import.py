"""Imports and configures litellm. That takes seconds, so only a call to a model imports this."""

import logging
import os
import warnings
from contextvars import ContextVar

# Otherwise the import asks GitHub for its tables and reads the working directory's .env.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"

import litellm
from litellm.integrations.custom_logger import CustomLogger
from litellm.llms.chatgpt import authenticator as chatgpt_login
from litellm.llms.github_copilot import authenticator as copilot_login

# litellm prints hints to standard output, and logs providers' errors, which may quote a key.
litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").disabled = True
warnings.filterwarnings("ignore", module="pydantic")  # about litellm's own types

# With no stored login, these print a code and wait minutes for someone to enter it. They raise
# instead where they may not block, and litellm has no setting for that.
chatgpt_login.can_block_current_thread = copilot_login.can_block_current_thread = lambda: False

# litellm's errors do not say whether a request was sent, so a callback notes it. `logger_fn` would
# miss calls to the Responses API.
has_sent = ContextVar("has_sent", default=False)


class _SendDetector(CustomLogger):  # type: ignore[misc]
    def log_pre_api_call(self, *_: object, **__: object) -> None:
        has_sent.set(True)


litellm.input_callback.append(_SendDetector())

__all__ = ["has_sent", "litellm"]
