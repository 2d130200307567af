"""Starts Streamlit on the app."""

import os
import socket
from pathlib import Path

from core.errors import UserError
from core.rdfs.sources import PYPI, folder_for, normalise
from graphlocator import APP_ROOT
from service.demos import bundled_demo

LOOPBACK = "127.0.0.1"


def serve_app(source: str | None, port: int | None, *, open_browser: bool) -> None:
    if source is not None and not bundled_demo(source):
        source = normalise(source)
        if not source.startswith(PYPI):
            folder_for(source, Path())  # a mistake is better told here than in the browser
    os.environ["GRAPHLOCATOR_SOURCE"] = source or ""
    options = {"server.address": LOOPBACK, "server.headless": not open_browser}
    if port is not None:
        _check_free(port)
        options["server.port"] = port

    from streamlit.web import cli

    flags = [f"--{name}={value}" for name, value in options.items()]
    cli.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="streamlit")


def _check_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UserError(f"Port {port} cannot be used ({reason}). Choose another --port.") from error
