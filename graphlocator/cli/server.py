"""Starts Streamlit on the app."""

import os
import socket
from collections.abc import Sequence
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import Annotated

import typer

from core.errors import UserError
from core.sources.addresses import check_exists, normalise_source
from graphlocator import APP_ROOT
from graphlocator.cli.arguments import SOURCE_HELP
from graphlocator.cli.output import progress_bar, warn
from service.exploring.process_locks import Activity
from service.repositories.demos import bundled_demo, check_demo
from service.workspace import default_home


def shut_out_working_directory() -> None:
    """Streamlit has no option for this, and leaving the folder would break relative paths."""
    with chdir(APP_ROOT):
        from streamlit import file_util

    def in_our_folder(*filepath: str) -> str:
        return str(APP_ROOT.joinpath(".streamlit", *filepath))

    file_util.get_project_streamlit_file_path = in_our_folder


LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8501, 8601)
# Any name may lead here, since a page that borrows one does not get the visitor's cookie.
_HOSTED = {
    "server.allowedHosts": "*",
    "server.headless": True,
    "server.maxUploadSize": 10,
    "client.showErrorDetails": "none",
}


def serve(
    source: Annotated[str | None, typer.Argument(help=SOURCE_HELP, metavar="SOURCE")] = None,
    port: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, max=65535, help="By default 8501, or the next one free."),
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open one.")] = False,
    classroom: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Host many visitors, as this file says.")
    ] = None,
    address: Annotated[
        str, typer.Option(metavar="HOST", help="Where to listen, with --classroom.")
    ] = LOOPBACK,
) -> None:
    """Start the app, on this machine only unless it hosts a classroom."""
    if source is not None and not bundled_demo(source):
        check_demo(source)
        source = normalise_source(source)
        check_exists(source)  # a mistake is better told here than in the browser
    os.environ["GRAPHLOCATOR_SOURCE"] = source or ""
    if classroom is None and address != LOOPBACK:
        raise UserError(
            "Serving on another address is hosted mode, which needs a login. Add --classroom FILE."
        )
    port = free_port(address, USUAL_PORTS if port is None else [port])
    options = {
        "server.address": address,
        "server.port": port,
        "server.headless": no_browser,
        # To write its own, Streamlit would ask an outside host for this machine's address.
        "logger.hideWelcomeMessage": True,
    }
    if classroom is not None:
        _open_classroom(classroom.expanduser().absolute())
        options |= _HOSTED

    host = socket.gethostname() if address in ("0.0.0.0", "::") else address
    shown = f"[{host}]" if ":" in host else host
    warn(f"GraphLocator Explorer is starting at http://{shown}:{port} (Ctrl+C stops it)")

    shut_out_working_directory()
    from streamlit.web import cli

    flags = [f"--{name}={value}" for name, value in options.items()]
    with ExitStack() as held:
        if classroom is None:  # so that the MCP server's links lead here
            with suppress(OSError):  # the page tells of a data folder that cannot be written
                held.enter_context(Activity(default_home()).serving(port))
        cli.main(["run", str(APP_ROOT / "app.py"), *flags], prog_name="streamlit")


def _open_classroom(file: Path) -> None:
    from service.hosting import classroom, visitors

    classroom.passphrase()
    with progress_bar() as progress:  # so that no visitor waits for an index, or finds a mistake
        visitors.Host(classroom.read_classroom(file), progress)
    os.environ[classroom.FILE_VARIABLE] = str(file)


def free_port(address: str, ports: Sequence[int]) -> int:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    for port in ports:
        try:
            socket.create_server((address, port), family=family).close()
            return port
        except OSError as error:
            reason = str(error.strerror or error).partition(" (")[0]
    raise UserError(
        f"Port {ports[0]} cannot be used at {address} ({reason}). Choose another --port."
    )
