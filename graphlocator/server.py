"""Starts Streamlit on the app."""

import os
import socket
from pathlib import Path
from typing import Annotated

import typer

from core.errors import UserError
from core.rdfs.sources.naming import check_exists, normalise
from graphlocator import APP_ROOT
from graphlocator.inputs import SOURCE_HELP
from graphlocator.output import progress_bar
from service.demos import bundled_demo

LOOPBACK = "127.0.0.1"
# Any name may lead here, since a page that borrows one does not get the visitor's cookie.
_HOSTED = {
    "server.allowedHosts": "*",
    "server.headless": True,
    "server.maxUploadSize": 10,
    "client.showErrorDetails": "none",
}


def serve(
    source: Annotated[str | None, typer.Argument(help=SOURCE_HELP, metavar="[SOURCE]")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next one free.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open one.")] = False,
    classroom: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Host many visitors, as this file says.")
    ] = None,
    address: Annotated[str, typer.Option(help="Where to listen, with --classroom.")] = LOOPBACK,
) -> None:
    """Start the app, on this machine only unless it hosts a classroom."""
    if source is not None and not bundled_demo(source):
        source = normalise(source)
        check_exists(source)  # a mistake is better told here than in the browser
    os.environ["GRAPHLOCATOR_SOURCE"] = source or ""
    options = {"server.address": address, "server.headless": no_browser}
    if classroom is None and address != LOOPBACK:
        raise UserError(
            "Serving on another address is hosted mode, which needs a login. Add --classroom FILE."
        )
    if port is not None:
        _check_free(address, port)
        options["server.port"] = port
    if classroom is not None:
        _open_classroom(classroom.expanduser().absolute())
        options |= _HOSTED

    from streamlit.web import cli

    flags = [f"--{name}={value}" for name, value in options.items()]
    cli.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="streamlit")


def _open_classroom(file: Path) -> None:
    from service.hosting import classroom, visits

    classroom.passphrase()
    with progress_bar() as progress:  # so that no visitor waits for an index, or finds a mistake
        visits.Host(classroom.read_classroom(file), progress)
    os.environ[classroom.FILE_VARIABLE] = str(file)


def _check_free(address: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        reason = error.strerror.partition(" (")[0] if error.strerror else error
        raise UserError(
            f"Port {port} cannot be used at {address} ({reason}). Choose another --port."
        ) from error
