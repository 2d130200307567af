"""The two things that a visitor can do."""

from linkpage.cache import PageCache
from linkpage.markup import to_html
from linkpage.store import Store, slug


def serve_page(store: Store, cache: PageCache, title: str) -> str:
    html = cache.lookup(slug(title))
    if html is None:
        html = to_html(title, store.read(title))
        cache.remember(slug(title), html)
    return html


def save_edit(store: Store, cache: PageCache, title: str, text: str) -> None:
    store.write(title, text)
    cache.forget(slug(title))
