"""Each export says how a link is known, and keeps the value on it as text."""

import re

from core.cig.graph import Basis
from core.mermaid import flowchart
from service.exploring.explorer import resume
from service.exports import Format, export
from tests.exports.links import ODD_VALUE, with_known_links


def test_a_basis_and_its_value_are_stored(workspace):
    id_ = with_known_links(workspace, "courier", [ODD_VALUE, None]).exploration.id
    assert [(it.basis, it.value) for it in resume(workspace, id_).cig.edges[:3]] == [
        (Basis.OBSERVED, ODD_VALUE),
        (Basis.ESTIMATED, ""),
        (Basis.TESTED, ""),
    ]


def test_mermaid_and_markdown_tell_known_links_from_estimates(workspace):
    explorer = with_known_links(workspace, "courier", ["size['w'] = 9", None])
    observed, estimated, tested = explorer.cig.edges[:3]
    for chart in (export(explorer, Format.MERMAID), flowchart(explorer.cig, str)):
        assert f"""{observed.cause} ==>|"observed: size['w'] = 9"| {observed.effect}""" in chart
        assert f"{estimated.cause} -->|{estimated.psi:.2f}| {estimated.effect}" in chart
        assert f'{tested.cause} ==>|"tested"| {tested.effect}' in chart
    markdown = export(explorer, Format.MARKDOWN)
    for said in ("(observed: `size['w'] = 9`)", "(estimated, ψ 0.", "(tested)"):
        assert said in markdown


def test_a_value_cannot_end_its_label(workspace):
    explorer = with_known_links(workspace, "courier", [f"{ODD_VALUE}\n```\nclick I call x()"])
    exported, for_model = export(explorer, Format.MERMAID), flowchart(explorer.cig, str)
    assert "<" not in exported
    for chart in (exported, for_model):
        assert "`" not in chart
        assert [line.count('"') for line in chart.splitlines() if "click I" in line] == [2, 2, 2]


def test_the_replay_cuts_no_label(workspace):
    page = export(with_known_links(workspace, "courier", ["a_long_name" * 5]), Format.HTML)
    labels = re.findall(r"u003e([^\\]*)\\u003c/text", page)
    assert labels
    assert not [it for it in labels if it.startswith("observed:")]


def test_the_replay_names_each_basis_and_keeps_a_value_as_text(workspace):
    page = export(with_known_links(workspace, "courier", [ODD_VALUE]), Format.HTML)
    assert "(observed: rows[" in page
    assert "(estimated, " in page
    assert "u003cimg" not in page
