"""The product's own backticks become marked names. A person's stay as they were typed."""

from dataclasses import replace
from types import SimpleNamespace

from core.cig.authors import PERSON
from core.exploration import commands
from core.exploration.branches import branches
from core.exploration.steps import StepKind
from core.reasoners.offline.reasoner import OfflineReasoner
from service.exports import Format, export
from service.rendering.templates import render

TYPED = "`<b>` & co"
MARKED = '<span class="gl-name">&lt;b&gt;</span> &amp; co'


def test_the_replay_and_explain_mark_the_reasoners_names(searched):
    after = searched.apply(commands.Expand(), OfflineReasoner())
    change = after.step.change
    assert "`" in after.cig[change.added[0]].text
    context = {"change": change, "before": searched.cig, "after": after.cig}
    assert "`" not in render("explanation", parts=(), part="reason", **context)
    steps = export(after, Format.HTML).partition('id="steps"')[2].partition("</script>")[0]
    assert "gl-name" in steps
    assert "`" not in steps


def test_a_summary_is_marked_unless_it_may_quote_the_person(searched):
    hint = replace(searched.markers[0], author=PERSON, kind=StepKind.HINT, summary=TYPED)
    for marker, shown in [
        (hint, "`&lt;b&gt;` &amp; co"),
        (replace(hint, kind=StepKind.TRIAL), MARKED),
    ]:
        assert shown in render("compare_title", last=marker)
        assert shown in render("branches", branches=branches([marker]), here=0)
    status = render("debug_status", live=SimpleNamespace(task=TYPED))
    assert MARKED in status
    assert 'title="&lt;b&gt; &amp; co"' in status
