"""Reads a real fix from the commit that made it."""

import os
import re

from core.errors import UserError
from core.exploration.steps import Snapshot
from core.progress import Progress, silent
from core.sources.git import git
from core.sources.naming import remote_in
from core.sources.revisions import checked_revision, commit_of
from service.repositories.opening import Repositories


def patch_of_commit(
    repositories: Repositories, snapshot: Snapshot, commit: str, progress: Progress = silent
) -> str:
    """What a commit changed since its first parent. A commit's web address will do."""
    from core.sources.clones import Clone

    rev = checked_revision(re.sub(r"^\s*https?://.*/commits?/([0-9a-fA-F]+).*", r"\1", commit))
    if rev is None:
        raise UserError("No commit was given. Type its hash, or a branch or tag.")
    remote = remote_in(snapshot.source)
    clone = remote and Clone(remote, repositories.clones, progress)
    folder = clone.folder if clone else repositories.folder_of(snapshot.source)
    # A release or a demo may lie inside some other project's checkout.
    is_local = os.path.isabs(snapshot.source)
    id_ = clone.fetch(rev) if clone else is_local and commit_of(folder, rev)
    if not id_:
        raise UserError(
            f"{snapshot.source} has no commit {rev}. Fetch it, or give the fix as a patch."
        )
    # A shallow clone hides a commit's parents from all but the commit's own text.
    parent = re.match(rb"tree \w+\nparent (\w+)", git(folder, "cat-file", "commit", id_) or b"")
    if parent and clone:
        clone.fetch(parent[1].decode())
    # diff-tree, unlike diff, is not changed by the person's git settings.
    patch = parent and git(folder, "diff-tree", "-p", "-M", "--relative", parent[1].decode(), id_)
    if not patch:
        raise UserError(
            f"Commit {rev} changes nothing here, or its parent is missing. Give the fix as a patch."
        )
    return patch.decode(errors="replace")
