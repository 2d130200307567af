"""Rendered pages, kept in memory for a minute."""

import time

LIFETIME = 60


class PageCache:
    def __init__(self) -> None:
        self.entries: dict[str, tuple[float, str]] = {}

    def lookup(self, key: str) -> str | None:
        """The cached page, unless it is stale."""
        if key not in self.entries:
            return None
        stored_at, html = self.entries[key]
        if has_expired(stored_at):
            self.forget(key)
            return None
        return html

    def remember(self, key: str, html: str) -> None:
        self.entries[key] = (time.monotonic(), html)

    def forget(self, key: str) -> None:
        self.entries.pop(key, None)


def has_expired(stored_at: float) -> bool:
    return time.monotonic() - stored_at > LIFETIME
