"""The files in assets/. Templates escape every value, so a user's text is only ever text."""

from functools import cache
from pathlib import Path

import jinja2

from core.words import counted, dollars, listed

ASSETS = Path(__file__).parents[1] / "assets"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ASSETS / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters |= {
    "counted": counted,
    "decimals": "{:.2f}".format,
    "dollars": dollars,
    "listed": listed,
}


@cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def render(template: str, **context: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(context)
