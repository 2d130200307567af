"""Fields that take files. A browser goes on listing an upload after the server has lost it."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import DeletedFile, UploadedFile

from ui.panels import notice

_LOST = (
    "The server has lost an uploaded file, after a restart or a long disconnection. "
    "Remove it above, and add it again."
)


def upload(label: str, key: str, megabytes: int | None = None) -> UploadedFile | None:
    file = st.file_uploader(label, key=key, max_upload_size=megabytes)
    _tell_of_loss(key)
    return file


def uploads(label: str, key: str, help: str | None = None) -> list[UploadedFile]:
    files = st.file_uploader(label, key=key, help=help, accept_multiple_files=True)
    _tell_of_loss(key)
    return files


def is_lost(key: str) -> bool:
    """Streamlit leaves a lost file out of the field's result, and marks it only in the state."""
    value = st.session_state.get(key)
    files = value if isinstance(value, list) else [value]
    return any(isinstance(file, DeletedFile) for file in files)


def _tell_of_loss(key: str) -> None:
    if is_lost(key):
        notice(_LOST, key=f"lost-{key}")
