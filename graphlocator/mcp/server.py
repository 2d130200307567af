"""Serves the tools and the prompt over standard input and output.

A client waits for the first answer, so the app itself is loaded by the first call of a tool.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anyio
import anyio.from_thread
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from graphlocator.mcp.project_folder import project_among
from graphlocator.mcp.tools import READ_ONLY, TOOLS, description_of, schema_of

if TYPE_CHECKING:
    from graphlocator.mcp.dispatch import Dispatcher

Context = ServerRequestContext[Any]

ROOTS_WAIT_SECONDS = 3

# Clients cut this or drop it, and some offer no prompts, so the whole method comes in a reply.
OUTLINE = (
    "Traces a bug to the code that must change, as a graph of causes that the person watches and "
    "prunes in their browser. Call start_exploration with the whole report, or open_exploration "
    "to go on with an earlier one. Give the person its link, and follow the method in its reply: "
    "look with search_vertex, search_edge and read_code, and in a recorded run with read_calls "
    "and judge_call; propose the symptoms; follow them with next_sub_issue and propose; then "
    'finish. A reply that opens with "Meanwhile" tells what the person has decided: follow it.'
)
# Claude Code splits what follows a prompt's name at spaces, and passes on one word an argument.
_ONE_WORD = (
    "The client may have passed on only its first word, below. Unless that is a link, a path or a "
    "number to look up, take the whole issue from the person's message. If it is not there, ask."
)
PROMPT = types.Prompt(
    name="locate",
    description="Trace an issue from its symptom to the code that must change, step by step.",
    arguments=[types.PromptArgument(name="issue", description="The report, or where to find it")],
)


def serve(root: Path, refusal: str | None) -> None:
    """With a refusal, that is the reply to every call, unless the client names a project."""
    anyio.run(_serve, root, refusal)


async def _serve(root: Path, refusal: str | None) -> None:
    # Calls take turns, so that those which a client sends together do not fork the exploration.
    turn = anyio.Lock()

    @cache
    def dispatcher(project: Path) -> "Dispatcher":
        from graphlocator.mcp.dispatch import Dispatcher

        return Dispatcher(project)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        project = await _project_of_client(context) if refusal else root
        if project is None:
            return _result(f"{refusal} Tell the person this, since only they can do it.", True)
        client = context.session.client_params
        name, progress = client.client_info.name if client else "", _progress_reporter(context)
        async with turn:
            text, is_refusal = await anyio.to_thread.run_sync(
                lambda: dispatcher(project).call(name, call.name, call.arguments or {}, progress)
            )
        return _result(text, is_refusal)

    server = Server(
        "graphlocator",
        version=version("graphlocator-explorer"),
        instructions=OUTLINE,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


def _result(text: str, is_refusal: bool) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_refusal)


async def _project_of_client(context: Context) -> Path | None:
    """The project that an editor has open. The protocol of 2026-07-28 deprecates asking for it."""
    session = context.session
    declared = session.client_capabilities
    if declared is None or declared.roots is None or not session.can_send_request:
        return None
    with anyio.move_on_after(ROOTS_WAIT_SECONDS), suppress(MCPError, ValueError):
        listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        return project_among(str(it.uri) for it in listed.roots)
    return None


def _progress_reporter(context: Context) -> Callable[[str, float | None], None]:
    """Reports each new activity to the client, and stops a call that the client has cancelled."""
    activities: list[str] = []

    def report(activity: str, share: float | None) -> None:
        anyio.from_thread.check_cancelled()
        if activities[-1:] != [activity]:
            activities.append(activity)
            anyio.from_thread.run(context.session.report_progress, len(activities), None, activity)

    return report


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    tools = [
        types.Tool(
            name=name,
            description=description_of(tool),
            input_schema=schema_of(tool),
            annotations=types.ToolAnnotations(
                read_only_hint=tool in READ_ONLY, destructive_hint=False, open_world_hint=False
            ),
        )
        for name, tool in TOOLS.items()
    ]
    return types.ListToolsResult(tools=tools)


async def _list_prompts(context: Context, _: object) -> types.ListPromptsResult:
    return types.ListPromptsResult(prompts=[PROMPT])


async def _get_prompt(
    context: Context, asked: types.GetPromptRequestParams
) -> types.GetPromptResult:
    if asked.name != PROMPT.name:
        raise MCPError(types.INVALID_PARAMS, f"The only prompt is {PROMPT.name}.")
    issue = (asked.arguments or {}).get("issue", "").strip()
    if len(issue.split()) == 1:
        issue = f"{_ONE_WORD}\n{issue}"
    content = types.TextContent(
        text=f"Use graphlocator on the issue below.\n{OUTLINE}\n\n# The issue\n"
        + (issue or "The one in this conversation. If none is, ask.")
    )
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
