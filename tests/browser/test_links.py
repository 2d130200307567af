"""The causal graph says how each link is known."""

import pytest
from playwright.sync_api import expect

from tests.exports.links import ODD_VALUE, with_known_links

# The edges that pass through a label or a node, or whose label lies on another.
STRUCK_LABELS = """() => {
  const all = (selector) => [...document.querySelectorAll(`.gl-causes ${selector}`)];
  const paths = all(".edgePaths > path");
  const labels = paths.map((path) => path.label.getBoundingClientRect());
  const nodes = all("g.node > rect").map((it) => it.getBoundingClientRect());
  const meet = (a, b) =>
    a.left + 2 < b.right && b.left + 2 < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  return paths.filter((path, index) => {
    const points = Array.from({ length: path.getTotalLength() }, (_, at) => {
      const { x, y } = path.getPointAtLength(at).matrixTransform(path.getScreenCTM());
      return new DOMRect(x, y);
    });
    return [...labels, ...nodes].some((box) => points.some((it) => meet(it, box)))
      || labels.slice(0, index).some((it) => meet(it, labels[index]));
  }).map((path) => path.id);
}"""
# The names whose last part is cut.
CUT_NAMES = """() => [...document.querySelectorAll(".gl-qualified > :last-child")]
  .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent)"""
CUT_LABELS = """() => [...document.querySelectorAll(".gl-causes .edgeLabels span")]
  .filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent)"""


@pytest.mark.parametrize("demo", ["courier", "rota"])
def test_known_links_stand_out_and_no_edge_strikes_its_label(demo, app):
    values = [ODD_VALUE, "size['w'] = 9", None]
    app.open_from_history(with_known_links(app.workspace(), demo, values))
    expect(app.causes.get_by_title(f"observed: {ODD_VALUE}").first).to_be_visible()
    expect(app.causes.get_by_title("estimated, ψ").first).to_be_visible()
    expect(app.causes).to_contain_text("bold ●: observed in the run")
    expect(app.causes.locator("img")).to_have_count(0)
    thin, bold = (
        app.causes.locator(f"path[data-basis={it}]").first.evaluate(
            "path => parseFloat(getComputedStyle(path).strokeWidth)"
        )
        for it in ("estimated", "observed")
    )
    assert bold >= 2 * thin
    assert app.page.evaluate(STRUCK_LABELS) == []
    assert app.page.evaluate(CUT_NAMES) == []
    assert app.page.evaluate(CUT_LABELS) == []


def test_a_bad_field_links_its_reader_to_the_call_that_left_it(app):
    app.open()
    app.page.locator(".st-key-ask-stockroom").get_by_role("button").click()
    expect(app.node("Q")).to_contain_text("Item.available")
    app.settle()
    for path in ("self", "self.reserved"):
        app.question.locator(f'[data-path="{path}"] > .gl-value-row').last.click()
    app.page.keyboard.press("x")
    app.reads("self.reserved is bad")
    expect(app.causes).to_contain_text("observed: self.item.reserved = -1")
    expect(app.causes.locator('[data-tags~="bad_input"]')).to_contain_text("Item.available")
    expect(app.causes.locator('[data-tags~="question"]')).to_contain_text("Order.amend")
    expect(app.node("Q")).to_have_count(0)
