"""Rendered pages, kept in memory for a minute."""

import time

from linkpage.clock import Stamp

LIFETIME = 60
MOST_PAGES = 500


class PageCache:
    def __init__(self) -> None:
        self.entries: dict[str, tuple[Stamp, str]] = {}

    def lookup(self, title: str) -> str | None:
        """The cached page, unless it is stale."""
        entry = self.entries.get(cache_key(title))
        return None if entry is None or has_expired(entry[0]) else entry[1]

    def remember(self, title: str, html: str) -> None:
        if len(self.entries) >= MOST_PAGES:
            self.drop_expired()
        self.entries[cache_key(title)] = (Stamp(time.monotonic()), html)

    def invalidate(self, title: str) -> None:
        self.entries.pop(cache_key(title), None)

    def drop_expired(self) -> None:
        self.entries = {key: it for key, it in self.entries.items() if not has_expired(it[0])}


def cache_key(title: str) -> str:
    return "page:" + "-".join(title.lower().split())


def has_expired(stored: Stamp) -> bool:
    return stored.age() > LIFETIME
