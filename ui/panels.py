"""HTML panels. Their templates escape every value, so a user's text is only ever text."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from core.words import counted, dollars
from service.demos import ASSETS

# Takes the `data-` attributes of what was clicked.
OnPick = Callable[[dict[str, str]], None]

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(ASSETS / "templates"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters |= {"counted": counted, "dollars": dollars, "decimals": "{:.2f}".format}


@cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def render(template: str, **context: object) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(context)


@cache
def _component(scripts: tuple[str, ...]) -> ComponentRenderer:
    source = "\n".join(asset(f"scripts/{script}.js") for script in scripts)
    return st.components.v2.component(scripts[-1], js=source, isolate_styles=False)


def mount(scripts: tuple[str, ...], key: str, data: dict[str, Any], on_pick: OnPick | None) -> None:
    """Runs the scripts as one module. The last holds the component, and reports picks."""

    def picked() -> None:
        if on_pick and (pick := st.session_state[key].get("pick")):
            on_pick(pick)

    _component(scripts)(key=key, data=data, on_pick_change=picked)


def panel(template: str, key: str = "", on_pick: OnPick | None = None, **context: object) -> None:
    mount(("panel",), key or template, {"html": render(template, **context)}, on_pick)


def notice(message: str, key: str = "notice") -> None:
    """In place of `st.error`, which would read the message as Markdown."""
    panel("notice", key, message=message)
