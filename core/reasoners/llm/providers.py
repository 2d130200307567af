"""What must be known of the providers before litellm is loaded, which takes seconds."""

import os
import re

# The examples in the app, the help and the manual. A test holds them to litellm's table.
EXAMPLES = {
    "anthropic": "anthropic/claude-sonnet-5-5",
    "openai": "openai/gpt-6.2-sol",
    "gemini": "gemini/gemini-3.8-flash",
    "ollama": "ollama/qwen3",
}
EXAMPLE = EXAMPLES["anthropic"]

# Routes to a server of one's own, which take no key of OpenAI's.
SELF_HOSTED = ("ollama", "hosted_vllm", "lm_studio", "llamafile")

_FAMILIES = {"openai": r"(ft:)?(gpt-|chatgpt-|o\d)", "anthropic": "claude-", "vertex_ai": "gemini-"}
_ALIASES = {"ollama_chat": "ollama", "cohere_chat": "cohere", "vertex_ai_beta": "vertex_ai"}
# In litellm's order. The other providers have PROVIDER_API_BASE.
_ADDRESSES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "custom_openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT",),
    "fireworks_ai": ("FIREWORKS_API_BASE",),
    "friendliai": ("FRIENDLI_API_BASE",),
    "huggingface": ("HF_API_BASE", "HUGGINGFACE_API_BASE"),
    "lambda_ai": ("LAMBDA_API_BASE",),
    "meta_llama": ("LLAMA_API_BASE",),
    "mistral": ("MISTRAL_AZURE_API_BASE", "MISTRAL_API_BASE"),
    "vertex_ai": ("VERTEXAI_API_BASE",),
    "watsonx": ("WATSONX_API_BASE", "WATSONX_URL", "WX_URL", "WML_URL"),
}
# What litellm takes where PROVIDER_API_KEY is not set.
OTHER_KEYS = {
    "openai": (),
    "anthropic": ("ANTHROPIC_AUTH_TOKEN",),
    "azure": ("AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"),
    "gemini": ("GOOGLE_API_KEY", "PALM_API_KEY"),
}


def provider_of(model: str) -> str:
    """By its prefix, which may be no provider's, or by its family. Empty if neither tells."""
    prefix, slash, _ = model.partition("/")
    if slash:
        return _ALIASES.get(prefix, prefix)
    return next((name for name, start in _FAMILIES.items() if re.match(start, model)), "")


def address_variable(provider: str) -> str | None:
    """The one that is set, and leads the provider's calls to another server."""
    if os.environ.get("USE_LITELLM_PROXY", "").strip().lower() == "true":
        provider = "litellm_proxy"
    return _first_set(*_ADDRESSES.get(provider, (f"{provider.upper()}_API_BASE",)))


def usual_key_variable(provider: str) -> str:
    return f"{_ALIASES.get(provider, provider).upper()}_API_KEY"


def key_variable(provider: str) -> str | None:
    """The one that is set."""
    return _first_set(usual_key_variable(provider), *OTHER_KEYS.get(provider, ()))


def _first_set(*variables: str) -> str | None:
    return next((name for name in variables if os.environ.get(name, "").strip()), None)
