import pytest

from core.cig.iteration import MOST_OBSERVED
from core.evidence.report.relevance import retrieve
from core.exploration import commands
from service.exploring.explorer import start
from tests.support import SHARE, TOTAL, finished, score_of, write


def names_along(explorer, vertex):
    location = next(found for found in explorer.step.ranking.functions if found.id == vertex)
    return [explorer.cig[id_].mappings[0].vertex.name for id_ in location.chain]


@pytest.fixture
def explore(workspace, tmp_path):
    def explore(files, issue):
        return start(workspace, str(write(tmp_path / "project", files)), issue).apply(
            commands.Search()
        )

    return explore


def test_it_reaches_a_cause_that_the_search_did_not(searched):
    assert searched.cig["S1"].vertices == [TOTAL]
    assert SHARE not in searched.cig.mapped
    done = finished(searched)
    assert names_along(done, SHARE)[:2] == ["share_of", "discount_for"]
    assert done.cig[done.cig.mapped[SHARE]].text == (
        "`discount_for` (line 30) passes `subtotal` and `coupon.size` to `share_of` "
        "and returns the result."
    )


def test_a_trail_goes_through_an_interface(explore):
    files = {
        "Till.java": "class Till { int amountDue(Rule rule) { return rule.apply(); } }",
        "Rule.java": "interface Rule { int apply(); }",
        "Flat.java": "class Flat implements Rule { public int apply() { return 1; } }",
    }
    done = finished(explore(files, "`amountDue` is too low"))
    assert names_along(done, "Flat.java::Flat.apply()") == [
        "Flat.apply()",
        "Rule.apply()",
        "Till.amountDue(Rule)",
    ]


def test_it_follows_a_dispatch_table(explore):
    source = """
        def glue(left, right): return left + right
        JOINERS = {"&": glue}
        def combine(op, parts): return JOINERS[op](*parts)
    """
    done = finished(explore({"a.py": source}, "`combine` gives nonsense"))
    assert names_along(done, "a.py::glue") == ["glue", "JOINERS", "combine"]


@pytest.mark.parametrize(
    "frame",
    [
        'File "/srv/env/site-packages/app/b.py", line 40, in load',
        r'File "C:\Users\someone\app\b.py", line 2, in load',
        "app/b.py:2: in load",
        "/srv/app/b.py in load(x)",
    ],
)
def test_a_traceback_tells_namesakes_apart(explore, frame):
    files = dict.fromkeys(["app/a.py", "app/b.py", "app/c.py"], "def load(x):\n    return x")
    first = explore(files, f"It crashes\n\n{frame}").cig["S1"]
    assert (first.vertices, first.text) == (
        ["app/b.py::load"],
        "`load` is where the traceback ends.",
    )


def test_a_quoted_message_is_evidence(explore):
    source = "def a(n): raise ValueError(f'{n} widgets will not fit the crate')\ndef b(): 'crate'"
    first = explore({"a.py": source}, "Odd error: 12 widgets will not fit the crate").cig["S1"]
    assert (
        first.text
        == "`a` holds a message that the report quotes (“widgets will not fit the crate”)."
    )


def test_a_hint_is_taken_up_and_stays_through_the_next_iteration(searched):
    hinted = searched.apply(commands.GiveHint("Look at started_kilos"))
    for cig in (hinted.cig, hinted.apply(commands.Expand()).cig):
        assert "your hint points at" in cig[cig.mapped["bookshop/shipping.py::started_kilos"]].text


def test_a_qualified_hint_names_no_namesake(explore):
    source = "class Cart:\n  def total(s): ...\nclass Bill:\n  def total(s): ..."
    hinted = explore({"a.py": source}, "It fails").apply(commands.GiveHint("Look at Cart.total"))
    (clause,) = hinted.cig.evidence.hints[0].clauses
    assert clause.code == ("a.py::Cart.total",)


def test_pruned_code_is_not_proposed_again(searched):
    done = finished(searched.apply(commands.Prune("S1")))
    again = done.apply(commands.Search())
    assert again.step.change.added
    assert [x.id for x in again.cig.sub_issues if TOTAL in x.vertices] == ["S1"]


def test_an_issue_about_something_else_finds_nothing(explore):
    searched = explore({"a.py": "def f(): ..."}, "Zebras 斑马")
    assert (searched.cig.sub_issues, searched.step.ranking.files) == ((), ())


def test_a_hub_is_capped(explore):
    source = "def hub(): ...\n" + "".join(f"def f{n}(): return hub()\n" for n in range(300))
    observation = (
        explore({"a.py": source}, "`hub` fails")
        .apply(commands.Expand("S1"))
        .step.change.observation
    )
    assert len(observation.neighbours) == MOST_OBSERVED
    assert observation.left_out > 270


JAVA = "package app; class {0} {{ int load(int x) {{ return x; }} }}"


@pytest.mark.parametrize(
    ("path", "source", "trace", "expected"),
    [
        ("src/app/{0}.java", JAVA, "at app.B.load(B.java:9)", "src/app/B.java::B.load(int)"),
        (
            "app/{0}.js",
            "export function load(x) {{ return x }}",
            r"at load (C:\work\node_modules\app\B.js:9:1)",
            "app/B.js::load",
        ),
        (
            "app/{0}.ts",
            "export function load(x: number) {{ return x }}",
            "load@http://localhost:3000/app/B.ts?t=1:9:1",
            "app/B.ts::load",
        ),
        (
            "app/{0}.go",
            "package app\ntype {0} struct{{}}\nfunc (it *{0}) Load() {{}}",
            "example.org/app.(*B).Load(...)\n\t/go/pkg/mod/example.org/app@v1.2.0/app/B.go:9 +0x1",
            "app/B.go::B.Load",
        ),
    ],
)
def test_the_traces_of_other_languages(explore, path, source, trace, expected):
    files = {path.format(name): source.format(name) for name in "ABC"}
    first = explore(files, f"It crashes\n\n{trace}").cig["S1"]
    assert first.vertices == [expected]
    assert first.text.endswith("is where the traceback ends.")


def test_a_frame_finds_a_file_at_the_root_of_a_versioned_go_module(explore):
    files = {f"{n}.go": f"package app\nfunc (it *{n}) Load() {{}}\ntype {n} int" for n in "ab"}
    trace = "example.org/app.(*b).Load(...)\n\t/go/pkg/mod/example.org/app@v1.2.0/b.go:9 +0x1"
    assert explore(files, f"It crashes\n\n{trace}").cig["S1"].vertices == ["b.go::b.Load"]


def test_a_report_in_chinese_names_code(explore):
    source = "def total(x): return x\ndef postage(x): return x\ndef weight(x): return x"
    first = explore({"a.py": source}, "金额不对\n\n调用postage的时候，结果多了一分钱。").cig["S1"]
    assert first.text == "`postage` is named in the report."


def test_a_link_to_a_line_is_evidence(explore):
    issue = "Wrong here: https://example.org/shop/blob/main/a.py#L2"
    first = explore({"a.py": "def f(): ...\ndef g(): ..."}, issue).cig["S1"]
    assert first.text == "`g` holds a line that the report points to (line 2)."


def test_code_pasted_into_the_report_is_evidence(explore):
    line = "return (width + 2 * margin) // columns - gutter[0] * (columns - 1)"
    source = f"def f(): {line}\ndef g(): return width, margin, columns, gutter"
    first = explore({"a.py": source}, f"Off by one\n\n    {line}").cig["S1"]
    assert first.text == "`f` holds code that the report repeats."


@pytest.mark.parametrize("filler", ["a", "a.", "a/b.py:1 ", " ", "<!--", "`", "at a (", "\n", "汉"])
def test_a_megabyte_of_noise_hides_nothing(graph_of, filler):
    rdfs = graph_of({"a.py": "def total(): ...\ndef postage(): ..."})
    issue = f"It fails\n{filler * (1_000_000 // len(filler))}\n\nLook at postage()"
    assert rdfs.ids[retrieve(rdfs, issue).best(1)[0]] == "a.py::postage"


def test_the_answer_is_as_large_as_the_doubt(explore):
    files = dict.fromkeys(["a.py", "b.py", "c.py"], "def load(x):\n    return x")

    def answer(issue):
        return [it.id for it in explore(files, issue).step.ranking.functions if it.in_answer]

    assert answer("`load` fails") == ["a.py::load", "b.py::load", "c.py::load"]
    assert answer("`b.load` fails, at b.py:2") == ["b.py::load"]


def test_a_suspect_raises_what_it_uses_until_it_is_pruned(explore):
    source = "def top(): return used()\ndef used(): 'wobble'\ndef idle(): 'wobble'"
    done = finished(explore({"a.py": source}, "`top` has a wobble"))
    assert score_of(done, "a.py::used") > score_of(done, "a.py::idle")
    pruned = done.apply(commands.Prune("S1"))
    assert [it.id for it in pruned.step.ranking.functions] == ["a.py::idle"]


def test_not_here_passes_the_suspicion_on(searched):
    plain = searched.apply(commands.Expand())
    cleared = searched.apply(commands.NotHere(TOTAL)).apply(commands.Expand())
    (cause,) = plain.cig[plain.step.change.added[0]].vertices
    assert score_of(cleared, cause) > 2 * score_of(plain, cause)


@pytest.mark.parametrize("text", ["It rounds down.", "share_of uses the wrong rounding."])
def test_a_score_that_the_person_gave_is_not_revised(searched, text):
    added = searched.apply(commands.Add(SHARE, text, psi=0.1))
    assert score_of(added.apply(commands.Expand()), SHARE) == 0.9


def test_other_words_change_no_score(searched):
    reworded = searched.apply(commands.Reword("S1", "The total is off."))
    assert score_of(reworded.apply(commands.Expand()), TOTAL) == score_of(
        searched.apply(commands.Expand()), TOTAL
    )


def test_evidence_goes_with_the_code_that_it_is_about(searched):
    both = searched.apply(commands.Map("S1", SHARE))
    assert both.apply(commands.Unmap("S1", SHARE)).cig["S1"].evidence == both.cig["S1"].evidence
    assert both.cig["S1"].evidence != ()
    assert both.apply(commands.Unmap("S1", TOTAL)).cig["S1"].evidence == ()


@pytest.mark.parametrize(
    ("issue", "is_named"), [("Rebate.apply is wrong", False), ("new Rebate(5) is wrong", True)]
)
def test_a_class_name_means_its_constructor_only_in_a_call(graph_of, issue, is_named):
    rdfs = graph_of({"R.java": "class Rebate { Rebate(int a) { } int apply() { return 1; } }"})
    named = retrieve(rdfs, issue).mentions.named
    assert (rdfs.positions["R.java::Rebate.Rebate(int)"] in named) == is_named


def test_a_named_method_outranks_the_constructor_of_its_class(explore):
    members = "int a; PercentRebate(int a) { this.a = a; } int apply(int b) { return b * a; }"
    searched = explore(
        {"R.java": f"class PercentRebate {{\n{members} }}"}, "PercentRebate.apply errs"
    )
    assert searched.step.ranking.ids["functions"][0] == "R.java::PercentRebate.apply(int)"
