"""The command that prints or saves a report's code as a script, and the offer of it."""

from pathlib import Path

import click

from core.errors import UserError
from core.evidence.report.reproduction import CAUTION
from core.sources.addresses import parse_path
from graphlocator.cli import output
from graphlocator.cli.arguments import id_argument
from graphlocator.cli.opening import open_newest
from service.exploring import reproduction
from service.exploring.explorer import Explorer


@click.command()
@id_argument
@click.option(
    "--output",
    "file",
    type=Path,
    metavar="FILE",
    help="Save it as this new file, with the report beside it.",
)
def script(id_: str, file: Path | None) -> None:
    """Print the report's code as a script, with its missing imports. It is not run."""
    explorer = open_newest(id_)
    with output.progress_bar() as progress:
        made = reproduction.script_at(explorer, progress)
    if made is None:
        raise UserError(reproduction.NO_SCRIPT)
    if file is None:
        output.write(made.text, None)
        file = reproduction.unused_path(Path())
        output.warn(f"--output {file} saves it. Then: {reproduction.debug_command(made, file)}")
        return
    file = parse_path(str(file))
    reproduction.save_script(explorer.workspace, file, made.text, explorer.exploration.issue)
    for line in (
        f"Saved {file}, and the report as {reproduction.report_beside(file)}.",
        *made.remarks,
        f"{CAUTION} Then, in the project's folder and environment:",
        f"  {reproduction.debug_command(made, file)}",
    ):
        output.terminal().print(line, soft_wrap=True)


def print_offer(explorer: Explorer) -> None:
    if made := reproduction.script_to_offer(explorer):
        file = reproduction.unused_path(Path())
        for line in (
            "\nThe report's code makes a script. It is a stranger's, so read it before you run it:",
            f"  graphlocator script {explorer.exploration.id} --output {file}",
            f"  {reproduction.debug_command(made, file)}",
        ):
            output.terminal().print(line, soft_wrap=True)
