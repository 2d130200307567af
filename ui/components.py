"""The building blocks of every page: templates and scripts as components, dialogs, uploads."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, Literal, NoReturn, ParamSpec

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer
from streamlit.runtime.uploaded_file_manager import DeletedFile, UploadedFile

from service.rendering.assets import asset
from service.rendering.templates import render

# Takes the `data-` attributes of what was clicked.
OnPick = Callable[[dict[str, str]], None]
_Params = ParamSpec("_Params")
_Body = Callable[_Params, None]
_LOST_UPLOAD = (
    "The server has lost an uploaded file, after a restart or a long disconnection. "
    "Remove it above, and add it again."
)


def mount(scripts: tuple[str, ...], key: str, data: dict[str, Any], on_pick: OnPick | None) -> None:
    """Runs the scripts as one module. The last defines the component, and reports clicks."""
    # Streamlit keeps a component's value in the session state, under its key. The trailing space
    # prevents a clash with any other name there, and is trimmed from the key's CSS class.
    state_key = f"{key} "

    def picked() -> None:
        # A late second click may come from a component that has left the page.
        if on_pick and (pick := st.session_state.get(state_key, {}).get("pick")):
            on_pick(pick)

    _component(scripts)(key=state_key, data=data, on_pick_change=picked)


def picked_components() -> set[str]:
    """The keys of the components whose clicks this run has brought."""
    states = ((str(key), it) for key, it in st.session_state.items() if str(key).endswith(" "))
    return {key.rstrip() for key, it in states if it.get("pick")}


def panel(template: str, key: str = "", on_pick: OnPick | None = None, **context: object) -> None:
    mount(("clipboard", "panel"), key or template, {"html": render(template, **context)}, on_pick)


def show_error(message: str, key: str = "notice") -> None:
    """In place of `st.error`, which would read the message as Markdown."""
    panel("notice", key, message=message)


def show_empty_page() -> NoReturn:
    with st.container(key="narrow"):
        panel(
            "title", title="Nothing to explore yet", about="Choose a repository and an issue first."
        )
        st.page_link("pages/start.py", label="Start an exploration", icon=":material/play_arrow:")
    st.stop()


def dialog(
    title: str, width: Literal["small", "medium", "large"] = "small"
) -> Callable[[_Body[_Params]], _Body[_Params]]:
    """Like `st.dialog`, but pauses live updates, which would close it and lose what was typed."""

    def decorate(body: _Body[_Params]) -> _Body[_Params]:
        @st.dialog(title, width=width, on_dismiss=mark_dialog_closed)
        @wraps(body)
        def wrapper(*args: _Params.args, **kwargs: _Params.kwargs) -> None:
            st.session_state["has_dialog"] = True
            body(*args, **kwargs)

        return wrapper

    return decorate


def is_dialog_open() -> bool:
    return bool(st.session_state.get("has_dialog"))


def mark_dialog_closed() -> None:
    st.session_state["has_dialog"] = False


def upload(label: str, key: str, megabytes: int | None = None) -> UploadedFile | None:
    file = st.file_uploader(label, key=key, max_upload_size=megabytes)
    _warn_if_lost(key)
    return file


def uploads(label: str, key: str, help: str | None = None) -> list[UploadedFile]:
    files = st.file_uploader(label, key=key, help=help, accept_multiple_files=True)
    _warn_if_lost(key)
    return files


def is_upload_lost(key: str) -> bool:
    """Whether the browser still lists a file that the server has lost.

    Streamlit leaves such a file out of the field's result, and marks it only in the state.
    """
    value = st.session_state.get(key)
    files = value if isinstance(value, list) else [value]
    return any(isinstance(file, DeletedFile) for file in files)


@cache
def _component(scripts: tuple[str, ...]) -> ComponentRenderer:
    source = "\n".join(asset(f"scripts/{script}.js") for script in scripts)
    return st.components.v2.component(scripts[-1], js=source, isolate_styles=False)


def _warn_if_lost(key: str) -> None:
    if is_upload_lost(key):
        show_error(_LOST_UPLOAD, key=f"lost-{key}")
