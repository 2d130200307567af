"""The MCP tools' names and schemas. Each is a method of `OutsideAgent`, by the same name.

Their descriptions are in every prompt of that agent, so they are short. This imports nothing of
the app's, so that the server can list them at once.
"""

from inspect import cleandoc
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

Chance = Annotated[float, Meta(ge=0, le=1)]
Skip = Annotated[int, Meta(ge=0, description="Results to pass over, for the next page")]
VertexId = Annotated[str, Meta(description="An id, or a name that only one vertex has")]
Runs = Annotated[
    list[str],
    Meta(description="Recordings or coverage files of failing runs, as paths in that folder"),
]
Passing = Annotated[list[str], Meta(description="The same, of runs that work")]
Folder = Annotated[
    str, Meta(description="The absolute path that you work in. Needed in a git worktree")
]
Type = Annotated[
    str,
    Meta(
        description="*, dir, pkg, file, class, interface, enum, method, function, field, global_var"
    ),
]


class Arguments(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class _InExploration(Arguments):
    exploration: str


class StartExploration(Arguments):
    """Start to trace a bug or an issue to the code that must change, as a graph of causes that the
    person watches and steers in their browser. Gives the exploration's id, its link, the method
    to follow, and the best matches. If you can reproduce the bug in Python, first record it with
    `graphlocator trace --output run.glrun -- python repro.py`, and give that file in `runs`."""

    issue: Annotated[str, Meta(description="The whole report, with any traceback, word for word")]
    folder: Folder = ""
    review: Annotated[bool, Meta(description="If the person wants to approve each proposal")] = (
        False
    )
    runs: Runs = []
    passing: Passing = []


class OpenExploration(Arguments):
    """Show a saved exploration: its graph, what the person has decided, and the issue. It can also
    add runs to it, or move it to the worktree that you are in now. Without an id, list this
    repository's explorations."""

    exploration: str = ""
    folder: Folder = ""
    runs: Runs = []
    passing: Passing = []
    page: Annotated[int, Meta(ge=1)] = 1


class SearchVertex(_InExploration):
    """Find code by name, plain or qualified, where * is any run of characters. With in_text, find
    the code that contains those words. A vertex id looks like `src/shop/cart.py::Cart.total`."""

    name: str
    type: Type = "*"
    in_text: bool = False
    skip: Skip = 0


class SearchEdge(_InExploration):
    """Find edges of the code graph. Each reads "source RELATION target", and any part may be *.
    What f uses is relation UsedBy with target f; what uses f is relation UsedBy with source f."""

    source: str = "*"
    source_type: Type = "*"
    relation: Literal["*", "HasMember", "ImportedBy", "UsedBy", "ExtendedBy", "ImplementedBy"] = "*"
    target: str = "*"
    target_type: str = "*"
    skip: Skip = 0


class ReadCode(_InExploration):
    """Read a function, class, file or folder as it is now, with numbered lines, a page at a time.
    With a run, it says which lines ran."""

    vertex: VertexId
    line: Annotated[int, Meta(ge=0, description="The line of the file to start at")] = 0


class NextSubIssue(_InExploration):
    """Take the likeliest sub-issue that is not yet explained, with its code and the neighbours of
    that code, among which its cause may be. While a proposal is under review, it waits for the
    person's decision."""

    sub_issue: Annotated[str, Meta(description="Such as S2, to take it out of turn")] = ""
    skip: Skip = 0


class Code(Arguments):
    vertex: VertexId
    role: Annotated[
        Literal["change", "explains"],
        Meta(description="change only if the fix must edit this very code"),
    ]
    score: Annotated[Chance, Meta(description="The chance that the fix edits it")]


class SubIssue(Arguments):
    id: Annotated[str, Meta(description="N1, N2, … It becomes S1, S2, … in the graph")]
    text: Annotated[str, Meta(description="One sentence of up to 25 words: what goes wrong there")]
    code: Annotated[
        list[Code],
        Meta(
            description="Usually one function. For code to be added, the class or file that gets it"
        ),
    ]
    effect: Annotated[
        str,
        Meta(
            description="What it brings about: I, a sub-issue such as S1, or a new one such as N1"
        ),
    ]
    psi: Annotated[Chance, Meta(description="How likely it is to play a part in that effect")]
    call: Annotated[int, Meta(ge=0, description="To cite: a recorded call of its code")] | None = (
        None
    )
    path: Annotated[
        str, Meta(description="The bad part of that call's outputs, such as returned")
    ] = ""
    value: (
        Annotated[str, Meta(description="What it reads as, if you like. …piece… cites a piece")]
        | int
        | float
        | bool
    ) = ""
    input: Annotated[str, Meta(description="The path of its bad input, if it had one")] = ""


class Edge(Arguments):
    cause: str
    effect: str
    psi: Chance


class Propose(_InExploration):
    """Add up to 8 sub-issues to the graph. Edges run from cause to effect and end at I, the issue.
    Propose as soon as you know something: first the symptoms, then their causes, so that the person
    can steer. One call may hold a whole chain. What the person pruned or set is never changed. With
    a run, cite a call and a path in each: a link becomes observed if the cause's cited output is
    the value that its effect cites as path or input, or for I the failure's. What the run
    contradicts is refused."""

    sub_issues: Annotated[list[SubIssue], Meta(description="Empty if it has no deeper cause")]
    explains: Annotated[
        str, Meta(description="I for symptoms, or the sub-issue whose causes these are")
    ] = "I"
    reasoning: Annotated[str, Meta(description="Two or three sentences, for the person")] = ""
    edges: Annotated[list[Edge], Meta(description="Further edges, or a new psi for one")] = []
    revised: Annotated[
        list[Code], Meta(description="A new role and score for code that is in the graph")
    ] = []
    restated: Annotated[str, Meta(description="A better text for the sub-issue explained")] = ""


class ReadCalls(_InExploration):
    """Browse the recorded run: a call's outputs and inputs, and the calls that it made. With a
    path, it opens that value and tells which calls made and changed it. With no arguments, it gives
    the failure and the open question."""

    call: Annotated[int, Meta(ge=0, description="The number of the call to open")] | None = None
    vertex: Annotated[str, Meta(description="Or a function, to list its calls")] = ""
    path: Annotated[
        str, Meta(description="With call, a value to open, such as returned[0] or box.meta['size']")
    ] = ""
    find: Annotated[
        str,
        Meta(description="A name or value to find in all calls. With path, a piece of that text"),
    ] = ""
    skip: Skip = 0


class JudgeCall(_InExploration):
    """Answer a question about the run, and get the next. right, wrong, unsure: what the call did,
    for what it was given. bad: that part of an input or output is bad, so go to its origin. Of a
    wrong call, clear: its open callees are all right; good: its inputs were; go-on: look for a
    further fault. trust: ask no more about it. The person's answers stand over yours."""

    verdict: Literal["right", "wrong", "unsure", "bad", "clear", "good", "trust", "go-on"]
    call: Annotated[int, Meta(ge=0, description="By default, the one asked about")] | None = None
    path: Annotated[str, Meta(description="With bad")] = ""
    extent: Annotated[
        Literal["function", "file", "phase"],
        Meta(description="With trust. A phase is a function with all that it calls"),
    ] = "function"


class Finish(_InExploration):
    """Get the root-cause note to give to the person. Call it once the chain from the cause to the
    symptom is complete, and you have looked for what else must change."""


TOOLS: dict[str, type[Arguments]] = {
    "start_exploration": StartExploration,
    "open_exploration": OpenExploration,
    "search_vertex": SearchVertex,
    "search_edge": SearchEdge,
    "read_code": ReadCode,
    "next_sub_issue": NextSubIssue,
    "propose": Propose,
    "read_calls": ReadCalls,
    "judge_call": JudgeCall,
    "finish": Finish,
}
# next_sub_issue and finish are not among them: after an edit, they save the move to the new code.
READ_ONLY = (SearchVertex, SearchEdge, ReadCode, ReadCalls)


def description_of(tool: type[Arguments]) -> str:
    return " ".join(cleandoc(tool.__doc__ or "").split())


def schema_of(tool: type[Arguments]) -> dict[str, Any]:
    """Has no references or unions, which some clients cannot pass on to their model."""
    (reference,), shapes = msgspec.json.schema_components([tool], ref_template="{name}")

    def plain(schema: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in schema:
            shape = shapes[schema["$ref"]]
            fields = {name: plain(it) for name, it in shape["properties"].items()}
            return {"type": "object", "properties": fields, "required": shape["required"]}
        if "anyOf" in schema:
            return plain(schema["anyOf"][0])
        schema = {name: it for name, it in schema.items() if name != "default" or it}
        items = {"items": plain(schema["items"])} if "items" in schema else {}
        return {"type": "string"} | schema | items

    return plain(reference)
