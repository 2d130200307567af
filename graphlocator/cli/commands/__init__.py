"""The commands of `graphlocator`.

To add one, write a `@click.command()` function in the module of its subject, list it in `COMMANDS`,
and describe it in docs/command-line.md. Only the module of the command that runs is imported.
"""

# Each name's "module:function" in this package, in the order of --help.
COMMANDS = {
    "serve": "serve:serve",
    "index": "code_graph:index",
    "graph": "code_graph:graph",
    "locate": "explorations:locate",
    "show": "explorations:show",
    "step": "explorations:step",
    "prune": "edits:prune",
    "restore": "edits:restore",
    "confirm": "edits:confirm",
    "not-here": "edits:not_here",
    "hint": "edits:hint",
    "turn": "edits:turn",
    "withdraw": "edits:withdraw",
    "add": "edits:add",
    "reword": "edits:reword",
    "link": "edits:link",
    "unlink": "edits:unlink",
    "reweigh": "edits:reweigh",
    "map": "edits:map_",
    "unmap": "edits:unmap",
    "merge": "edits:merge",
    "note": "edits:note",
    "add-run": "questions:add_run",
    "answer": "questions:answer",
    "calls": "recorded_calls:calls",
    "value": "recorded_calls:value",
    "good": "edits:good",
    "changes": "explorations:changes",
    "list": "data_folder:list_",
    "export": "explorations:export",
    "import": "explorations:import_",
    "eval": "evaluate:evaluate",
    "trace": "trace:trace",
    "mcp": "mcp:mcp",
    "cache": "data_folder:cache",
}
