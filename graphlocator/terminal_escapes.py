"""A file's name, a report, a recorded value or a model's text must not drive the terminal."""

import re
import sys
from contextlib import suppress
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape(text: str) -> str:
    return _CONTROL.sub(lambda it: f"\\x{ord(it[0]):02x}", text)


def escape_json(text: str) -> str:
    """It decodes to the same values. Encoders leave DEL and the 8-bit codes as they are."""
    return _CONTROL.sub(lambda it: f"\\u{ord(it[0]):04x}", text)


def say(*lines: object) -> None:
    print(*(escape(str(line)) for line in lines), sep="\n", file=sys.stderr, flush=True)


def escape_logs() -> None:
    """Any library's log, and the traceback of a crash, may quote what it was given."""
    import logging  # late, as `trace` needs none of this
    import threading
    from traceback import format_exception

    def told(error: BaseException | None) -> str:
        return escape("".join(format_exception(error)).rstrip())

    def record(*arguments: Any, **named: Any) -> logging.LogRecord:
        made = logging.LogRecord(*arguments, **named)
        with suppress(TypeError, ValueError):  # logging itself tells of a wrong format
            if _CONTROL.search(message := made.getMessage()):
                made.msg, made.args = escape(message), ()
        if made.exc_info:  # formatters take this in place of making their own
            made.exc_text = told(made.exc_info[1])
        return made

    def tell(error: BaseException | None) -> None:
        if not isinstance(error, SystemExit):
            say(told(error))

    logging.setLogRecordFactory(record)
    sys.excepthook = lambda kind, error, traceback: tell(error)
    threading.excepthook = lambda crash: tell(crash.exc_value)
