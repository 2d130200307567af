import os
import random

import pytest

from core.rdfs.languages import language_of
from core.sources.folders import read_sources
from tests.sources.support import commit, files_of, problems_of
from tests.support import git, write

LINK = "a link, which is not followed; skipped"


def test_work_before_a_first_commit(opened, tmp_path):
    names = ["staged.py", "new/untracked.py", "ignored.py", "my env/lib/x.py", "node_modules/y.py"]
    marks = {".gitignore": "ignored.py", "my env/pyvenv.cfg": ""}
    folder = write(tmp_path / "p", dict.fromkeys(names, "") | marks)
    git(folder, "init")
    git(folder, "add", "staged.py")
    assert files_of(opened(folder)[1]) == {"staged.py", "new/untracked.py"}


def test_a_tracked_file_is_never_hidden_even_from_a_folder_below_the_top(opened, tmp_path):
    tracked = ["node_modules/a.py", "env/b.py", "build/c.py"]
    files = dict.fromkeys([*tracked, "env/pyvenv.cfg", "deleted.py"], "")
    commit(tmp_path / "p", {f"src/{name}": "" for name in files} | {".gitignore": "build/"})
    folder = write(tmp_path / "p/src", {"build/untracked.py": "", "env/untracked.py": ""})
    (folder / "deleted.py").unlink()
    assert files_of(opened(folder)[1]) == set(tracked)


def test_a_folder_that_the_checkout_around_it_ignores_and_a_nested_one(opened, tmp_path):
    commit(tmp_path / "p", {".gitignore": "scratch/", "a.py": ""})
    commit(tmp_path / "p/nested", {"node_modules/b.py": ""})
    assert files_of(opened(write(tmp_path / "p/scratch", {"c.py": ""}))[1]) == {"c.py"}
    assert files_of(opened(tmp_path / "p")[1]) == {"a.py", "nested/node_modules/b.py"}


@pytest.mark.parametrize("seed", range(15))
def test_without_git_the_ignore_files_mean_what_they_do_to_git(tmp_path, seed):
    patterns = ["*", "*/", "a", "a/", "/b", "x.py", "/x.py", "*.py", "a/*", "a/**", "**/b/", "a/b"]
    patterns += ["[xy].py", "b/x.py", "**/a/*.py", "\\", "# x.py", "y.py  "]
    folders, choose = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "a/b/a/"], random.Random(seed)
    files = {folder + name: "" for folder in folders for name in ("x.py", "y.py", "z.py")}
    for folder in folders[:3]:
        lines = [choose.choice(["", "", "!"]) + it for it in choose.sample(patterns, 3)]
        files[f"{folder}.gitignore"] = "\r\n".join(lines).encode("utf-8-sig") + b"\r\n"
    root = write(tmp_path / "p", files)
    without_git = read_sources(root, language_of)
    git(root, "init")
    assert without_git == read_sources(root, language_of)


@pytest.mark.parametrize("has_git", [False, True])
def test_links_are_listed_and_never_followed(opened, tmp_path, has_git):
    outside = write(tmp_path / "outside", {"secret.py": "", "notes.txt": ""})
    (commit if has_git else write)(tmp_path / "p", {"a.py": "", "was/secret.py": ""})
    folder = tmp_path / "p"
    (folder / "was").rename(tmp_path / "moved")
    links = {"was": outside, "loop": ".", "self": "self", "out.py": outside / "secret.py"}
    for name, target in (links | {"notes.txt": outside / "notes.txt"}).items():
        (folder / name).symlink_to(target)
    _, rdfs = opened(folder)
    assert files_of(rdfs) == {"a.py"}
    assert problems_of(rdfs) == dict.fromkeys(links, LINK)


def test_odd_files_are_read_or_listed(opened, tmp_path):
    files = {"données/模块.py": "", "binary.py": b"\0\1", "huge.py": b"#" * 5_000_001}
    folder = write(tmp_path / "p", files | {os.fsdecode(b"caf\xe9.py"): ""})
    os.mkfifo(folder / "pipe.py")
    os.mkfifo(folder / ".gitignore")
    _, rdfs = opened(folder)
    assert files_of(rdfs) == {"données/模块.py", "caf\\xe9.py"}
    assert problems_of(rdfs) == {
        "binary.py": "binary or UTF-16, which is not Python source; skipped",
        "huge.py": "larger than 5 MB; skipped",
        "pipe.py": "not an ordinary file; skipped",
    }


def test_a_minified_script_is_listed_and_one_long_line_does_not_make_it_so(tmp_path):
    files = {
        "bundle.js": "function a(b){return b+1};" * 200,
        "small.min.js": "a()",
        "deep.js": f"const a = {'(' * 2000}1{')' * 2000};",
        "image.js": f"const a = '{'A' * 90_000}';\n" + "f(a);\n" * 150,
    }
    sources, problems = read_sources(write(tmp_path / "p", files), language_of)
    assert set(sources) == {"deep.js", "image.js"}
    assert [problem.reason for problem in problems] == ["minified; skipped"] * 2


@pytest.mark.parametrize(
    "typed", ['"{}/my shop"', "{}/my\\ shop/ ", "'~/my shop'", "file://{}/my%20shop"]
)
def test_a_path_with_a_space_as_people_paste_it(opened, tmp_path, monkeypatch, typed):
    monkeypatch.setenv("HOME", str(tmp_path))
    folder = write(tmp_path / "my shop", {"a.py": ""})
    assert opened(typed.format(tmp_path))[0].source == str(folder)
