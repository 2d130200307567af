"""Tells browsers how long they may cache a page."""

from hashlib import sha256

from linkpage.cache import LIFETIME


def cache_headers(html: str) -> dict[str, str]:
    return {"Cache-Control": f"max-age={LIFETIME}", "ETag": page_tag(html)}


def page_tag(html: str) -> str:
    return sha256(html.encode()).hexdigest()[:16]


def is_stale_in_browser(html: str, cached_tag: str | None) -> bool:
    return cached_tag != page_tag(html)
