"""Starts Streamlit on the app."""

import os
import socket
from typing import Annotated

import typer

from core.errors import UserError
from core.rdfs.sources import check_exists, normalise
from graphlocator import APP_ROOT
from graphlocator.inputs import SOURCE_HELP
from service.demos import bundled_demo

LOOPBACK = "127.0.0.1"


def serve(
    source: Annotated[str | None, typer.Argument(help=SOURCE_HELP, metavar="[SOURCE]")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next one free.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open one.")] = False,
) -> None:
    """Start the app, on this machine only."""
    serve_app(source, port, open_browser=not no_browser)


def serve_app(source: str | None, port: int | None, *, open_browser: bool) -> None:
    if source is not None and not bundled_demo(source):
        source = normalise(source)
        check_exists(source)  # a mistake is better told here than in the browser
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
