"""The console script."""

import sys

from graphlocator import APP_ROOT
from graphlocator.terminal_escapes import escape_logs


def main() -> None:
    # First on the path, because the repository under study may have a `core` of its own.
    sys.path.insert(0, str(APP_ROOT))
    if sys.argv[1:2] == ["trace"]:
        from graphlocator.trace.launch import record_if_plain

        record_if_plain(sys.argv[2:])
    escape_logs()
    if sys.argv[1:2] == ["mcp"]:
        from graphlocator.mcp.starting import serve_if_plain

        serve_if_plain(sys.argv[2:])
    from graphlocator.cli.main import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
