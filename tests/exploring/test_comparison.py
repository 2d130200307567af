"""What Compare counts as the same on both sides."""

from core.exploration import commands
from service.exploring.branch_comparison import compare_actions, tip_through, tips
from service.exploring.explorer import start
from tests.support import ISSUE


def only_here(own, other):
    return [
        it.detail or it.marker.summary for it in compare_actions(own, other) if not it.is_shared
    ]


def test_two_rewordings_are_one_only_if_their_words_are(searched):
    left, right, twin = (searched.apply(commands.Reword("S1", it)) for it in ("A.", "B.", "A."))
    assert (only_here(left, right), only_here(left, twin)) == (["“A.”"], [])


def test_what_a_review_rejected_is_listed(searched):
    proposed = searched.apply(commands.Expand(review=True)).draft.proposal.sub_issues[0]
    left = searched.apply(commands.Accept((proposed.id,), with_revisions=False))
    right = searched.apply(commands.Expand("S1", without=tuple(proposed.vertices)))
    name = proposed.mappings[0].vertex.name
    assert only_here(left, right) == [f"Rejected: {name}. You rejected its revisions."]
    assert only_here(right, left) == [f"Unticked: {name}."]
    assert compare_actions(searched.apply(commands.Expand()), left) == []


def test_a_sub_issue_counts_by_its_code_and_not_by_its_id(searched, workspace, shop):
    def pruned(here, name):
        added = here.apply(commands.Add(name))
        return added.apply(commands.Prune(added.step.change.added[0]))

    left, twin = pruned(searched, "postage"), pruned(searched, "postage")
    other = pruned(start(workspace, str(shop), ISSUE).apply(commands.Search()), "share_of")
    assert left.step.change.summary == other.step.change.summary != twin.step.change.summary
    assert (len(only_here(left, other)), only_here(left, twin)) == (2, [])


def test_an_address_finds_its_branch_after_that_has_grown(searched, workspace):
    (was,) = tips(workspace)
    grown = searched.apply(commands.Expand())
    searched.apply(commands.Prune("S1"))
    assert tip_through(tips(workspace), was.key).step == grown.number
    assert tip_through(tips(workspace), "gone-0") is None
