"""A page's text, with [[links]], as HTML."""

import re
from html import escape


def page_as_html(title: str, text: str) -> str:
    paragraphs = (f"<p>{with_links(escape(part))}</p>" for part in text.split("\n\n"))
    return f"<h1>{escape(title)}</h1>{''.join(paragraphs)}"


def with_links(html: str) -> str:
    return re.sub(r"\[\[(.+?)\]\]", r'<a href="\1">\1</a>', html)
