"""Escapes control characters, so that file names, reports and values cannot drive the terminal."""

import logging
import re
import sys
import threading
from contextlib import suppress
from traceback import format_exception
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def escape(text: str) -> str:
    return _CONTROL.sub(lambda it: f"\\x{ord(it[0]):02x}", text)


def escape_json(text: str) -> str:
    """JSON encoders leave DEL and 8-bit codes unescaped. The result decodes to the same values."""
    return _CONTROL.sub(lambda it: f"\\u{ord(it[0]):04x}", text)


def say(*lines: object) -> None:
    print(*(escape(str(line)) for line in lines), sep="\n", file=sys.stderr, flush=True)


def escape_logs() -> None:
    """Escapes every log record and crash traceback, since they may quote untrusted text."""

    def format_error(error: BaseException | None) -> str:
        return escape("".join(format_exception(error)).rstrip())

    def make_record(*arguments: Any, **named: Any) -> logging.LogRecord:
        record = logging.LogRecord(*arguments, **named)
        with suppress(TypeError, ValueError):  # logging itself reports a wrong format
            if _CONTROL.search(message := record.getMessage()):
                record.msg, record.args = escape(message), ()
        if record.exc_info:  # formatters use this instead of formatting it again
            record.exc_text = format_error(record.exc_info[1])
        return record

    def print_crash(error: BaseException | None) -> None:
        if not isinstance(error, SystemExit):
            say(format_error(error))

    logging.setLogRecordFactory(make_record)
    sys.excepthook = lambda kind, error, traceback: print_crash(error)
    threading.excepthook = lambda crash: print_crash(crash.exc_value)
