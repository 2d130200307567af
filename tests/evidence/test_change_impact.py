from core.exploration import commands
from service.exploring.explorer import start
from service.exploring.locations import explained_locations
from tests.support import write

WRITERS = {
    "base.py": "class Writer:\n    def quote(self, cell): ...\n",
    **{
        f"{kind}.py": f"""
            from base import Writer

            class {kind.title()}Writer(Writer):
                def quote(self, cell):
                    return cell.replace("'", "") + {kind!r}
        """
        for kind in ("csv", "tsv")
    },
    "pages.py": "".join(f"def export_page_{n}(table):\n    return table\n\n" for n in range(12)),
    "reading.py": "def unescape(text):\n    return text\n",
}
CSV, TSV = "csv.py::CsvWriter.quote", "tsv.py::TsvWriter.quote"


def test_confirm_offers_what_tends_to_change_with_it(workspace, tmp_path):
    project = write(tmp_path / "writers", WRITERS)
    searched = start(
        workspace, str(project), "A quoted cell of an exported table loses a character"
    )
    explorer = searched.apply(commands.Search()).apply(commands.Confirm(CSV))
    first, second = explained_locations(explorer)[:2]
    assert (first.id, second.id, second.in_answer) == (CSV, TSV, False)
    assert "may have to change too: it overrides the same method" in second.reason
    assert TSV not in explorer.apply(commands.NotHere(TSV)).cig.companions
    assert explorer.apply(commands.NotHere(CSV)).cig.companions == {}


def test_only_an_override_or_a_twin_is_offered_and_the_rest_only_rises(workspace, tmp_path):
    twin = "def {}(row):\n    return row.gross_weight - row.tare_weight * row.pallets\n"
    files = {"sea.py": twin.format("by_sea"), "air.py": twin.format("by_air")}
    project = write(tmp_path / "writers", WRITERS | files)
    searched = start(workspace, str(project), "A quoted cell is wrong").apply(commands.Search())
    assert list(searched.apply(commands.Confirm(CSV)).cig.companions) == [TSV]
    (offered,) = searched.apply(commands.Confirm("sea.py::by_sea")).cig.companions.values()
    assert (offered.vertex.name, offered.reason) == ("by_air", "has much the same code as by_sea")
    alone = searched.apply(commands.Confirm("reading.py::unescape"))
    following = explained_locations(alone)[1:6]
    assert alone.cig.companions == {}
    assert {it.id for it in following} == alone.cig.related.keys()
    assert not any("have to change" in it.reason for it in following)


def test_the_offer_outlives_a_fix_that_cuts_the_ties(workspace, tmp_path):
    project = write(tmp_path / "writers", WRITERS)
    explorer = start(workspace, str(project), "A quoted cell of an exported table is wrong")
    explorer = explorer.apply(commands.Search()).apply(commands.Confirm(CSV))
    offered = list(explorer.cig.companions)
    for body in ("def quote(self, it): ...", "def quoted(self): ..."):
        write(project, {"csv.py": f"class CsvWriter:\n    {body}\n"})
        explorer = explorer.apply(commands.ChangeSource(str(project)))
        assert list(explorer.cig.companions) == offered
        assert explorer.cig.companions[TSV].reason.count("as it was confirmed") == 1
