"""Streamlit reads `.streamlit/` in the working directory, which may be a stranger's repository."""

from contextlib import chdir

from graphlocator import APP_ROOT


def shut_out_working_directory() -> None:
    """Streamlit has no option for this, and leaving the folder would break relative paths."""
    with chdir(APP_ROOT):
        from streamlit import file_util

    def in_our_folder(*filepath: str) -> str:
        return str(APP_ROOT.joinpath(".streamlit", *filepath))

    file_util.get_project_streamlit_file_path = in_our_folder
