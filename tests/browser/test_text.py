"""Whatever a person, a file or a model wrote is shown as written, and loads nothing."""

from playwright.sync_api import expect

from tests.support import AWKWARD, write

FILE = "__a__ <b>$x$ :red[y] `z` 中.py"
CODE = f"def __crash__():\n    return '''{AWKWARD}'''\n"


def test_text_stays_text(app, tmp_path):
    project = write(tmp_path / "__shop__ *x*", {FILE: CODE, "<i>__bad__.py": "def ("})
    app.open()
    app.submit(project, f"{AWKWARD}\n\n![x](http://example.invalid/x.png) `__crash__()` fails")
    expect(app.node("I").locator(".nodeLabel")).to_have_text(f"Issue{AWKWARD}")
    expect(app.page.get_by_role("heading", level=1)).to_have_text(AWKWARD)
    expect(app.code).to_contain_text(AWKWARD)
    expect(app.locations).to_contain_text(FILE)
    assert FILE in app.code_graph.evaluate("it => it.graph.data.nodes.map(node => node.label)")

    app.more("Reword")
    app.dialog.get_by_role("textbox").fill(AWKWARD)
    app.press("Save", "reworded S1")
    expect(app.node("S1").locator(".nodeLabel")).to_contain_text(AWKWARD)
    expect(app.node("S1").locator("title")).to_have_text(AWKWARD)
    app.hint(AWKWARD)
    expect(app.evidence().locator(".gl-said")).to_have_text(f"“{AWKWARD}”")
    app.page.keyboard.press("Escape")
    app.more("Find code to add")
    app.type("Find code", "__crash__")
    app.dialog.get_by_role("combobox", name="It causes").click()
    expect(app.page.get_by_role("option").last).to_contain_text(AWKWARD[:60])
    app.page.reload()
    app.menu("1 file not fully read")
    expect(app.page.locator(".gl-steps")).to_contain_text("<i>__bad__.py")
    app.page.keyboard.press("Escape")
    app.node("I").click()
    expect(app.page.get_by_role("region", name="Issue")).to_contain_text("![x](http")

    app.share()
    replay = app.download("HTML", tmp_path / "x.html")
    for page in ("/history", "/compare"):
        app.open(page)
        expect(app.page.locator(".gl-card").get_by_text(AWKWARD).first).to_be_visible()
    app.page.goto(replay.as_uri())
    expect(app.page.locator(".node:visible", has_text="S1 ·")).to_contain_text(AWKWARD)
