import shutil

import pytest

from core.errors import UserError
from core.evidence.hints import clauses_in, is_against
from core.exploration import commands
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from tests.support import SHARE, TOTAL, answer_of, finished, score_of, write

ZONE, POSTAGE = "bookshop/shipping.py::zone", "bookshop/shipping.py::postage"


def ranked(explorer):
    return explorer.step.ranking.ids["functions"]


def reading(explorer):
    return [(it.is_against, it.code) for x in explorer.cig.evidence.hints for it in x.clauses]


@pytest.mark.parametrize(
    "hint",
    [
        "it is not shell completion",
        "It isn’t the parser",
        "its not the parser",
        "probably not the cache",
        "I'm pretty sure it's not postage",
        "I dont think it's the parser",
        "the bug isn't in postage",
        "it can't be postage",
        "it does not come from postage",
        "not postage, zone or weight",
        "the parser looks ok to me",
        "I already checked postage, it's fine",
        "postage is not the problem here",
        "postage doesn't matter",
        "no problem with postage",
        "this has nothing to do with shell completion",
        "don't look at postage",
        "ignore the tests",
        "leave postage out",
    ],
)
def test_a_hint_that_speaks_against(hint):
    assert [is_against(clause) for clause in clauses_in(hint)] == [True]


@pytest.mark.parametrize(
    "hint",
    [
        "look at postage",
        "not sure, maybe postage",
        "don't forget postage",
        "save does not clear the cache",
        "it doesn't call postage",
        "it is not rounded",
        "it is not rounding the discount",
        "share_of doesn't work correctly",
        "share_of is not correct",
        "no error is raised by postage",
        "total returns None instead of a list",
        "I doubt that the parser is fine",
    ],
)
def test_a_hint_that_speaks_for_whatever_it_negates(hint):
    assert [is_against(clause) for clause in clauses_in(hint)] == [False]


@pytest.mark.parametrize(
    "hint",
    [
        "zone, not postage",
        "It's in `zone`. postage is fine.",
        "look at zone instead of postage",
        "not postage but zone",
    ],
)
def test_each_clause_is_read_by_itself(searched, hint):
    assert set(reading(searched.apply(commands.GiveHint(hint)))) == {
        (False, (ZONE,)),
        (True, (POSTAGE,)),
    }


def test_code_that_a_hint_speaks_against_falls(workspace, tmp_path):
    files = {
        "shell_completion.py": "def complete_choice(value): return value.lower()",
        "kinds.py": "def convert_choice(value): return value.lower()",
    }
    issue = "A choice is completed in lower case"
    before = finished(start(workspace, str(write(tmp_path / "p", files)), issue))
    completion = "shell_completion.py::complete_choice"
    assert ranked(before)[0] == completion
    hinted = before.apply(commands.GiveHint("it is not shell completion"))
    assert reading(hinted) == [(True, ("shell_completion.py",))]
    for here in (hinted, hinted.apply(commands.Search())):
        assert score_of(here, completion) < score_of(before, completion) / 10
        assert answer_of(here) == ["kinds.py::convert_choice"]
    assert hinted.apply(commands.Withdraw("H1")).cig.mapped == before.cig.mapped


def test_hinted_code_goes_to_the_top_at_once_below_what_was_confirmed_or_picked(searched):
    assert ranked(searched.apply(commands.GiveHint("look at zone")))[0] == ZONE
    here = searched.apply(commands.Add(POSTAGE)).apply(commands.Confirm(SHARE))
    hinted = here.apply(commands.GiveHint("look at zone"))
    assert answer_of(hinted)[:3] == answer_of(finished(hinted))[:3] == [SHARE, POSTAGE, ZONE]


def test_a_hint_in_plain_words_moves_the_ranking_at_once(searched):
    hinted = searched.apply(commands.GiveHint("something about kilos"))
    assert ranked(hinted)[0] == "bookshop/shipping.py::started_kilos"


def test_a_hint_does_not_bring_back_what_was_ruled_out_and_says_so(searched):
    hinted = searched.apply(commands.NotHere(TOTAL)).apply(commands.GiveHint("see invoice_total"))
    assert TOTAL not in ranked(hinted)
    assert hinted.step.change.summary.endswith("invoice_total stays ruled out.")


def test_the_newer_of_two_hints_stands(searched):
    here = searched.apply(commands.GiveHint("look at zone")).apply(commands.GiveHint("not zone"))
    assert ZONE not in answer_of(here)


def test_a_wrong_reading_is_turned_round_whole_or_by_clause(searched):
    hinted = searched.apply(commands.GiveHint("zone, not postage"))
    turned = hinted.apply(commands.TurnHint("H1"))
    assert reading(turned) == [(True, (ZONE,)), (False, (POSTAGE,))]
    assert (ranked(turned)[0], ZONE in turned.cig.mapped) == (POSTAGE, False)
    assert reading(turned.apply(commands.Expand())) == reading(turned)
    assert set(ranked(hinted.apply(commands.TurnHint("H1", 2)))[:2]) == {ZONE, POSTAGE}


def test_a_replaced_hint_keeps_its_id_and_leaves_nothing_behind(searched):
    hinted = searched.apply(commands.GiveHint("look at zone"))
    replaced = hinted.apply(commands.GiveHint("look at postage", replacing="H1"))
    assert [(it.id, it.text) for it in replaced.cig.evidence.hints] == [("H1", "look at postage")]
    assert ranked(replaced) == ranked(searched.apply(commands.GiveHint("look at postage")))


@pytest.mark.parametrize("hint", ["look at zone", "not invoice_total", "the weight of an order"])
def test_a_withdrawn_hint_leaves_the_ranking_as_it_was(searched, hint):
    hinted = searched.apply(commands.GiveHint(hint))
    assert ranked(hinted) != ranked(searched)
    withdrawn = hinted.apply(commands.Withdraw("H1"))
    assert (ranked(withdrawn), answer_of(withdrawn)) == (ranked(searched), answer_of(searched))


def test_what_the_person_built_on_a_hint_outlives_it(searched):
    confirmed = searched.apply(commands.GiveHint("look at zone")).apply(commands.Confirm(ZONE))
    assert ranked(confirmed.apply(commands.Withdraw("H1")))[0] == ZONE


def test_a_hint_given_without_the_repository_is_read_once_that_is_back(searched, shop, home):
    away = shop.rename(shop.with_name("away"))
    shutil.rmtree(home / "cache")
    hinted = resume(Workspace(), searched.exploration.id).apply(commands.GiveHint("look at zone"))
    assert "the scores follow at the next iteration" in hinted.step.change.summary
    away.rename(shop)
    assert ranked(hinted.apply(commands.Expand()))[0] == ZONE


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (commands.Withdraw("H2"), "no evidence H2 at this step. Choose one of H1"),
        (commands.GiveHint("zone", "H2"), "no hint H2"),
        (commands.TurnHint("H1", 2), "H1 has 1 clause,"),
        (commands.GiveHint("a" * 5001), "longer than 5,000"),
    ],
)
def test_a_refusal_gives_the_reason(searched, command, reason):
    with pytest.raises(UserError, match=reason):
        searched.apply(commands.GiveHint("look at zone")).apply(command)
