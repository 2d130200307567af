"""A recording's calls, and the question about one."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.text import Text

from core.recording.call_text import BAD_INPUT, QUESTION, call_name, describe_call, labelled_values
from core.recording.format import Call
from graphlocator.cli.output import terminal

if TYPE_CHECKING:
    from core.debugging.session import DebugSession
    from service.exploring.explorer import Explorer


WHOLE_FUNCTION = 30  # lines


def print_question(console: Console, explorer: "Explorer", *, with_code: bool) -> None:
    from core.debugging.answers import describe_contradiction, describe_progress
    from service.exploring.stored_code import code_of

    debug_session = explorer.debug_session
    assert debug_session is not None
    console.print()
    _print_remarks(console, debug_session)
    for pair in debug_session.contradictions():
        console.print(describe_contradiction(*pair))
    console.print(describe_progress(debug_session), style="bold")
    run, at = debug_session.tree.run, debug_session.question
    for faulty in debug_session.at_fault:
        console.print(
            f"{_place(debug_session, faulty)}: {describe_call(run, faulty, 300)}", soft_wrap=True
        )
    if debug_session.at_fault and at is None:
        console.print("For another symptom, judge a call of it out of turn. `calls` lists them.")
    if at is None or (vertex := run.vertex_of(at)) is None:
        return
    call = run.calls[at]
    console.print(f"Call {at}: {call_name(run, at)}, at {_place(debug_session, at)}")
    if with_code:
        _print_code(console, code_of(explorer, vertex) or [], call.lines)
    _print_values(console, call)
    console.print(Text.assemble((QUESTION, "bold"), (f" {BAD_INPUT}", "dim")))


def print_calls(debug_session: "DebugSession", path: list[int], callees: list[int]) -> None:
    console, tree = terminal(), debug_session.tree
    _print_remarks(console, debug_session)
    for depth, at in [*enumerate(path), *((len(path), at) for at in callees)]:
        inside = int(tree.ends[at]) - at - 1
        notes = [debug_session.status(at), f"{inside:,} beneath" * bool(inside and at in callees)]
        said = ", ".join(filter(None, notes))
        line = f"{at:>6} {' ' * min(depth, 12)}{f'[{said}] ' * bool(said)}"
        console.print(
            line + describe_call(tree.run, at, max(console.width - len(line), 160)), soft_wrap=True
        )
    if path:
        console.print(f"\nCall {path[-1]}: {call_name(tree.run, path[-1])}", style="bold")
        _print_values(console, tree.run.calls[path[-1]])
    console.print("--beneath N opens a call, and `answer --call N` judges it.", style="dim")


def _print_remarks(console: Console, debug_session: "DebugSession") -> None:
    if remarks := debug_session.given.remarks:
        console.print(f"About {debug_session.given.name}: {' '.join(remarks)}", soft_wrap=True)


def _place(debug_session: "DebugSession", call: int) -> str:
    vertex = debug_session.tree.run.vertex_of(call)
    return f"{vertex.path}:{vertex.span[0]}" if vertex else ""


def _print_code(console: Console, code: list[tuple[int, str]], ran: list[int]) -> None:
    """Of a long function, only what lies beside a line that ran."""
    near = {number + offset for number in ran for offset in (-1, 0, 1)}
    for at, (number, line) in enumerate(code):
        if len(code) <= WHOLE_FUNCTION or number in near or not at:
            mark, style = ("|", None) if number in ran else (" ", "dim")
            console.print(f"{number:>6} {mark} {line}", style=style, soft_wrap=True)
        elif number - 1 in near or at == 1:
            console.print("     …", style="dim")


def _print_values(console: Console, call: Call) -> None:
    for label, text in labelled_values(call):
        console.print(Text.assemble((f"  {label} ", "bold"), text), soft_wrap=True)
