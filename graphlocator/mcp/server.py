"""Serves the tools and the prompt over standard input and output.

A client waits for the first answer, so the app itself is loaded by the first call of a tool.
"""

from collections.abc import Callable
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

from graphlocator.mcp.tools import READ_ONLY, TOOLS, description_of, schema_of

if TYPE_CHECKING:
    from graphlocator.mcp.dispatch import Dispatcher

Context = ServerRequestContext[Any]

INSTRUCTIONS = (
    "Traces a bug to the code that must change, as a graph of causes that the person watches and "
    "prunes in their browser. Call start_exploration, give them its link, propose the symptoms, "
    "follow them with next_sub_issue and propose, and finish. A reply that opens with "
    '"Meanwhile" tells what the person has decided: follow it.'
)
PROMPT = types.Prompt(
    name="locate",
    description="Trace an issue from its symptom to the code that must change, step by step.",
    arguments=[types.PromptArgument(name="issue", description="The report, or where to find it")],
)


def serve(root: Path) -> None:
    anyio.run(_serve, root)


async def _serve(root: Path) -> None:
    # Calls take turns, so that those which a client sends together do not fork the exploration.
    turn = anyio.Lock()

    @cache
    def dispatcher() -> "Dispatcher":
        from graphlocator.mcp.dispatch import Dispatcher

        return Dispatcher(root)

    async def call_tool(
        context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        client = context.session.client_params
        name, progress = client.client_info.name if client else "", _progress_reporter(context)
        async with turn:
            text, is_refusal = await anyio.to_thread.run_sync(
                lambda: dispatcher().call(name, call.name, call.arguments or {}, progress)
            )
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_refusal)

    server = Server(
        "graphlocator",
        version=version("graphlocator-explorer"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
        on_list_prompts=_list_prompts,
        on_get_prompt=_get_prompt,
    )
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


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
    method = Path(__file__).with_name("method.md").read_text(encoding="utf-8")
    issue = (asked.arguments or {}).get("issue") or "The one in this conversation. If none is, ask."
    content = types.TextContent(text=f"{method}\n# The issue\n{issue}")
    return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])
