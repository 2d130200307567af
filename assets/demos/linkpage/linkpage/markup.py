"""Plain text with [[links]], as HTML."""

import re
from html import escape

from linkpage.store import slug


def to_html(title: str, text: str) -> str:
    paragraphs = (f"<p>{with_links(escape(part))}</p>" for part in text.split("\n\n"))
    return f"<h1>{escape(title)}</h1>{''.join(paragraphs)}"


def with_links(html: str) -> str:
    return re.sub(r"\[\[(.+?)\]\]", lambda link: f'<a href="{slug(link[1])}">{link[1]}</a>', html)
