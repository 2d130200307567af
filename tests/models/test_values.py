"""The two agents open a recording's values, and are told of that only where there are some."""

import re

import pytest

from core.exploration import commands
from core.reasoners.agents.call_listing import describe_path
from core.reasoners.agents.reasoner import Agents
from core.reasoners.agents.token_budget import count_tokens
from service.exploring.explorer import start
from tests.models.replies import FINISH, NOTHING, Scripted, calls, sub_issue
from tests.runs.shop import FAILING, run_of
from tests.support import ISSUE, SHOP
from tests.support.boxes import LABEL, call_of_turn, explore_boxes

FOUND = calls(finish={"sub_issues": [sub_issue("boxes.py::area", "I")]})


@pytest.fixture
def boxes(workspace, tmp_path_factory):
    return explore_boxes(workspace, tmp_path_factory)


@pytest.mark.parametrize("room", [3072, 16_000])
def test_both_agents_open_a_value_within_the_window(boxes, room):
    at = call_of_turn(boxes)
    read = calls(read_value={"call": at, "path": "box.meta['size']['w']", "skip": 0})
    model = Scripted(
        read, FOUND, calls(read_value={"call": at, "path": "returned"}), NOTHING, room=room
    )
    boxes.apply(commands.Search(), Agents(model)).apply(commands.Expand(), Agents(model))
    assert all("- read_value(call, path, skip)" in it.instructions for it in model.prompts)
    assert "after the call: 9" in model.prompts[1].question
    assert "returned: list, 100,000 parts" in model.prompts[3].question
    assert max(count_tokens(it.text) for it in model.prompts) <= room


def test_the_run_gives_each_calls_number_and_a_wrong_path_costs_no_attempt(boxes):
    at = call_of_turn(boxes)
    model = Scripted(calls(read_value={"call": at, "path": "box.size"}), FOUND, NOTHING)
    found = boxes.apply(commands.Search(), Agents(model))
    found.apply(commands.Expand(), Agents(model))
    assert "It has .meta, .contents and .label" in model.prompts[1].question
    assert not any(it.refused for it in found.step.change.exchanges)
    assert re.search(rf"^ *{at} turn\(", model.prompts[2].question, re.M)


@pytest.mark.parametrize(
    ("flags", "as_paper"), [(None, False), (("--no-values",), False), ((), True)]
)
def test_it_is_not_offered_without_values_or_in_the_papers_method(workspace, flags, as_paper):
    evidence = [] if flags is None else [run_of(FAILING, *flags)]
    model = Scripted(calls(read_value={"call": 1}), FINISH)
    here = start(workspace, str(SHOP), ISSUE, evidence=evidence)
    step = here.apply(commands.Search(), Agents(model, as_paper)).step
    assert "read_value" not in model.prompts[0].text
    assert "There is no tool read_value" in step.change.exchanges[0].refused


def pages(explorer, path):
    run, at, skip = explorer.debug_session.tree.run, call_of_turn(explorer), 0
    while skip is not None:
        yield (page := describe_path(run, at, path, 160, skip))
        skip = int(more[1]) if (more := re.search(r"more.*skip=(\d+)", page)) else None


def test_small_pages_add_up_to_the_whole(boxes):
    texts = [re.search(r"```\n(.*)\n```", it, re.S)[1] for it in pages(boxes, "box.label")]
    assert (len(texts) > 1, "".join(texts)) == (True, LABEL)
    assert "".join(pages(boxes, "shelves")).count("[path: shelves[") == 7
    rows = list(pages(boxes, "*"))
    assert len(rows) > 1
    assert [re.findall(rf"^  {it} ", "\n".join(rows), re.M) for it in ("returned", "mark")] == [
        ["  returned "],
        ["  mark "],
    ]
