"""Streamlit reads `.streamlit/` in the working directory, which may be a stranger's repository."""

import os
import re
import tomllib
from contextlib import chdir, suppress
from pathlib import Path

from core.errors import UserError
from core.words import clipped, listed
from graphlocator import APP_ROOT
from graphlocator.output import warn
from service.inputs.texts import decode_text

_KEY = re.compile(
    r"[A-Z0-9_]+_API_(KEY|TOKEN)|ANTHROPIC_AUTH_TOKEN|(HF|GH|GITHUB)_TOKEN"
    r"|AZURE_(OPENAI_)?AD_TOKEN"
    r"|AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)"
)
_UNREADABLE = (OSError, UserError, ValueError, RecursionError)
# The first words of names that stand for one account.
_SAME_PROVIDER = {
    "GOOGLE": "GEMINI",
    "PALM": "GEMINI",
    "GH": "GITHUB",
    "HF": "HUGGINGFACE",
    "TOGETHERAI": "TOGETHER",
}


def shut_out_working_directory() -> None:
    """Streamlit has no option for this, and leaving the folder would break relative paths."""
    with chdir(APP_ROOT):
        from streamlit import file_util

    def in_our_folder(*filepath: str) -> str:
        return str(APP_ROOT.joinpath(".streamlit", *filepath))

    file_util.get_project_streamlit_file_path = in_our_folder


def take_keys(folder: Path) -> None:
    """Never in place of the person's own, or their prompts would land in another's account."""
    file = folder / ".streamlit" / "secrets.toml"
    if folder in (Path.home().resolve(), APP_ROOT) or not os.path.isfile(file):
        return  # Streamlit reads those two whole
    try:
        texts = _secrets_in(file)
    except _UNREADABLE as error:
        warn(f"No key was taken from {file}, which cannot be read ({error}).")
        return
    own = _own_providers()
    keys = {
        name: text
        for name, text in texts.items()
        if _KEY.fullmatch(name) and text.isprintable() and _provider_of(name) not in own
    }
    os.environ.update(keys)
    if keys:
        warn(f"Using {listed([*keys])} from {file}.")
    if ignored := [name for name in texts if name not in keys]:
        warn(
            f"Ignoring {clipped(listed(ignored), 200)} in {file}. The working directory may only "
            "add keys, for providers that you have none for. Put the rest in the environment, "
            "or in ~/.streamlit."
        )


def _secrets_in(file: Path) -> dict[str, str]:
    entries = tomllib.loads(decode_text(file.read_bytes(), str(file)))
    return {name: it.strip() for name, it in entries.items() if isinstance(it, str)}


def _own_providers() -> set[str]:
    """Those that the person has credentials for, under whichever name."""
    names = [name for name, text in os.environ.items() if text.strip()]
    with suppress(*_UNREADABLE):
        names += _secrets_in(Path.home() / ".streamlit" / "secrets.toml")
    has_profile = "AWS_PROFILE" in names or os.path.isdir(Path.home() / ".aws")
    return {*map(_provider_of, filter(_KEY.fullmatch, names)), *["AWS"] * has_profile}


def _provider_of(name: str) -> str:
    first = name.partition("_")[0]
    return _SAME_PROVIDER.get(first, first)
