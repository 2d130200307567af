"""The worktrees of a git repository: its checkouts, which share one history."""

import os
from pathlib import Path

from core.sources.git import try_git


def are_of_one_repository(one: Path, other: Path) -> bool:
    shared = _path_from_git(one, "--git-common-dir")
    return shared is not None and shared == _path_from_git(other, "--git-common-dir")


def in_each_worktree(folder: Path) -> dict[Path, Path]:
    """By the top of each worktree of the folder's repository, where that folder is in it."""
    own = _path_from_git(folder, "--show-toplevel")
    if own and not folder.is_relative_to(own):  # core.worktree names another place
        return {}
    within = folder.relative_to(own or folder)
    lines = os.fsdecode(try_git(folder, "worktree", "list", "--porcelain") or b"").split("\n")
    tops = (
        Path(line.removeprefix("worktree ")).resolve()
        for line in lines
        if line.startswith("worktree ")
    )
    # Git also lists a bare repository, which has no files, and a worktree that was deleted.
    return {top: top / within for top in tops if (top / ".git").exists()}


def _path_from_git(folder: Path, option: str) -> Path | None:
    said = try_git(folder, "rev-parse", option)
    return (folder / os.fsdecode(said).removesuffix("\n")).resolve() if said else None
