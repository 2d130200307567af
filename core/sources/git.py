"""Runs git, so that it never prompts and runs none of a repository's own programs."""

import os
import re
import subprocess
from pathlib import Path

from core.errors import UserError
from core.processes import ProcessGroup, resolve_command

# These override the settings by which a repository could make git run its code.
_SAFE_SETTINGS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
# Inside a git hook these are set, and would point git at the hook's repository.
_INHERITED = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
)
_ENVIRONMENT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    # A partial clone would fetch what it lacks, through a program that its own settings name.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "LC_ALL": "C",
}


class GitError(Exception):
    """Its message is git's own reason."""

    def __init__(self, stderr: bytes) -> None:
        lines = [line for line in stderr.decode(errors="replace").splitlines() if line.strip()]
        reasons = (
            line for line in lines if re.match(r"(fatal|error|ssh): |.*(denied|failed)", line)
        )
        reason = next(reasons, lines[-1] if lines else "git gave no reason")
        super().__init__(re.sub(r"^(fatal|error): ", "", reason).strip(" .:"))


def is_bare(folder: Path | str) -> bool:
    """It has git's own files and no working tree, so it can only be read at a revision."""
    return all(os.path.exists(Path(folder, name)) for name in ("HEAD", "objects", "refs"))


def start_git(folder: Path | str, *arguments: str, **variables: str) -> ProcessGroup:
    inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # safe.bareRepository guards against bare repositories found by accident, but the user named
    # this one. Unlike --git-dir, overriding the setting still checks the folder's owner.
    named = ("-c", "safe.bareRepository=all") if is_bare(folder) else ()
    try:
        command = ["git", "-C", str(folder), *_SAFE_SETTINGS, *named, *arguments]
        return ProcessGroup(  # with no terminal, ssh cannot prompt either
            resolve_command(command, inherited, Path()),
            env=inherited | _ENVIRONMENT | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except FileNotFoundError:
        raise UserError("URLs and revisions need git. Install it, or give a folder.") from None


def run_git(folder: Path | str, *arguments: str, stdin: bytes = b"", **variables: str) -> bytes:
    """Returns the output of a local command. It cannot reach another repository."""
    with start_git(folder, *arguments, **variables) as process:
        output, stderr = process.communicate(stdin)
    if process.returncode:
        raise GitError(stderr)
    return output


def try_git(folder: Path | str, *arguments: str) -> bytes | None:
    """Returns a command's output, or None if it fails or git is not installed."""
    try:
        return run_git(folder, *arguments)
    except (GitError, UserError, OSError, ValueError):
        return None
