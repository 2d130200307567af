"""Says in a sentence what a search or an iteration did."""

from core.cig.graph import Cig, SubIssue
from core.exploration.steps import Draft
from core.words import counted, listed


def summary_of(before: Cig, draft: Draft, added: list[SubIssue]) -> str:
    rejected = [sub_issue.id for sub_issue in added if sub_issue.pruned]
    review = f" You rejected {listed(rejected)}." if rejected else ""
    if draft.chosen is None or draft.observation is None:
        again = " again" if before.sub_issues else ""
        return f"searched{again} for the symptoms and found {len(added) or 'none'}.{review}"
    turn = "" if before.queue[:1] == [draft.chosen] else " out of turn"
    expanded = f"expanded {draft.chosen} (Ψ {before.influence(draft.chosen):.2f}){turn}"
    observed = {neighbour.vertex.id for neighbour in draft.observation.neighbours}
    if unticked := draft.observation.unticked:
        expanded += f" without the {len(unticked)} that you unticked"
    if not observed and not added:
        return f"{expanded}, which has no neighbours left to look at."
    kept = observed.intersection(id_ for sub_issue in added for id_ in sub_issue.vertices)
    left_out = draft.observation.left_out
    looked = f"the best {len(observed)} of " if left_out else ""
    looked += counted(len(observed) + left_out, "neighbour")
    others = [sub_issue.id for sub_issue in added if observed.isdisjoint(sub_issue.vertices)]
    also = f" It added {listed(others)} from further away." if others else ""
    return f"{expanded}, looked at {looked} and kept {len(kept) or 'none'}.{also}{review}"
