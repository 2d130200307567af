"""Shows the HTML templates and the scripts of assets/ as components."""

from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from service.rendering.assets import asset
from service.rendering.templates import render

# Takes the `data-` attributes of what was clicked.
OnPick = Callable[[dict[str, str]], None]


@cache
def _component(scripts: tuple[str, ...]) -> ComponentRenderer:
    source = "\n".join(asset(f"scripts/{script}.js") for script in scripts)
    return st.components.v2.component(scripts[-1], js=source, isolate_styles=False)


def mount(scripts: tuple[str, ...], key: str, data: dict[str, Any], on_pick: OnPick | None) -> None:
    """Runs the scripts as one module. The last holds the component, and reports picks."""
    # Streamlit keeps a component's value in the session's state, under its key. The space sets that
    # apart from every other name there, and is trimmed from the key's CSS class.
    state_key = f"{key} "

    def picked() -> None:
        # A late second click may come from a component that has left the page.
        if on_pick and (pick := st.session_state.get(state_key, {}).get("pick")):
            on_pick(pick)

    _component(scripts)(key=state_key, data=data, on_pick_change=picked)


def panel(template: str, key: str = "", on_pick: OnPick | None = None, **context: object) -> None:
    mount(("panel",), key or template, {"html": render(template, **context)}, on_pick)


def notice(message: str, key: str = "notice") -> None:
    """In place of `st.error`, which would read the message as Markdown."""
    panel("notice", key, message=message)


def nothing_yet() -> NoReturn:
    with st.container(key="narrow"):
        panel(
            "title", title="Nothing to explore yet", about="Choose a repository and an issue first."
        )
        st.page_link("pages/start.py", label="Start an exploration", icon=":material/play_arrow:")
    st.stop()
