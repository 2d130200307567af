import json

from benchmarks import rebuild
from tests.evaluation.support import CODE, RATE_FIX, TOTAL, TOTAL_FIX, jsonl
from tests.support import write


def test_rows_are_rebased_onto_their_releases(home, tmp_path, capsys):
    write(home / "releases/shop-1.0", {"shop/cart.py": "import os\n" + CODE["shop/cart.py"]})
    listed = "instance_id,dataset,language,release\n"
    listed += "one,Public,python,pypi:shop==1.0\ntwo,Public,go,\nthree,Other,go,\n"
    report = "In /home/someone/shop, says someone@mail.invalid"
    public = {"repo": "acme/shop", "base_commit": "abc", "problem_statement": report}
    public["patch"] = TOTAL_FIX + RATE_FIX
    rows = jsonl(public | {"instance_id": id_} for id_ in ("one", "two", "unlisted"))
    write(tmp_path, {"instances.csv": listed, "public.jsonl": rows})

    assert rebuild.main(tmp_path, [tmp_path / "public.jsonl"], tmp_path / "instances.csv") == 1
    assert "three: It is in none of the files" in capsys.readouterr().err
    one = json.loads((tmp_path / "python.jsonl").read_text())
    assert one["problem_statement"] == "In /home/user/shop, says user@example.com"
    assert "@@ -1,4 +1,4 @@\n import os\n" in one["patch"]
    assert list(one["gold"].values()) == [["shop/cart.py"], ["shop/cart.py::Cart"], [TOTAL]]
    assert json.loads((tmp_path / "multilingual.jsonl").read_text())["patch"] == public["patch"]
