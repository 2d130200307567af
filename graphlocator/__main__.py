"""The console script."""

import os
import sys

from graphlocator import APP_ROOT
from graphlocator.terminal_escapes import escape_logs


def main() -> None:
    # The repository under study may have a `core` of its own, or be a library that this program
    # uses. So this program comes first on the path, and what PYTHONPATH names comes last, with
    # the working directory, which `python -m` adds.
    named = [os.curdir, *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    last = {os.path.abspath(it) for it in named}
    sys.path.sort(key=lambda it: os.path.abspath(it) in last)
    sys.path.insert(0, str(APP_ROOT))
    escape_logs()
    from graphlocator.cli.main import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
