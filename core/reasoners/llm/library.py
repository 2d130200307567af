"""Imports litellm, which takes seconds, so only `llm` runs import this module."""

import logging
import os
import warnings

# Otherwise the import asks GitHub for its tables and reads the working directory's .env.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
os.environ["LITELLM_MODE"] = "PRODUCTION"

import litellm

# Its hints go to standard output, and its logs repeat providers' errors, which may quote a key.
litellm.suppress_debug_info = True
logging.getLogger("LiteLLM").disabled = True
warnings.filterwarnings("ignore", module="pydantic")  # about litellm's own types

__all__ = ["litellm"]
