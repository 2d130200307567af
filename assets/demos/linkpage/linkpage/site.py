"""What a visitor can do."""

from html import escape

from linkpage.cache import PageCache
from linkpage.headers import cache_headers, is_stale_in_browser
from linkpage.markup import page_as_html
from linkpage.wiki import Wiki


def serve_page(wiki: Wiki, cache: PageCache, title: str) -> str:
    html = cache.lookup(title)
    if html is None:
        html = page_as_html(title, wiki.read(title))
        cache.remember(title, html)
    return html


def respond(wiki: Wiki, cache: PageCache, title: str, cached_tag: str | None = None):
    html = serve_page(wiki, cache, title)
    status = 200 if is_stale_in_browser(html, cached_tag) else 304
    return status, cache_headers(html), html


def serve_edit_form(wiki: Wiki, title: str) -> str:
    return f'<form method="post"><textarea>{escape(wiki.read(title))}</textarea></form>'


def save_edit(wiki: Wiki, cache: PageCache, title: str, text: str) -> None:
    if not text.strip():
        raise ValueError("a page cannot be saved blank")
    wiki.write(title, text)
    cache.invalidate(title)


def warm_cache(wiki: Wiki, cache: PageCache, titles: list[str]) -> None:
    for title in titles:
        serve_page(wiki, cache, title)
