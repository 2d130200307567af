"""The true locations of a person's fix, in the snapshot that an exploration runs on.

Nothing here is stored with the exploration, so no reasoner can come to see it.
"""

import re

from core.cig.steps import Snapshot
from core.errors import UserError
from core.evaluation.truth import Truth, true_locations
from core.progress import Progress, silent
from core.rdfs.checkouts import git
from service.issues import decode_text
from service.workspace import Workspace


def truth_of_patch(
    workspace: Workspace, snapshot: Snapshot, content: bytes, name: str, progress: Progress = silent
) -> Truth:
    patch = decode_text(content, name)
    return true_locations(patch, workspace.repositories.reopen(snapshot, progress))


def truth_of_commit(
    workspace: Workspace, snapshot: Snapshot, commit: str, progress: Progress = silent
) -> Truth:
    patch = patch_of_commit(workspace, snapshot, commit)
    return true_locations(patch, workspace.repositories.reopen(snapshot, progress))


def patch_of_commit(workspace: Workspace, snapshot: Snapshot, commit: str) -> str:
    """What a commit changed since its first parent. A commit's web address will do."""
    folder = workspace.repositories.folder_of(snapshot.source)
    revision = re.sub(r"^https?://.*/commits?/([0-9a-fA-F]+).*", r"\1", commit.strip())
    if not revision:
        raise UserError("No commit was given. Type its hash, or a branch or tag.")
    found = git(folder, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if found is None:
        raise UserError(
            f"{snapshot.source} has no commit {revision}. Fetch it, or give the fix as a patch."
        )
    id_ = found.decode().strip()
    # diff-tree, unlike diff, is not changed by the person's git settings.
    patch = git(folder, "diff-tree", "-p", "-M", "--relative", f"{id_}^", id_)
    if not patch:
        raise UserError(
            f"Commit {revision} changes nothing here, or its parent is missing. "
            "Give the fix as a patch."
        )
    return patch.decode(errors="replace")
