"""The `graphlocator` command."""

from pathlib import Path

_HERE = Path(__file__).resolve().parent

# A wheel carries the app inside this package. In a checkout the app lies beside it.
APP_ROOT = _HERE / "_app" if (_HERE / "_app").is_dir() else _HERE.parent
