"""The console script."""

import os
import sys

from graphlocator import APP_ROOT
from graphlocator.terminal_escapes import escape_logs


def main() -> None:
    # The repository under study may have a `core` of its own, or be a library that this program
    # uses. So this program comes first on the path, and what PYTHONPATH names comes last.
    named = {os.path.abspath(it) for it in os.environ.get("PYTHONPATH", "").split(os.pathsep) if it}
    sys.path.sort(key=named.__contains__)
    sys.path.insert(0, str(APP_ROOT))
    escape_logs()
    from graphlocator.cli.main import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
