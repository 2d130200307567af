"""Writes a file whole, or not at all."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path


def replace_file(file: Path, content: bytes | Iterable[bytes]) -> None:
    """A kill or a full disk leaves it as it was. Its permissions and any symlink to it are kept."""
    parts = [content] if isinstance(content, bytes) else content
    earlier = file.stat() if file.exists() else None
    if earlier and not stat.S_ISREG(earlier.st_mode):  # such as /dev/stdout, or a pipe
        with file.open("wb") as stream:
            stream.writelines(parts)
        return
    if earlier and not os.access(file, os.W_OK):  # a rename would not ask
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(file))
    target = Path(os.path.realpath(file))
    unfinished = target.with_name(f"{os.urandom(4).hex()}.unfinished")
    try:
        with unfinished.open("xb") as stream:
            if earlier:
                unfinished.chmod(stat.S_IMODE(earlier.st_mode))
            stream.writelines(parts)
            stream.flush()
            os.fsync(stream.fileno())  # a network disk tells only now that it is full
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
