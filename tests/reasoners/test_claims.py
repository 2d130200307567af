"""What the reasons claim agrees with the lines that are marked, and with what ran."""

import dataclasses

from core.evidence.branch_evidence import LoadedEvidence
from core.exploration import commands
from service.exploring.explorer import start
from service.exploring.json_output import exploration_document
from service.exploring.locations import evidence_lines
from service.exploring.stored_code import code_of
from service.exports.markdown import as_mermaid
from service.rendering.highlighting import highlight
from tests.runs.shop import run_of
from tests.support import SHARE, finished, write

RENDER = "bookshop/invoices.py::render_invoice"
PRICES = '''\
def settle(order):
    """Settles an order.

    A wholesale rebate is rounded down.

    It gives the price.
    """
    return trim(order)

def trim(order):
    return order.wholesale_rebate
'''


def test_the_line_that_a_reason_names_is_marked_in_its_subject(workspace, tmp_path):
    project = write(tmp_path / "prices", {"a.py": PRICES})
    done = finished(start(workspace, str(project), "An order's wholesale rebate is rounded down"))

    def said_and_marked(id_):
        vertex = done.cig.vertices[id_]
        listing = highlight(vertex, code_of(done, vertex), evidence_lines(done, vertex))
        return done.cig[done.cig.mapped[id_]].evidence, listing.pointed

    said, marked = said_and_marked("a.py::settle")
    assert (" at line 4: " in said[0], marked) == (True, [4, 8])
    said, marked = said_and_marked("a.py::trim")
    assert said[0].startswith("`settle` (line 8) passes `order` to `trim`")
    assert (" at line 11: " in said[1], marked) == (True, [11])


def test_code_of_an_earlier_test_or_another_language_is_not_said_to_be_idle(searched):
    ran = searched.apply(run_of())
    [run], vertex = ran.loaded_evidence.failing, ran.rdfs()[RENDER]
    assert ran.loaded_evidence.did_not_run(vertex)
    assert not ran.loaded_evidence.did_not_run(
        dataclasses.replace(vertex, id="a.js::f", path="a.js")
    )
    earlier = dataclasses.replace(
        run,
        passed_tests=["test_first"],
        passed_lines={vertex.path: {vertex.span[1]: 1}},
        digests={vertex.path: vertex.digest},
    )
    assert not LoadedEvidence((earlier,)).did_not_run(vertex)


def test_a_cause_that_did_not_run_says_so_while_the_run_stands(searched):
    def idle(explorer):
        sub_issues = exploration_document(explorer).cig.sub_issues
        return {id_ for it in sub_issues if it.did_not_run for id_ in it.vertices}

    both = searched.apply(commands.Confirm(RENDER)).apply(commands.Confirm(SHARE))
    ran = both.apply(run_of())
    assert idle(ran) & {RENDER, SHARE} == {RENDER}
    assert f"{ran.cig.mapped[RENDER]} (did not run): " in as_mermaid(ran)
    assert idle(both) == idle(ran.apply(commands.Withdraw("R1"))) == set()
