import csv
import io
import json

import pytest

from core.errors import UserError
from service.evaluation.datasets import Row, read_dataset
from tests.evaluation.support import TOTAL_FIX, jsonl, row

REPORT = 'The café’s "total"; is wrong\nFind, patch, test\n' + "x" * 140_000
RECORDS = [
    row("one", "pypi:shop==1", REPORT),
    {"instance_id": "two", "repo": "acme/shop", "base_commit": "abc1234"}
    | {"problem_statement": "Slow", "patch": TOTAL_FIX},
]
ROWS = [
    Row("one", "pypi:shop==1", None, REPORT, TOTAL_FIX),
    Row("two", "https://github.com/acme/shop", "abc1234", "Slow", TOTAL_FIX),
]


def table(records, delimiter=",", above=""):
    buffer = io.StringIO(newline="")
    names = list(dict.fromkeys(name for record in records for name in record))
    writer = csv.DictWriter(buffer, names, delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    for record in records:
        writer.writerows([record, {}])
    return above + buffer.getvalue() + "\n"


SHAPES = {
    "lines": "\n" + jsonl(RECORDS).replace("\n", "\n \n"),
    "array": json.dumps(RECORDS, indent=2, ensure_ascii=False),
    "fenced": f"```json\n// Ours\n{json.dumps(RECORDS)}\n```\n",
    "by id": json.dumps({it["instance_id"]: it for it in RECORDS}),
    "commas": table(RECORDS),
    "semicolons": table(RECORDS, ";", "sep=;\n"),
    "tabs": table(RECORDS, "\t", "Our issues\n\n").replace("problem_st", " Problem St"),
}


def rows_of(text):
    return read_dataset(text.encode(), "data").rows


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_however_it_was_saved(shape):
    assert rows_of(SHAPES[shape]) == ROWS
    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        content = SHAPES[shape].replace("\n", "\r\n").encode(encoding)
        assert read_dataset(content, "data").rows == ROWS


def test_parquet():
    from pyarrow import Table, parquet

    parquet.write_table(Table.from_pylist(RECORDS[1:]), buffer := io.BytesIO())
    assert read_dataset(buffer.getvalue(), "data").rows == ROWS[1:]


@pytest.mark.parametrize("written", [jsonl, table])
def test_multi_swe_bench_gives_the_issues_and_never_the_pull_request(written):
    record = {"org": "acme", "repo": "shop", "number": 7, "base": {"sha": "abc1234"}}
    record |= {"title": "Fix Cart.total", "body": "It changes cart.py", "fix_patch": TOTAL_FIX}
    record["resolved_issues"] = [{"title": "Slow", "body": "Very"}, {"title": "Off", "body": None}]
    source = "https://github.com/acme/shop"
    expected = Row("acme__shop-7", source, "abc1234", "Slow\nVery\n\nOff", TOTAL_FIX)
    assert rows_of(written([record])) == [expected]


def test_a_bad_row_is_named_and_the_others_are_kept():
    no_commit = RECORDS[1] | {"base_commit": None, "patch": ""}
    rows = rows_of(jsonl([RECORDS[1], no_commit]) + '{"instance_id": "cut')
    assert [(it.id, it.flaw) for it in rows] == [
        ("two", None),
        ("two (2)", "It has no patch and no base_commit."),
        ("row 3", "Line 3 is not valid JSON (it is cut off inside a text)."),
    ]


def test_a_relative_source_is_beside_the_dataset(tmp_path):
    (tmp_path / "shop").mkdir()
    (found,) = read_dataset(jsonl([row("one", "shop")]).encode(), "data", tmp_path).rows
    assert found.source == str(tmp_path / "shop")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "graphlocator-evaluation"}', "holds results"),
        ("[]", "holds no issues"),
        ('[{"patch": ', "not valid JSON"),
        ("id,title\n1,Slow", "no column called patch"),
        ('{"patch": "x"}', "No row .* no problem_statement and no source or repo"),
    ],
)
def test_what_is_no_dataset_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        rows_of(text)


@pytest.mark.parametrize("shape", ["commas", "semicolons"])
def test_a_table_that_is_cut_inside_a_quoted_cell(shape):
    with pytest.raises(UserError, match=r"cut off inside a quoted cell.*begins “two”"):
        rows_of(SHAPES[shape][: SHAPES[shape].rindex("@@")])


@pytest.mark.parametrize("write", [jsonl, table])
def test_a_patch_keeps_a_lone_cr(write):
    patch = "--- a/log.txt\n+++ b/log.txt\n@@ -1 +1 @@\n-1%\r9%\n+done\n"
    assert rows_of(write([RECORDS[1] | {"patch": patch}]))[0].patch == patch


@pytest.mark.parametrize("in_cells", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("between_rows", ["\n", "\r\n", "\r"])
def test_rows_and_the_lines_in_cells_may_end_differently(between_rows, in_cells):
    def quoted(cell):
        return '"' + cell.replace('"', '""').replace("\n", in_cells) + '"'

    rows = [f"{it},pypi:shop==1,{quoted(REPORT)},{quoted(TOTAL_FIX)}" for it in ("one", "two")]
    lines = ["Our issues", "id,source,problem_statement,patch", *rows, ""]
    expected = [Row(it, "pypi:shop==1", None, REPORT, TOTAL_FIX) for it in ("one", "two")]
    assert rows_of(between_rows.join(lines)) == expected
