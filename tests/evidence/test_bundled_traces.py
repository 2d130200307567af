"""Traces whose files or lines are a bundler's. Their shapes are those of esbuild and Vite."""

import pytest

from core.evidence.report.relevance import retrieve

PROJECT = {
    "src/index.ts": 'import { checkout } from "./cart";\n\nfunction main() {\n  checkout([]);\n}\n',
    "src/cart.ts": """import { unitPrice, taxer } from "./price";

export function checkout(lines) {
  return lines.map((line) => unitPrice(line));
}

export function invoice(line) {
  return taxer([])(line);
}
""",
    "src/price.ts": """export function label(line) {
  return line.sku;
}

export function unitPrice(line) {
  return 1 - line.offer.rate;
}

export function taxer(rates) {
  function apply(line) {
    return rates[3].share;
  }
  return apply;
}
""",
    "src/admin.ts": "export function unitPrice() {}\nexport function render() {}\n"
    "export function saveOrder() {}\n",
    "jobs.py": """def idle(rows):
    return rows


def retrying(job):
    def attempt():
        return [it.id for it in job()]
    return attempt
""",
}
BUNDLE = "/app/dist/index.js"
CHAIN = ["src/price.ts::unitPrice", "src/cart.ts::checkout", "src/index.ts::main"]
TAXED = ["src/price.ts::taxer", "src/cart.ts::invoice"]


def v8(*frames):
    return "\n".join(f"    at {name} ({place}:9)" for name, place in frames)


def bundled(*names, path=BUNDLE):
    return v8(*((name, f"{path}:{line}") for line, name in enumerate(names, 3)))


TRACES = [
    (bundled("unitPrice", "<anonymous>", "checkout", "main"), CHAIN),
    (bundled("unitPrice2", "checkout$1", "main", path="http://localhost/a/main-B3x.js"), CHAIN),
    # A library in the bundle has a name that the project has too.
    (bundled("render", "unitPrice", "checkout", "main"), CHAIN),
    (bundled("saveOrder", "checkout", "main"), ["src/admin.ts::saveOrder", *CHAIN[1:]]),
    (bundled("render", "saveOrder", "main", path="/other/app.js"), []),
    (bundled("unitPrice", "checkout", path="/app/node_modules/shop/all.js"), []),
    # Vite keeps the files, and moves their lines.
    (v8(("apply", "/app/src/price.ts:2"), ("invoice", "/app/src/cart.ts:12")), TAXED),
    (v8(("eval", "/app/src/price.ts:2"), ("invoice", "/app/src/cart.ts:12")), TAXED),
    (v8(("<anonymous>", "/app/src/cart.ts:8"), ("checkout", "/app/src/cart.ts:7")), CHAIN[1:2]),
    # Right lines place a frame that has no name.
    (
        v8(("<anonymous>", "/app/src/cart.ts:8"), ("checkout", "/app/src/cart.ts:4")),
        ["src/cart.ts::invoice", "src/cart.ts::checkout"],
    ),
    (
        " \u276f unitPrice src/price.ts:6:3\n \u276f src/cart.ts:4:9\n"
        " \u276f main src/index.ts:4:3",
        CHAIN,
    ),
    (
        '  File "/app/jobs.py", line 2, in attempt\n  File "/app/jobs.py", line 2, in <listcomp>',
        ["jobs.py::retrying"],
    ),
]


@pytest.mark.parametrize(("trace", "chain"), TRACES)
def test_frames_are_placed_by_name_where_lines_disagree(graph_of, trace, chain):
    rdfs = graph_of(PROJECT)
    found = retrieve(rdfs, f"TypeError: Cannot read properties of undefined\n{trace}")
    depths = found.mentions.frames
    assert [rdfs.ids[at] for at in sorted(depths, key=depths.get)] == chain


def test_a_bundle_does_not_point_at_its_entry_point(graph_of):
    rdfs = graph_of(PROJECT)
    found = retrieve(rdfs, f"TypeError: it is undefined\n{bundled('unitPrice', 'checkout')}")
    assert {rdfs.ids[at] for at in found.mentions.files} == {"src/price.ts", "src/cart.ts"}
    assert rdfs.ids[found.best(1)[0]] == CHAIN[0]
