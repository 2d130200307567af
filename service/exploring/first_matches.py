"""The first step of an agent's exploration, which the person reads and steers from meanwhile."""

from core.cig.iteration import Proposal
from core.cig.merge import merge_proposal
from core.exploration import commands
from core.exploration.steps import Change, StepKind
from core.progress import Progress
from service.exploring.cursor import Cursor
from service.exploring.stored_code import PendingStep


def list_matches(here: Cursor, command: commands.ListMatches, progress: Progress) -> PendingStep:
    from core.reasoners.agents.proposals import with_retrieved_leads  # late, as only agents do

    case = here.case(here.cig, progress)
    matches = with_retrieved_leads(Proposal(), case)
    cig = merge_proposal(case.cig, matches, command.author, case.cig.unused_number)
    found = "listed the code that matches it" if matches.leads else "found no code that matches it"
    summary = f"read the report and {found}."
    change = Change(StepKind.MATCHES, summary, cig, command.author, command=command)
    return PendingStep(here, here.snapshot, lambda _: change)
