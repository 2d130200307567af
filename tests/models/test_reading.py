"""The agents read what they need, are told what they did not get, and stop."""

import json
import re
from dataclasses import replace

import pytest

from core.cig.graph import Cig
from core.exploration import commands
from core.reasoners.agents.code_listing import CodeLister
from core.reasoners.agents.reasoner import Agents
from core.reasoners.agents.replies import ToolCall, read_turn
from core.reasoners.agents.token_budget import (
    RESERVED_TOKENS,
    PromptPart,
    count_tokens,
    part_sizes,
    shorten_issue,
)
from core.reasoners.agents.tools import run_tool
from core.reasoners.channel import ReplyNotes
from core.reasoners.paste import PasteChannel
from core.reasoners.spending import Limits
from service.exploring.explorer import start
from service.reasoner_choice import Choice, ReasonerKind
from tests.models.replies import (
    CAUSE,
    FINISH,
    GOODS,
    LARGEST_PROMPT,
    NOTHING,
    Scripted,
    calls,
    findings,
    sub_issue,
)
from tests.support import ISSUE, ISSUE_FILE, SHARE, TOTAL, answer_of, finished, write

READ = calls(read_code={"vertex": "share_of"})
DONE = findings(sub_issue(GOODS, role="explains"), sub_issue(SHARE, "N1", id="N2"), done=True)


@pytest.fixture
def started(workspace, shop):
    return start(workspace, str(shop), ISSUE)


def test_the_causal_agent_reads_completes_the_chain_and_stops(started):
    model = Scripted(FINISH, READ, DONE)
    *_, (here, reason) = started.run(Limits(), Agents(model))
    assert (here.iterations, here.cig.queue, answer_of(here)) == (1, ["S2", "S3"], [SHARE])
    assert "further steps would not change" in reason
    assert re.search(r"gave lines .*\n.*\n```\n\d+ def share_of", model.prompts[2].question)
    assert [len(it.tool_calls) for it in here.step.change.exchanges] == [1, 0]


@pytest.mark.parametrize(
    ("reply", "mend"),
    [
        (findings(done=True), "no code that must change"),
        (json.dumps(json.loads(DONE) | json.loads(READ)), "ignored the calls"),
    ],
)
def test_done_does_not_count_while_the_cause_is_open(started, reply, mend):
    found = started.apply(commands.Search(), Agents(Scripted(FINISH)))
    change = found.apply(commands.Expand(), Agents(Scripted(reply))).step.change
    assert not change.is_settled
    assert mend in " ".join(change.exchanges[0].mended)


def test_the_causal_agent_must_answer_in_its_last_turn(searched):
    model = Scripted(*[READ] * 4, NOTHING)
    change = searched.apply(commands.Expand(), Agents(model)).step.change
    assert "You must answer now" in model.prompts[3].question
    assert "no more calls" in change.exchanges[3].refused


def test_it_is_told_of_calls_that_were_not_run_and_of_names_that_stood_in(started):
    made = [{"tool": "search_edge", "arguments": {"target": "goods_prize"}}]
    made += [{"tool": "search_vertex", "arguments": {"name": f"zone{n}"}} for n in range(4)]
    model = Scripted(json.dumps({"calls": made}), FINISH)
    started.apply(commands.Search(), Agents(model))
    for told in (
        "No vertex is called goods_prize. The nearest names stood in: goods_price",
        "No vertex is called zone0. These are the nearest names.",
        'search_vertex(name="zone3") was not run',
    ):
        assert told in model.prompts[1].question


def test_code_keeps_its_line_numbers_in_excerpts_and_in_pages(workspace, tmp_path):
    body = "".join(f"    line_{n} = {n}\n" if n % 7 else "\n" for n in range(6, 200))
    source = f'def long():\n    """One.\n\n    Two.\n    """\n{body}'
    here = start(workspace, str(write(tmp_path / "p", {"a.py": source})), "line_150 is wrong")
    lister, read, line = CodeLister(here.case(Cig())), "", 0
    excerpt = lister.vertices([here.rdfs()["a.py::long"]], 400).text
    assert "…\n" in excerpt
    assert {a == b for a, b in re.findall(r"^(\d+) +line_(\d+)", excerpt, re.M)} == {True}
    while line is not None:
        page = run_tool(lister, ToolCall("read_code", {"vertex": "long", "line": line}), 500)
        assert count_tokens(page.text) <= 500
        read += page.body + "\n"
        line = int(more[1]) if (more := re.search(r"add line=(\d+)", page.body)) else None
    whole = [f"{n} {it}" for n, it in enumerate(source.split("\n"), 1) if it]
    assert re.findall(r"^\d+ .*", read, re.M) == whole


def test_the_parts_grow_with_the_window_up_to_the_budget():
    small, usual, large, huge = (
        part_sizes(room, has_run=True) for room in (6000, 16_000, 64_000, 1_000_000)
    )
    assert all(small[part] < usual[part] < large[part] == huge[part] for part in PromptPart)
    full = part_sizes(64_000, has_run=True)
    assert RESERVED_TOKENS + sum(full.values()) - full[PromptPart.CANDIDATES] == LARGEST_PROMPT


@pytest.mark.parametrize(
    "trace",
    [
        [
            "Traceback (most recent call last):",
            *(f'  File "shop/a.py", line {n}, in step_{n}\n    go({n})' for n in range(8)),
            *['  File "shop/a.py", line 99, in again\n    again()'] * 500,
            "shop.faults.OutOfStock: no Tides",
        ],
        [
            "java.lang.IllegalStateException: no Tides",
            *(f"\tat shop.Cart.step{n}(Cart.java:{n})" for n in range(8)),
        ],
        ["panic: no Tides", *(f"shop.step{n}(0x1)\n\t/shop/cart.go:{n} +0x1d" for n in range(8))],
    ],
)
def test_a_shortened_issue_keeps_its_frames_and_its_error(trace):
    log = [f"log line {n} says that all is well" for n in range(400)]
    issue = "\n".join(["It crashes", *log, *trace, *log, "Version 4.2"])
    short = shorten_issue(issue, 600)
    assert count_tokens(short) <= 600
    assert short.startswith("It crashes\nlog line 0")
    assert short.endswith("Version 4.2")
    wanted = (line for it in trace for line in it.split("\n") if re.search(r"step|99|Tides", line))
    assert [line for line in wanted if line not in short] == []


def test_a_prompt_that_an_older_release_saved_still_takes_its_reply(started):
    store, id_ = started.workspace.explorations, started.exploration.id

    def as_saved_then(prompt):
        return replace(prompt, instructions="Older words.", question=f"Older. {prompt.question}")

    started.apply(commands.Search(), Agents(PasteChannel()))
    for reply in ("What?", "Pardon?", calls(search_vertex={"name": "zone"}), FINISH):
        draft = started.draft
        store.save_draft(id_, None, replace(draft, pending=as_saved_then(draft.pending)))
        here = started.apply(commands.Reply(started.draft.pending.text, reply))
    assert here.cig["S1"].vertices == [TOTAL]
    assert [bool(it.refused) for it in here.step.change.exchanges] == [True, True, False, False]


def test_the_papers_method_has_no_head_start_no_early_stop_and_answers_all_mapped_code(started):
    model = Scripted(READ, FINISH, READ, DONE, NOTHING, NOTHING)
    here = finished(started, Agents(model, as_paper=True), Limits(dollars=10))
    assert (here.iterations, here.cig.queue) == (3, [])
    assert set(answer_of(here)) == {TOTAL, GOODS, SHARE}
    assert here.step.change.author == "scripted, as in the paper"
    first, refused = model.prompts[:2]
    assert "bookshop/" not in first.question
    assert "There is no tool read_code" in refused.question
    assert not any(re.search(r"read_code|\bdone\b", it.instructions) for it in model.prompts)
    assert answer_of(here.apply(commands.NotHere(TOTAL))) == sorted([GOODS, SHARE])


def test_a_pasted_reply_keeps_to_the_papers_method(started):
    paste = Choice(ReasonerKind.PASTE, as_paper=True).reasoner()
    started.apply(commands.Search(), paste)
    found = started.apply(commands.Reply(started.draft.pending.text, FINISH))
    found.apply(commands.Expand(), paste)
    grown = found.apply(commands.Reply(found.draft.pending.text, CAUSE))
    assert set(answer_of(grown)) == {TOTAL, GOODS}


def test_the_papers_method_needs_a_model(call, shop):
    code, _, said = call("locate", shop, "--issue", ISSUE_FILE, "--paper")
    assert (code, "needs a model" in said) == (1, True)


def test_a_reply_that_only_says_it_is_done_is_an_answer():
    findings = read_turn('{"reasoning": "It is there.", "done": true}', ReplyNotes(), may_call=True)
    assert (findings.sub_issues, findings.done) == ([], True)
