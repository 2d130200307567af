"""Fetches a commit of a git URL into a bare clone, without its history where possible."""

import errno
import os
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from itertools import accumulate
from pathlib import Path

from core.digests import digest_of
from core.errors import UserError
from core.file_system import try_remove
from core.processes import ProcessGroup
from core.progress import Progress
from core.sources import limits
from core.sources.addresses import Remote
from core.sources.download_folders import create_atomically, lock_folder, remove_folder
from core.sources.git import GitError, run_git, start_git
from core.sources.revisions import commit_of, no_revision_error, parse_revision

LONGEST_SILENCE = 120  # seconds
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_DISK_ERRORS = (errno.ENOSPC, errno.EROFS, errno.EFBIG)
_DEFAULT_BRANCH = "refs/heads/default-of-the-remote"
# These settings keep each fetch in one pack, so an interrupted fetch leaves nothing behind.
_FETCH = ("-c", "fetch.unpackLimit=1", "-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch")
_FLAGS = ("--progress", "--no-tags", "--no-recurse-submodules", "--update-head-ok")
_CREDENTIAL_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" "$LOGIN_USER" "$LOGIN_PASSWORD"; }; f'
)


class Clone:
    def __init__(self, remote: Remote, clones: Path, progress: Progress) -> None:
        name = re.sub(r"[^\w.-]", "-", remote.name)[:60]
        self.folder = clones / f"{name}-{digest_of(remote.url.encode())[:12]}.git"
        self._remote = remote
        self._progress = progress
        self._logs_in = bool(remote.password)

    def fetch(self, rev: str | None) -> str:
        """Returns the commit that `rev` names. A full hash fetched before needs no network."""
        if rev and _COMMIT.fullmatch(rev) and self.folder.is_dir() and commit_of(self.folder, rev):
            return str(commit_of(self.folder, rev))
        with self._locked():
            return self._fetch(rev)

    def tags(self) -> list[str]:
        with self._locked():
            tags = (ref for ref in self._refs() if ref.startswith("refs/tags/") and "^" not in ref)
            return [ref.removeprefix("refs/tags/") for ref in tags]

    def fetch_history(self) -> None:
        if (self.folder / "shallow").exists():
            with self._locked():
                self._fetch_history(self._refs())

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with lock_folder(self.folder, self._progress):
            try:
                self._prepare()
                yield
            except GitError as error:
                for number in _DISK_ERRORS:  # these come from the data folder, not the server
                    if str(error).endswith(os.strerror(number)):
                        raise OSError(number, os.strerror(number)) from None
                raise UserError(self._explain(str(error))) from None

    def _prepare(self) -> None:
        if not self.folder.is_dir():
            self._create("sha1")
        for stale_lock in self.folder.rglob("*.lock"):
            stale_lock.unlink()

    def _create(self, hash_: str) -> None:
        with create_atomically(self.folder) as fresh:
            run_git(fresh, "init", "--bare", "--template=", GIT_DEFAULT_HASH=hash_)
            run_git(fresh, "symbolic-ref", "HEAD", _DEFAULT_BRANCH)

    def _match_hash(self, id_: str) -> None:
        """Git fetches only between repositories with the same hash, whatever its own default is."""
        if len(run_git(self.folder, "hash-object", "--stdin").strip()) != len(id_):
            remove_folder(self.folder)
            self._create("sha1" if len(id_) == 40 else "sha256")

    def _fetch(self, given: str | None) -> str:
        refs = self._refs()
        rev = given or self._rev_of_page(refs) or "HEAD"
        ref = _find_ref(rev, refs) or (rev if _COMMIT.fullmatch(rev) else None)
        if ref:
            wanted = refs.get(ref, ref)
            if not commit_of(self.folder, wanted):
                with suppress(GitError):  # some servers give only whole histories
                    self._run_remote(
                        *_FETCH, *_FLAGS, "--depth=1", then=[f"+{ref}:refs/kept/{wanted}"]
                    )
            if commit := commit_of(self.folder, wanted):
                return commit
        elif not re.fullmatch(r"[0-9a-fA-F]{4,64}|.*[~^@].*", rev):
            raise no_revision_error(self._remote.url, rev)  # fetching the history would not find it
        self._fetch_history(refs)
        if commit := commit_of(self.folder, refs.get(ref or "", rev)):
            return commit
        raise no_revision_error(self._remote.url, rev)

    def _fetch_history(self, refs: dict[str, str]) -> None:
        history = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
        history += [f"+HEAD:{_DEFAULT_BRANCH}"] if "HEAD" in refs else []
        deepen = ["--unshallow"] if (self.folder / "shallow").exists() else []
        self._run_remote(*_FETCH, *_FLAGS, *deepen, then=history)

    def _refs(self) -> dict[str, str]:
        try:
            listed = self._run_remote("ls-remote")
        except GitError:
            # A login without a password is first left to git's helpers, then tried as a token.
            if self._logs_in or not self._remote.user:
                raise
            self._logs_in = True
            listed = self._run_remote("ls-remote")
        rows = (line.partition("\t") for line in listed.decode(errors="replace").splitlines())
        refs = {ref: id_ for id_, _, ref in rows if id_.isalnum()}
        if refs:
            self._match_hash(next(iter(refs.values())))
        return refs

    def _rev_of_page(self, refs: dict[str, str]) -> str | None:
        """A branch may have slashes, so only the refs tell where it ends and the path begins."""
        starts = list(accumulate(self._remote.page.split("/"), "{}/{}".format))
        return parse_revision(next((it for it in starts if _find_ref(it, refs)), starts[0]))

    def _run_remote(self, *command: str, then: list[str] | None = None) -> bytes:
        remote, settings, login = self._remote, [], {}
        if self._logs_in:
            # The login goes only to this host, is on no command line, and no helper can save it.
            site = "/".join(remote.url.split("/")[:3])
            settings = [
                "-c",
                "credential.helper=",
                "-c",
                f"credential.{site}.helper={_CREDENTIAL_HELPER}",
            ]
            login = {"LOGIN_USER": remote.user, "LOGIN_PASSWORD": remote.password}
        arguments = ["--git-dir=.", *settings, *command, "--", remote.url, *(then or [])]
        protocols = "https:http:ssh:git:file"
        before = self._pack_size()

        def report(activity: str, share: float | None) -> None:
            self._progress(activity, share)
            if self._pack_size() - before > limits.LARGEST_FETCH:
                raise UserError(
                    f"{remote.url} sends more than {limits.format_size(limits.LARGEST_FETCH)}, "
                    "which is the limit for a fetch. Clone it yourself, and give the folder."
                )

        try:
            with start_git(self.folder, *arguments, GIT_ALLOW_PROTOCOL=protocols, **login) as git:
                return _watch_git(git, f"Fetching {remote.name}", report)
        finally:
            for unfinished in self.folder.glob("objects/pack/tmp_*"):
                try_remove(unfinished)

    def _pack_size(self) -> int:
        """In bytes, with the pack that is arriving."""
        size = 0
        for pack in self.folder.glob("objects/pack/*"):
            with suppress(FileNotFoundError):  # git renames it when it is whole
                size += pack.stat().st_size
        return size

    def _explain(self, reason: str) -> str:
        url = self._remote.url
        if re.search(
            r"Username|Password|Authentication|Permission denied \(|error: 40[13]", reason
        ):
            return (
                f"{url} does not exist, or needs a login that was not accepted. Check the address, "
                "or give git a credential helper or an SSH key for it."
            )
        return f"{url} could not be fetched ({reason}). Check the address and the network."


def _watch_git(process: ProcessGroup, activity: str, progress: Progress) -> bytes:
    """Returns git's output. Stops git if the work is cancelled or the server falls silent."""
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    process.stdin.close()
    output, errors = bytearray(), bytearray()
    last_output_at = time.monotonic()

    def drain(pipe: int, into: bytearray) -> None:
        nonlocal last_output_at
        while chunk := os.read(pipe, 1 << 16):
            into += chunk
            last_output_at = time.monotonic()

    with ThreadPoolExecutor(2) as threads:
        pipes = ((process.stdout.fileno(), output), (process.stderr.fileno(), errors))
        reading = [threads.submit(drain, *pipe) for pipe in pipes]
        try:
            while wait(reading, timeout=0.1).not_done:
                shares = re.findall(rb"Receiving objects: +(\d+)%", errors[-500:])
                progress(activity, int(shares[-1]) / 100 if shares else None)
                if time.monotonic() - last_output_at > LONGEST_SILENCE:
                    raise GitError(b"the server stopped answering")
        except BaseException:
            process.terminate_all()  # git's helpers hold the pipes too
            raise
    if process.wait():
        raise GitError(bytes(errors))
    progress(activity, None)  # checks the size limit once more, for the last bytes
    return bytes(output)


def _find_ref(rev: str, refs: dict[str, str]) -> str | None:
    names = (rev, f"refs/{rev}", f"refs/tags/{rev}", f"refs/heads/{rev}")
    return next((name for name in names if name in refs and "^" not in name), None)
