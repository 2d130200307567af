"""What the app shows is what the server billed."""

import json
import shutil
import threading
import time

import pytest

from core.errors import UserError
from core.exploration import commands
from core.reasoners.agents.reasoner import Agents
from core.reasoners.paste import PasteChannel
from core.reasoners.spending import CallEnding, Limits, ModelCall, Usage, spending_summary
from service.exploring.explorer import resume, start
from service.jobs import Jobs
from tests.models.provider import OPENAI, Raw
from tests.models.replies import CAUSE, NOTHING
from tests.safety.support import sql
from tests.support import ISSUE, ROOT, SHOP

A_CALL = 1000 * 2e-6 + 100 * 10e-6  # OPENAI's price in litellm's table


def test_failed_and_discarded_calls_count_and_saved_replies_count_once(searched, using, document):
    with pytest.raises(UserError, match="3 times"):
        searched.apply(commands.Expand(), using(OPENAI, "It is the rounding."))
    searched.apply(commands.Expand(review=True), using(OPENAI, CAUSE))
    searched.apply(commands.Expand(review=True), using(OPENAI, CAUSE))
    searched.apply(commands.Discard())
    searched.apply(commands.Expand())
    usage = document("show", searched.exploration.id)["usage"]
    assert usage == {"input_tokens": 4000, "output_tokens": 400, "cost": pytest.approx(4 * A_CALL)}


def test_a_search_that_failed_shows_its_cost(workspace, using, call):
    started = start(workspace, str(SHOP), ISSUE)
    with pytest.raises(UserError, match="3 times"):
        started.apply(commands.Search(), using(OPENAI, "It is the rounding."))
    assert "So far 3,300 tokens, cost $0.0090." in call("show", started.exploration.id)[1]


def test_a_stopped_call_is_estimated_until_its_reply_comes(searched, provider, using, home):
    arrived, may_answer = threading.Event(), threading.Event()

    def slowly(request):
        arrived.set()
        may_answer.wait(30)
        return CAUSE

    reasoner = using(OPENAI, slowly)
    job = Jobs(home).submit(
        "t", lambda it: searched.apply(commands.Expand(), reasoner, it.progress)
    )
    assert arrived.wait(30)
    job.stopping.set()
    assert job.finished.wait(30)
    assert searched.spent.estimated
    assert searched.spent.cost == pytest.approx(searched.spent.input_tokens * 2e-6)
    may_answer.set()
    for _ in range(600):
        if searched.model_calls[0].ending is CallEnding.ANSWERED:
            break
        time.sleep(0.05)
    assert searched.spent == Usage(1000, 100, pytest.approx(A_CALL))


def test_a_runs_budget_is_for_its_own_calls_whether_or_not_they_were_counted(searched, using):
    for _ in range(2):
        searched.apply(commands.Expand(), using("unpriced", NOTHING))
    uncounted = Raw(200, {"choices": [{"message": {"role": "assistant", "content": CAUSE}}]})
    [(_, reason)] = searched.run(Limits(dollars=0.001), using(OPENAI, uncounted))
    assert reason.startswith("the budget of $")


def test_earlier_calls_leave_a_runs_budget_whole(searched, using):
    here = searched.apply(commands.Expand(), using(OPENAI, CAUSE))
    assert here.spent.tokens == 1100
    [(_, reason)] = here.run(Limits(iterations=2, tokens=2200), using(OPENAI, CAUSE))
    assert "budget" not in reason


def test_an_unknown_price_is_given_in_tokens():
    def brief(*usages):
        return spending_summary([ModelCall("m", "t", usage) for usage in usages])

    assert brief() == brief(Usage()) == "$0.00"
    assert brief(Usage(1000, 100, None)) == brief(Usage(1000, 100, 0)) == "1,100 tokens"
    assert brief(Usage(1000, 100, None), Usage(5, 5, 0.25, True)) == "≈ $0.25 + 1,100 tokens"
    assert (Usage(1000, 100, 0) + Usage(5, 5, 0.25)).words == "1,110 tokens, price unknown"


def test_the_calls_of_format_1_count_from_steps_and_drafts(home, workspace):
    shutil.copytree(ROOT / "tests/formats/1", home)
    file = home / "explorations.sqlite"
    [(id_, tokens)] = sql(file, "SELECT exploration_id, sum(input_tokens) FROM step")
    usage = {"input_tokens": 7, "output_tokens": 1, "cost": 0.5, "estimated": False}
    prompt = {"title": "A turn", "instructions": "", "issue": "", "question": ""}
    exchanges = json.dumps([{"prompt": prompt, "reply": "", "usage": usage}] * 2)
    sql(file, f"UPDATE draft SET draft = json_set(draft, '$.exchanges', json('{exchanges}'))")
    explorer = resume(workspace, id_)
    assert explorer.spent.input_tokens == tokens + 14 > 14
    assert spending_summary(explorer.model_calls).startswith("$1.00 + ≈ ")
    sql(file, "UPDATE model_call SET cost = 'spoiled' WHERE id LIKE 'draft %.0'")
    assert explorer.spent.input_tokens == tokens + 7
    workspace.explorations.delete(id_)
    workspace.ledger.enter(id_, ModelCall("m", "A late reply", Usage()))
    assert sql(file, "SELECT * FROM model_call") == []


def paste(explorer, reply):
    return explorer.apply(commands.Reply(explorer.draft.pending.text, reply))


def test_pasting_notices_a_repeat_and_never_gives_up(searched):
    searched.apply(commands.Expand(), Agents(PasteChannel()))
    first = searched.draft.pending
    for prose in ("It is the rounding.", "As I said.", "No."):
        paste(searched, prose)
        with pytest.raises(UserError, match="the last reply again"):
            paste(searched, f"{prose}\r\n")
    assert searched.draft.pending == first
    stepped = paste(searched, CAUSE)
    assert len(stepped.model_calls) == 4

    stepped.apply(commands.Expand(), Agents(PasteChannel()))
    with pytest.raises(UserError, match="the last reply again"):
        paste(stepped, CAUSE)
    stepped = paste(stepped, NOTHING)
    stepped.apply(commands.Expand("S1"), Agents(PasteChannel()))
    assert paste(stepped, NOTHING).iterations == 3  # having nothing to add twice is no slip
