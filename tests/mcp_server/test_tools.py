import json
import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from mcp import MCPError

from core.exploration import commands
from core.exploration.steps import StepKind
from service.exploring.explorer import start
from service.exports import Format, export
from service.exports.archive import import_json
from tests.mcp_server.conftest import AGENT, Exploring
from tests.models.replies import GOODS, sub_issue
from tests.support import ISSUE, SHARE, TOTAL


def test_the_tools_are_few_and_briefly_described(served):
    tools = served.ask("list_tools").tools
    listed = json.dumps([it.model_dump(by_alias=True, exclude_none=True) for it in tools])
    assert len(tools) <= 10
    assert len(listed) < 12_000
    assert not re.search(r"\$ref|anyOf", listed)


def test_the_prompt_outlines_the_method_with_every_tool(served):
    (prompt,) = served.ask("list_prompts").prompts
    text = served.ask("get_prompt", prompt.name, {"issue": "It hangs."}).messages[0].content.text
    assert text.endswith("It hangs.")
    assert [it.name for it in served.ask("list_tools").tools if it.name not in text] == []
    cut = served.ask("get_prompt", prompt.name, {"issue": "It"}).messages[0].content.text
    assert ("only its first word" in cut, "only its first word" in text) == (True, False)
    with pytest.raises(MCPError, match="only prompt is locate"):
        served.ask("get_prompt", "other")


def test_the_method_comes_once_with_each_exploration(served):
    tools = served.ask("list_tools").tools
    # Claude Code cuts each of these at 2 KB.
    assert max(map(len, [served.client.instructions, *(it.description for it in tools)])) < 2000
    agent = served.start()
    assert "# The method" in agent.opening
    assert "# The method" not in agent("open_exploration")
    begun = Exploring(served, start(served.workspace, str(served.root), ISSUE).exploration.id)
    assert ["# The method" in begun("open_exploration") for _ in range(2)] == [True, False]


def test_a_tool_is_marked_read_only_if_and_only_if_it_never_writes(served):
    agent, file = served.start(runs=["run.glrun"]), served.root / "bookshop/money.py"
    calls = {
        "start_exploration": {"issue": ISSUE},
        "open_exploration": {},
        "search_vertex": {"name": "added"},
        "search_edge": {"target": SHARE},
        "read_code": {"vertex": "added"},
        "read_calls": {"vertex": SHARE},
        "judge_call": {"verdict": "unsure"},
        "propose": {"sub_issues": [sub_issue(SHARE, "I")]},
        "next_sub_issue": {},
        "finish": {},
    }
    marks = {it.name: it.annotations for it in served.ask("list_tools").tools}
    assert marks.keys() == calls.keys()

    def stored():
        with closing(sqlite3.connect(served.workspace.home / "explorations.sqlite")) as database:
            return set(database.iterdump())

    text = file.read_text()
    try:
        for tool, arguments in calls.items():
            file.write_text(f"{text}\n\ndef added():\n    return {tool!r}\n")
            before, steps = stored(), agent.newest.markers
            served.reply(tool, arguments) if "issue" in arguments else agent(tool, **arguments)
            assert marks[tool].read_only_hint is (stored() == before), tool
            assert marks[tool].destructive_hint is False
            assert agent.newest.markers[: len(steps)] == steps
    finally:
        file.write_text(text)


def test_review_can_be_on_before_the_first_proposal(served):
    agent = served.start(review=True)
    assert "Review is on" in agent.opening
    assert "nothing has been added" in agent("propose", sub_issues=[sub_issue(TOTAL, "I")])
    agent.person(commands.Accept())
    assert "accepted your proposal" in agent("next_sub_issue")
    copy = import_json(served.workspace, export(agent.newest, Format.JSON).encode(), "copy.json")
    assert copy.at(0).step == agent.newest.at(0).step


def test_an_agent_goes_from_the_report_to_the_note_under_its_own_name(served):
    agent = served.start()
    assert f"- {TOTAL} (function)\n```\n" in agent.opening
    assert "empty" in agent.refusal("finish")
    agent("propose", sub_issues=[sub_issue(TOTAL, "I", "explains", text="The total is high.")])
    observed = agent("next_sub_issue")
    assert observed.startswith("# S1 → I\n")
    assert f"- {GOODS} (function, used by it)" in observed
    causes = [
        sub_issue(GOODS, "S1", "explains", text="The discount is low."),
        sub_issue("share_of", "N1", id="N2", text="It rounds down."),
    ]
    reply = agent("propose", explains="s1", sub_issues=causes, reasoning="By the figures.")
    assert f"Must change: {SHARE}. Queue: S2 and S3." in reply
    assert "1. It rounds down.\n2. The discount is low.\n3. The total is high." in agent("finish")

    step = agent.newest.step
    assert [(it.kind, it.author) for it in agent.newest.line] == [
        (StepKind.MATCHES, AGENT),
        (StepKind.SEARCH, AGENT),
        (StepKind.ITERATION, AGENT),
    ]
    assert step.change.command == commands.Expand("S1", author=AGENT)
    assert (step.cig["S3"].text_by, step.change.reasoning) == (AGENT, "By the figures.")
    assert step.change.exchanges[0].mended == (f"Read share_of as {SHARE}.",)


def test_the_link_is_to_the_port_that_the_app_is_on(served, agent):
    idle = agent("finish")
    port = re.search(rf"http://127.0.0.1:(\d+)/explore\?id={agent.id}\n", idle)[1]
    assert re.search(rf"GRAPHLOCATOR_HOME=\S+/home \S*graphlocator serve --port {port}\n", idle)
    with served.workspace.activity.serving(9321):
        assert f"http://127.0.0.1:9321/explore?id={agent.id}\n\n" in agent("finish")


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("propose", {"sub_issues": [sub_issue("good_prices")]}, f"Nearest: {GOODS}"),
        ("propose", {"sub_issues": [sub_issue(SHARE, "S9")]}, "S9 is not a live node"),
        ("propose", {"sub_issues": [sub_issue(SHARE, psi=7)]}, "<= 1.0 - at `$.sub_issues[0].psi`"),
        ("propose", {"sub_issues": [], "explains": "S7"}, "Choose one of S1, S2"),
        ("propose", {"confirm": SHARE}, "propose takes: exploration, sub_issues"),
        ("confirm", {"vertex": SHARE}, "Use one of start_exploration"),
        ("read_code", {"vertex": "shar_of"}, f"The nearest: {SHARE}"),
        ("read_code", {"vertex": SHARE, "line": 900}, "read bookshop/money.py"),
        ("search_vertex", {"name": "x", "type": "macro"}, "Use * or one of dir"),
        ("read_calls", {}, "graphlocator trace"),
        ("open_exploration", {"page": 2}, "It has 1 page"),
        ("finish", {"exploration": "nothing"}, "no exploration with the id 'nothing'"),
    ],
)
def test_a_refusal_says_what_to_correct_and_changes_nothing(agent, tool, arguments, says):
    assert says in agent.refusal(tool, **arguments)
    assert (agent.newest.number, agent.newest.draft) == (1, None)


def test_pages_leave_nothing_out_and_repeat_nothing(agent):
    rdfs, found, skip = agent.newest.rdfs(), [], 0
    while skip is not None:
        page = agent("search_vertex", name="*", type="function", skip=skip)
        found += re.findall(r"^- (\S+) \(", page, re.M)
        skip = int(more[1]) if (more := re.search(r"add skip=(\d+)", page)) else None
    assert sorted(found) == sorted(it.id for it in rdfs.vertices() if it.type == "function")
    assert len(found) > 8


def test_a_long_issue_comes_in_pages(served):
    issue = "The total is wrong.\n" + "\n".join(f"log line {n}" for n in range(900))
    agent = served.start(issue)
    first, second = agent("open_exploration"), agent("open_exploration", page=2)
    assert "page 1 of 2: add page=2" in first
    assert re.findall(r"log line (\d+)", first + second) == [str(n) for n in range(900)]


def test_an_edited_file_is_never_shown_as_it_was(served, agent):
    file = served.root / "bookshop/pricing.py"
    before = file.read_text()
    try:
        file.write_text("\n" * 100 + before.replace("def goods_price(", "def goods_price(*_, "))
        read = agent("read_code", vertex=GOODS)
        assert re.search(r"^1\d\d def goods_price\(\*_, ", read, re.M)
        taken = agent("next_sub_issue", sub_issue="S2")
        assert "Files have been edited" in taken
        assert "goods_price(*_, " in taken
        assert agent.newest.line[-1].author == AGENT

        agent.person(commands.SetReview(True))
        agent("propose", explains="S2", sub_issues=[sub_issue(SHARE, "S2")])
        file.write_text(before)
        assert "*_" not in agent("read_code", vertex=GOODS)
        assert "Files have been edited" in agent("open_exploration")
        assert agent.newest.draft.proposal
    finally:
        file.write_text(before)


def test_it_reads_nothing_outside_its_repository(served, agent, shop, tmp_path):
    other = start(served.workspace, str(shop), ISSUE).exploration.id
    assert "another repository" in Exploring(served, other).refusal("read_code", vertex=SHARE)
    listed = served.reply("open_exploration", {})
    assert (agent.id in listed, other in listed) == (True, False)

    outside = shutil.copy(served.root / "run.glrun", served.root.parent / "outside.glrun")
    (served.root / "link.glrun").symlink_to(outside)
    for path in ("../outside.glrun", str(outside), "link.glrun"):
        assert "is outside" in agent.refusal("open_exploration", runs=[path])
    assert "no file mcp" in agent.refusal("open_exploration", runs=["mcp"])


def test_its_work_survives_an_export(served):
    agent = served.start(runs=["run.glrun"])
    agent(
        "judge_call",
        call=int(re.search(r"Call (\d+), of bookshop", agent("read_calls"))[1]),
        verdict="right",
    )
    agent("propose", sub_issues=[sub_issue(SHARE, "I")])
    copy = import_json(served.workspace, export(agent.newest, Format.JSON).encode(), "copy.json")
    assert copy.step == agent.newest.step
    assert [it.author for it in copy.cig.opinions] == [AGENT]
