"""Renders assets/templates. Every value is escaped, so a user's text is only ever text."""

import re

import jinja2
from markupsafe import Markup, escape

from core.cig.authors import EXPERIMENT, OFFLINE
from core.cig.graph import Cig, Verdict
from core.cig.ranking import Location
from core.exploration.steps import Change, Marker
from core.text import counted, dollars, listed, score_in_words
from service.rendering.assets import ASSETS


def _format_score(location: Location, cig: Cig) -> str:
    if cig.verdicts.get(location.vertex.id) is Verdict.CONFIRMED:
        return "confirmed"
    return score_in_words(location.score)


def _mark_names(text: str, author: str = OFFLINE) -> Markup:
    """The offline reasoner and an experiment put code in backticks. Other text stays as it is."""
    if author not in (OFFLINE, EXPERIMENT):
        return escape(text)
    return Markup(re.sub(r"`([^`]+)`", r'<span class="gl-name">\1</span>', str(escape(text))))


def _mark_summary(text: str, of: Change | Marker) -> Markup:
    """The steps that `debug` adds are in the person's name, but in the product's own words."""
    return _mark_names(text, EXPERIMENT if of.kind.is_background else of.author)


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
    "as_summary_of": _mark_summary,
    "summary": lambda of: _mark_summary(of.summary, of),
    "with_names": _mark_names,
    "score": _format_score,
}


def render(template: str, **context: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(context)
