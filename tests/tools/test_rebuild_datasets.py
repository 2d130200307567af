import csv
import json
from collections import defaultdict

from tests.evaluation.support import CODE, RATE_FIX, TOTAL, TOTAL_FIX, jsonl
from tests.support import write
from tools.datasets import rebuild


def test_rows_are_rebased_onto_their_releases(home, tmp_path, capsys):
    write(home / "releases/shop-1.0", {"shop/cart.py": "import os\n" + CODE["shop/cart.py"]})
    listed = "instance_id,dataset,language,release,file\n"
    listed += "one,Public,python,pypi:shop==1.0,python\ntwo,Public,go,,multilingual\n"
    listed += "three,Other,go,,multilingual\nfour,Public,python,,set-aside\n"
    report = "In /home/someone/shop, says someone@mail.invalid"
    public = {"repo": "acme/shop", "base_commit": "abc", "problem_statement": report}
    public["patch"] = TOTAL_FIX + RATE_FIX
    public["edit_functions"] = ["shop/cart.py:Cart.total"]
    rows = jsonl(public | {"instance_id": id_} for id_ in ("one", "two", "four", "unlisted"))
    write(tmp_path, {"instances.csv": listed, "public.jsonl": rows})

    assert rebuild.main(tmp_path, [tmp_path / "public.jsonl"], tmp_path / "instances.csv") == 1
    assert "three: It is in none of the files" in capsys.readouterr().err
    one = json.loads((tmp_path / "python.jsonl").read_text())
    assert one["problem_statement"] == "In /home/user/shop, says user@example.com"
    assert "@@ -1,4 +1,4 @@\n import os\n" in one["patch"]
    assert list(one["gold"].values()) == [["shop/cart.py"], ["shop/cart.py::Cart"], [TOTAL]]
    assert json.loads((tmp_path / "multilingual.jsonl").read_text())["patch"] == public["patch"]
    four = json.loads((tmp_path / "set-aside.jsonl").read_text())
    assert (four["source"], four["gold"]) == ("https://github.com/acme/shop", one["gold"])


def test_no_project_that_is_set_aside_is_tuned_on():
    projects = defaultdict(set)
    for row in csv.DictReader(rebuild.INSTANCES.read_text(encoding="utf-8").splitlines()):
        projects[row["file"]].add(row["instance_id"].rpartition("-")[0])
    assert projects["set-aside"]
    assert projects["set-aside"].isdisjoint(projects["python"] | projects["tuning"])
