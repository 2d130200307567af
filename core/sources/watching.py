"""Follows a git command that talks to a server, which may be slow, silent or endless."""

import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from core.progress import Progress
from core.sources.git import GitError

LONGEST_SILENCE = 120  # seconds


def watch(process: subprocess.Popen[bytes], activity: str, progress: Progress) -> bytes:
    """Its output. It is stopped if the work is cancelled, or if the server falls silent."""
    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    process.stdin.close()
    output, said = bytearray(), bytearray()
    heard_at = time.monotonic()

    def drain(pipe: int, into: bytearray) -> None:
        nonlocal heard_at
        while chunk := os.read(pipe, 1 << 16):
            into += chunk
            heard_at = time.monotonic()

    with ThreadPoolExecutor(2) as threads:
        pipes = ((process.stdout.fileno(), output), (process.stderr.fileno(), said))
        reading = [threads.submit(drain, *pipe) for pipe in pipes]
        try:
            while wait(reading, timeout=0.1).not_done:
                shares = re.findall(rb"Receiving objects: +(\d+)%", said[-500:])
                progress(activity, int(shares[-1]) / 100 if shares else None)
                if time.monotonic() - heard_at > LONGEST_SILENCE:
                    raise GitError(b"the server stopped answering")
        except BaseException:
            with suppress(ProcessLookupError):  # the group holds git's helpers too
                os.killpg(process.pid, signal.SIGTERM) if os.name == "posix" else process.kill()
            raise
    if process.wait():
        raise GitError(bytes(said))
    progress(activity, None)  # which may still refuse what came between two looks
    return bytes(output)
