"""Dialogs that stay open while steps arrive from elsewhere."""

from collections.abc import Callable
from functools import wraps
from typing import Literal, ParamSpec

import streamlit as st

_Arguments = ParamSpec("_Arguments")
_Body = Callable[_Arguments, None]


def dialog(
    title: str, width: Literal["small", "medium", "large"] = "small"
) -> Callable[[_Body[_Arguments]], _Body[_Arguments]]:
    """Redrawing the page would close it and lose what was typed, so the page waits for it."""

    def decorate(body: _Body[_Arguments]) -> _Body[_Arguments]:
        @st.dialog(title, width=width, on_dismiss=forget_dialog)
        @wraps(body)
        def shown(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> None:
            st.session_state["has_dialog"] = True
            body(*arguments, **named)

        return shown

    return decorate


def has_dialog() -> bool:
    return bool(st.session_state.get("has_dialog"))


def forget_dialog() -> None:
    st.session_state["has_dialog"] = False
