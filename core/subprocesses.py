"""Starts workers as plain subprocesses, in the app's own folder.

multiprocessing would import Streamlit's main module again, and would put the working directory,
which may be the repository under study, ahead of the standard library.
"""

import os
import subprocess
import sys
from pathlib import Path


def start_worker(module: str, **variables: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", module],
        cwd=Path(__file__).parents[1],
        env={**os.environ, "PYTHONSAFEPATH": "", **variables},
        stdin=subprocess.PIPE,  # which, unlike arguments, no other user can read a key from
        stdout=subprocess.PIPE,
        start_new_session=True,  # Ctrl+C is the parent's to handle
    )
