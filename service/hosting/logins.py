"""Logins that have ended. A tab that is still open holds its cookie, so the server must know."""

from service.workspace import default_home, visitors_folder
from storage.files import write_whole

_MARK = "logged-out"


def log_out(visitor: str) -> None:
    write_whole(visitors_folder(default_home(), visitor) / _MARK, b"")


def has_logged_out(visitor: str) -> bool:
    return (visitors_folder(default_home(), visitor) / _MARK).exists()
