"""Bundles and declarations repeat the product's names, and seldom hold the fault."""

import pytest

from core.evidence.report.relevance import retrieve

ROUNDING = "export function roundPrice(price) { return Math.floor(price); }\n"
DECLARED = "export function roundPrice(price: number): number;\n"


def best_file(rdfs, report):
    [first] = retrieve(rdfs, report).best(1)
    return rdfs.vertex_at(first).path


def test_a_committed_bundle_ranks_below_its_source(graph_of):
    rdfs = graph_of({"dist/price.js": ROUNDING, "src/money.js": ROUNDING})
    assert best_file(rdfs, "`roundPrice` rounds each price down") == "src/money.js"


@pytest.mark.parametrize("path", ["build/price.js", "src/build/price.js"])
def test_a_builds_folder_may_hold_source(graph_of, path):
    rdfs = graph_of({path: ROUNDING, "src/cart.js": "export function addPrice(price) {}\n"})
    assert best_file(rdfs, "Each price is rounded down") == path


def test_a_declaration_ranks_below_the_code_but_can_be_found(graph_of):
    options = "export interface RetryOptions { delay: number }\n"
    rdfs = graph_of({"price.d.ts": DECLARED + options, "src/money.js": ROUNDING})
    assert best_file(rdfs, "`roundPrice` rounds prices down") == "src/money.js"
    assert best_file(rdfs, "`RetryOptions` has no limit") == "price.d.ts"
