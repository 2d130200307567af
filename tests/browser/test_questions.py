"""A run, its questions, and the last good version."""

import re

from playwright.sync_api import expect

from core.evidence.answers import Judgement
from core.exploration import commands
from service.exploring.explorer import start
from tests.runs.shop import FAILING, recording_of, run_of
from tests.support import AWKWARD, ISSUE, SHARE, SHOP, git, write

WRONG = {"invoice_total", "goods_price", "discount_for", "share_of"}


def recorded(app):
    return start(app.workspace(), str(SHOP), ISSUE, evidence=[run_of()]).apply(commands.Search())


def call_of(explorer, name):
    run = explorer.debug_session.tree.run
    return next(at for at, it in enumerate(run.calls) if run.functions[it.function].name == name)


def test_from_an_uploaded_run_by_the_keys_to_a_confirmed_cause(app):
    app.start()
    app.add_evidence()
    expect(app.dialog).to_contain_text("graphlocator trace --output")
    file = {"name": "run.glrun", "mimeType": "application/gzip", "buffer": recording_of(FAILING)}
    app.dialog.locator("input[type=file]").set_input_files(file)
    app.press("Add the run", "added the failing run run.glrun")
    app.holds_evidence("failing run run.glrun")
    expect(app.heading).to_contain_text(re.compile(r"\d+ suspects left"))
    expect(app.node("Q")).to_contain_text("is it right?")
    expect(app.code.locator(".gl-ran").first).to_be_visible()
    assert app.code_graph.evaluate("it => it.graph.data.edges.some(edge => edge.isCall)")

    app.page.keyboard.press("u")
    app.reads("answered “not sure”")
    app.press("Undo", "in which you answered “not sure”")
    while not app.button("Confirm it").count():
        name = app.heading.locator("h2").inner_text()
        if app.button("All good").count():
            app.page.keyboard.press("y")
            app.reads("answered “its inputs were good”")
            continue
        app.page.keyboard.press("w" if name in WRONG else "y")
        app.reads(f"answered “{'wrong' if name in WRONG else 'right'}” of {name}.")
    expect(app.causes.locator('[data-tags~="at_fault"]')).to_contain_text("share_of")
    expect(app.causes).to_contain_text("observed")
    app.press("Confirm it", "confirmed that share_of must change")
    expect(app.page.get_by_role("region", name="What else must change")).to_have_count(0)

    app.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    app.button("Write the note").click()
    app.type("What is wrong there, in your words", "It rounds down.")
    expect(app.dialog.locator("pre")).to_contain_text(". It rounds down.")
    app.settle()
    app.dialog.get_by_role("button", name="Copy").click()
    expect(app.dialog).to_contain_text("Copied")
    assert "`share_of`" in app.page.evaluate("navigator.clipboard.readText()")
    app.page.keyboard.press("Escape")
    expect(app.dialog).to_have_count(0)
    app.share()
    expect(app.page.get_by_role("note")).to_contain_text("run.glrun holds data from the program")


def test_a_call_is_judged_out_of_turn_and_a_contradiction_is_pointed_out(app):
    explorer = recorded(app)
    outer, inner = (call_of(explorer, name) for name in ("discount_for", "share_of"))
    app.show(explorer.apply(commands.AnswerQuestion(Judgement.WRONG, inner)))
    app.code_graph.get_by_role("button", name="Calls").click()
    calls = app.page.get_by_role("region", name="Calls")
    expect(calls.locator(f'[data-call="{inner}"]')).to_contain_text("wrong")
    calls.locator(f'[data-call="{outer}"]').click()
    expect(app.code).to_contain_text("def discount_for")
    app.press("Right", "answered “right” of discount_for")
    expect(app.notice).to_contain_text("A2 and A1 contradict each other")

    app.list("Answers").get_by_label("Withdraw the answer A2").click()
    app.reads("withdrew the answer “right”")
    expect(app.notice).to_have_count(0)
    calls.get_by_role("button", name="Top").click()
    expect(calls.locator("[data-call]")).to_have_count(1)


def test_a_student_answers_first_and_then_sees_what_follows(app):
    app.show(recorded(app))
    app.switch("Explain")
    app.press("Wrong", "answered “wrong”")
    expect(app.question).to_contain_text(
        re.compile(r"a cause of the issue.*Suspects: \d+ → \d+", re.S)
    )
    expect(app.node("Q")).to_have_count(0)
    app.page.keyboard.press("ArrowRight")
    expect(app.question).to_contain_text("Is that right")


def test_a_recorded_value_stays_text(app, tmp_path):
    project = write(tmp_path / "echo", {"echo.py": "def echo(text):\n    return text\n"})
    shown = AWKWARD[:48]
    run = run_of(f"from echo import echo\nassert not echo({shown!r})", project=project)
    explorer = start(app.workspace(), str(project), "`echo` is wrong", evidence=[run])
    app.show(explorer.apply(commands.Search()))
    expect(app.question.locator(".gl-outputs")).to_contain_text(shown)
    expect(app.node("Q")).to_contain_text(shown)


def test_the_version_that_the_report_names_is_offered_and_its_diff_shown(app, shop):
    money = shop / "bookshop/money.py"
    now = money.read_text()
    money.write_text(re.sub(r"(def share_of.*\n)", r"\1    assert 'as it was'\n", now))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["tag", "v4.1"]):
        git(shop, *arguments)
    money.write_text(now)
    git(shop, "commit", "-am", "Drop the <b>check</b>")
    explorer = start(app.workspace(), str(shop), f"{ISSUE}\n\nIt worked in 4.1.")
    app.show(explorer.apply(commands.Search()))

    app.offers.get_by_role("button", name="It worked in 4.1?").click()
    app.reads("1 definition has changed since")
    app.locations.locator(f'[data-location="{SHARE}"]').click()
    app.button("Since 4.1").click()
    expect(app.page.locator(".gl-removed")).to_contain_text("assert 'as it was'")
    app.evidence().get_by_label("as the last good version").click()
    app.reads("withdrew")
    app.locations.locator(f'[data-location="{SHARE}"]').click()
    expect(app.code).to_contain_text("def share_of")
    app.button("Commits").click()
    expect(app.page.get_by_role("group", name="Commits")).to_contain_text("Drop the <b>check</b>")


def test_not_here_on_the_found_function_brings_the_next_question(app):
    explorer = recorded(app)
    app.show(
        explorer.apply(commands.AnswerQuestion(Judgement.WRONG, call_of(explorer, "share_of")))
    )
    app.press("All good", "its inputs were good")
    expect(app.button("Confirm it")).to_be_visible()
    app.press("Not here", "share_of")
    expect(app.question).to_contain_text("Is that right")
    expect(app.heading.locator("h2")).not_to_have_text("share_of")


def test_what_else_must_change_is_shown_after_the_fix(app, shop):
    money = shop / "bookshop/money.py"
    code = money.read_text()
    (shop / "bookshop/tips.py").write_text(code.replace("share_of", "tip_share_of"))  # a twin
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"], ["tag", "v1"]):
        git(shop, *arguments)
    for count in range(4):
        money.write_text(re.sub(r"(def share_of.*\n)", rf"\1    assert {count + 1}\n", code))
        git(shop, "commit", "-am", f"Check {count}")
    explorer = start(app.workspace(), str(shop), ISSUE, evidence=[commands.SetGoodVersion("v1")])
    app.show(explorer.apply(commands.Search()).apply(commands.Confirm(SHARE)))
    money.write_text(re.sub(r"(def share_of.*\n)", r"\1    assert 'fixed'\n", code))
    app.press("Go on with the new code", "went on with the current code")
    expect(app.page.get_by_role("region", name="What else must change")).to_be_visible()
    git(shop, "commit", "-am", "Fix it")
    app.button("Since v1").click()
    commits = app.page.get_by_role("group", name="Commits")
    expect(commits).to_contain_text("was not committed when this code was read")
    expect(commits).to_contain_text("And more before these.")
