"""The console script."""

import sys

from graphlocator import APP_ROOT
from graphlocator.terminal_escapes import escape_logs


def main() -> None:
    # First on the path, because the repository under study may have a `core` of its own.
    sys.path.insert(0, str(APP_ROOT))
    escape_logs()
    from graphlocator.cli.main import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
