"""The `serve` command, which starts Streamlit on the app."""

import os
import socket
from contextlib import ExitStack, chdir, suppress
from pathlib import Path

import click

from core.errors import UserError
from core.sources.addresses import check_exists, normalise_source
from graphlocator import APP_ROOT
from graphlocator.cli.arguments import (
    SOURCE_HELP,
)
from graphlocator.cli.numbers import Number
from graphlocator.cli.output import progress_bar, warn
from graphlocator.ports import LOOPBACK, USUAL_PORTS, free_port
from service.process_locks import Activity
from service.repositories.demos import bundled_demo, check_demo
from service.workspace import default_home

# Any host name is allowed: a page that rebinds its own name to us lacks the visitor's cookie.
_HOSTED_OPTIONS = {
    "server.allowedHosts": "*",
    "server.headless": True,
    "server.maxUploadSize": 10,
    "client.showErrorDetails": "none",
}


@click.command()
@click.argument("source", required=False, help=SOURCE_HELP)
@click.option(
    "--port",
    type=Number(1, 65535),
    metavar="N",
    help="By default 8501, or the next one free.",
)
@click.option("--no-browser", is_flag=True, help="Do not open one.")
@click.option(
    "--classroom", type=Path, metavar="FILE", help="Host many visitors, as this file says."
)
@click.option(
    "--address",
    default=LOOPBACK,
    show_default=True,
    metavar="HOST",
    help="Where to listen, with --classroom.",
)
def serve(
    source: str | None, port: int | None, no_browser: bool, classroom: Path | None, address: str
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
    if classroom is not None:
        _open_classroom(classroom.expanduser().absolute())

    host = socket.gethostname() if address in ("0.0.0.0", "::") else address
    shown = f"[{host}]" if ":" in host else host
    warn(f"GraphLocator Explorer is starting at http://{shown}:{port} (Ctrl+C stops it)")
    run_app(address, port, opens_browser=not no_browser, is_hosted=classroom is not None)


def run_app(address: str, port: int, *, opens_browser: bool, is_hosted: bool = False) -> None:
    """Serves until a signal ends it."""
    import_streamlit()
    from streamlit.web import cli

    options = {
        "server.address": address,
        "server.port": port,
        "server.headless": not opens_browser,
        # For its welcome message, Streamlit would ask an outside host for this machine's address.
        "logger.hideWelcomeMessage": True,
        **(_HOSTED_OPTIONS if is_hosted else {}),
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    with ExitStack() as held:
        if not is_hosted:  # so that the MCP server's links lead here
            with suppress(OSError):  # the page tells of a data folder that cannot be written
                held.enter_context(Activity(default_home()).serving(port))
        cli.main(
            ["run", str(APP_ROOT / "app.py"), *flags], prog_name="streamlit", standalone_mode=False
        )


def _open_classroom(file: Path) -> None:
    from service.hosting import classroom, visitors

    classroom.passphrase()
    with progress_bar() as progress:  # so that no visitor waits for an index, or finds a mistake
        visitors.Host(classroom.read_classroom(file), progress)
    os.environ[classroom.FILE_VARIABLE] = str(file)


def import_streamlit() -> None:
    """Streamlit reads `.streamlit/` in the working directory, which may be a stranger's repository.

    It has no option against that, and changing directory would break relative paths.
    """
    with chdir(APP_ROOT):
        from streamlit import file_util

    def in_our_folder(*filepath: str) -> str:
        return str(APP_ROOT.joinpath(".streamlit", *filepath))

    file_util.get_project_streamlit_file_path = in_our_folder
