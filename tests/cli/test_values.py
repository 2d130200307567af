"""Any shortened value opens from the command line, and while it asks in turn."""

import io
import re
import shlex
import subprocess
from functools import partial

import pytest
from rich.console import Console

from core.evidence.answers import Judgement
from core.exploration import commands
from core.recording.call_view import input_rows, output_rows
from core.recording.path_view import view_path
from core.shell import shell_command, shell_word
from graphlocator.cli.value_printer import PARTS_LISTED, ValuePrinter
from service.exports.archive import import_json
from tests.support import ROOT
from tests.support.boxes import LABEL, ODD_KEYS, call_of_turn, explore_boxes


@pytest.fixture
def boxes(workspace, tmp_path_factory):
    return explore_boxes(workspace, tmp_path_factory)


@pytest.fixture
def value(call, boxes):
    def value(*arguments):
        status, out, err = call("value", boxes.exploration.id, call_of_turn(boxes), *arguments)
        assert status == 0, err
        return out

    return value


@pytest.fixture
def value_json(document, boxes):
    return partial(document, "value", boxes.exploration.id, call_of_turn(boxes))


def read_by_a_shell(words):
    printed = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {words}"], text=True)
    return printed.split("\0")[:-1]


def test_a_call_shows_its_outputs_first_and_a_command_that_opens_what_is_shortened(value, call):
    shown = value()
    assert shown.index("returned") < shown.index("2 → 9") < shown.index("Inputs")
    command = re.search(r"To open a ▸: graphlocator (.*)", shown)[1]
    assert re.search(r"^  \[1\] +1$", call(*read_by_a_shell(command))[1], re.M)


def test_show_and_calls_print_the_rows_that_value_prints(value, call, boxes):
    id_, at = boxes.exploration.id, call_of_turn(boxes)
    assert value() in call("calls", id_, "--beneath", at)[1]
    boxes.apply(commands.Search())
    asked = boxes.debug_session.question
    assert call("value", id_, asked)[1] in call("show", id_)[1]


def test_each_path_that_is_printed_opens_through_a_shell(value, value_json):
    words = re.findall(r"  path: (.*)", value("shelves"))
    opened = [value_json(path)["values"][0]["text"] for path in read_by_a_shell(" ".join(words))]
    assert opened == [key + " is long" * 20 for key in ODD_KEYS]


def test_a_plain_path_is_quoted_so_that_it_can_be_read():
    assert shell_word("box.meta['size']") == "\"box.meta['size']\""
    assert shell_word("box.meta") == "box.meta"


def test_a_changed_part_shows_before_and_after(value, value_json):
    shown = value('box.meta["size"]["w"]')
    assert "['w'], before the call: 2\nbox.meta['size']['w'], after the call: 9\n" in shown
    assert "The call added it." in value("box.meta['turned']")
    assert "The call removed it." in value("box.meta['old']")
    assert "has no such part after the call." in value("box.contents[0]")
    sides = value_json("box.meta['size']['w']")["values"]
    assert [(it["when"], it["text"]) for it in sides] == [("before", "2"), ("after", "9")]


def test_what_holds_a_changed_part_says_that_it_is_from_before_and_lists_the_change(value):
    shown = value("box.meta['size']")
    assert "box.meta['size'], before the call" in shown
    assert re.search(r"box.meta\['size'\]\['w'\] +2 → 9", shown)
    assert "turned" not in shown
    assert (shown.count("['h']"), "As before: 1 part." in shown) == (1, True)


def test_a_text_prints_whole_with_its_lines_and_cannot_drive_the_terminal(value, value_json):
    shown = value("box.label")
    assert "     8 | line 7\\tof the label\\r\n     9 | \\x1b[2J\\x9b\\u202e[red]end\n" in shown
    assert all(line.isprintable() for line in (shown + value() + value("box")).split("\n"))
    assert value_json("box.label")["values"][0]["text"] == LABEL
    assert re.findall(r"(\d) \| ", value("box.label", "--skip", 7)) == ["8", "9"]


def test_the_pages_of_a_list_give_each_kept_part_once(value, value_json, call):
    kept = [it["path"] for it in value_json("returned")["values"][0]["parts"]]
    assert len(kept) > PARTS_LISTED
    seen, page = [], value("returned", "--skip", len(kept) - PARTS_LISTED - 5)
    seen += re.findall(r"^  (\[\d+\])", page, re.M)
    page = call(*shlex.split(re.search(r"For 5 more parts: graphlocator (.*)", page)[1]))[1]
    seen += re.findall(r"^  (\[\d+\])", page, re.M)
    assert [f"returned{it}" for it in seen] == kept[-PARTS_LISTED - 5 :]
    assert "more part" not in page


def test_a_part_that_was_not_kept_gives_the_command_that_keeps_more(value, value_json, call, boxes):
    recorded = shell_command(boxes.debug_session.tree.run.command)
    command = f"graphlocator trace --deep turn --output deep.glrun -- {recorded}"
    assert "list, 100,000 parts" in value("returned")
    assert command in value("returned")
    assert value_json("returned")["record"] == command
    assert value_json("box.meta")["record"] is None
    status, _, said = call("value", boxes.exploration.id, call_of_turn(boxes), "returned[50000]")
    assert (status, "not kept" in said, command in said) == (1, True, True)


@pytest.mark.parametrize(
    ("path", "says"),
    [
        ("box.size", ".meta, .contents and .label"),
        ("crate", "box, n"),
        ("box[", ".meta"),
        ("\x1b[2J", "box"),
    ],
)
def test_a_wrong_path_gets_one_line_that_names_the_parts(call, boxes, path, says):
    status, out, err = call("value", boxes.exploration.id, call_of_turn(boxes), path)
    assert (status, out, says in err) == (1, "", True)
    assert err.removesuffix("\n").isprintable()


def test_a_wrong_call_or_page_is_refused(call, boxes):
    id_, at = boxes.exploration.id, call_of_turn(boxes)
    assert "not 999" in call("value", id_, 999)[2]
    assert "needs a PATH" in call("value", id_, at, "--skip", 1)[2]
    assert "has only 3 parts" in call("value", id_, at, "box", "--skip", 3)[2]


def test_the_json_of_a_call_says_what_changed_and_what_is_cut(value_json):
    shown = value_json()
    assert {"path": "box.meta['size']['w']", "before": "2", "after": "9"} in shown["changes"]
    assert {"path": "box.meta['old']", "before": "1", "after": None} in shown["changes"]
    assert shown["globals"] == {"RATES": "{'north': 1}"}
    assert shown["arguments"]["mark"] == "'wait…'"
    assert {"returned", "shelves"} <= set(shown["cut"])
    assert not {"mark", "n", "RATES"} & set(shown["cut"])
    assert shown["incomplete"] == ["returned"]


def test_the_json_of_a_closure_has_its_variables(boxes, document):
    last = len(boxes.debug_session.tree) - 1
    assert document("value", boxes.exploration.id, last)["closure"] == {"factor": "9"}


def test_paths_open_while_it_asks_in_turn(boxes, call, monkeypatch):
    while (asked := boxes.debug_session.question) != call_of_turn(boxes):
        boxes = boxes.apply(commands.AnswerQuestion(Judgement.UNSURE, asked))
    typed = io.StringIO("box\n.meta\n['size']\nopen n\nRATES\ncrate\nreturned\nmore\nq\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    steps = len(boxes.markers)
    status, _, asked = call("answer", boxes.exploration.id)
    assert (status, asked.count("Is that right"), len(boxes.at_tip().markers)) == (0, 1, steps)
    for said in ("type its path", "box.meta['size'], before", "n: 100000", "['north']", "no crate"):
        assert said in asked
    assert f"[{PARTS_LISTED}]" in asked


def test_every_path_that_a_call_offers_opens_as_text_and_as_json(boxes, value, value_json):
    run, at = boxes.debug_session.tree.run, call_of_turn(boxes)
    offered = {row.path for row in (*output_rows(run, at), *input_rows(run, at)) if row.path}
    for path in sorted({*offered, *value_json()["cut"], "@changes", "box@unnamed"}):
        assert value_json(path)["path"] in value(path)


def test_an_argument_that_is_named_like_an_output_has_its_own_path(value_json):
    assert "input.raised" in value_json()["cut"]
    assert value_json("input.raised")["values"][0]["text"] == "flag " * 100


def test_on_a_terminal_a_long_value_wraps_and_its_path_stays_whole(boxes):
    console = Console(file=io.StringIO(), width=60, force_terminal=True, color_system=None)
    run, at = boxes.debug_session.tree.run, call_of_turn(boxes)
    ValuePrinter(console, "id", run, at).print_path(view_path(run, at, "shelves"))
    *rows, _ = console.file.getvalue().splitlines()
    assert max(map(len, rows)) <= 60
    assert "path: \"shelves['two words']\"" in "\n".join(rows)


def test_show_says_which_call_an_answer_is_about(boxes, call):
    at = call_of_turn(boxes)
    boxes.apply(commands.Search()).apply(commands.AnswerQuestion(Judgement.WRONG, at))
    shown = call("show", boxes.exploration.id)[1]
    assert f"Call {at}. Answer A1, wrong" in shown
    assert f"graphlocator value {boxes.exploration.id} N" in shown


def test_a_run_of_the_last_release_shows_its_texts_and_says_why_they_do_not_open(
    workspace, call, document
):
    old = import_json(workspace, (ROOT / "tests/formats/2/export.json").read_bytes(), "old.json")
    id_ = old.exploration.id
    assert "Order(number=1" in call("value", id_, 1)[1]
    assert "Record the run again" in call("value", id_, 1, "order")[2]
    assert document("value", id_, 1)["changes"] == []
