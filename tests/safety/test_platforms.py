"""What differs on Windows and macOS, as far as it can be tested on any system."""

import ctypes
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from core.file_system import is_valid_path
from core.processes import resolve_command
from core.shell import posix_word, shell_command, shell_word, split_words
from graphlocator.debug.copies import copy_of
from graphlocator.debug.versions import LINK, Checkout, differing_paths
from tests.support import git, write

ROOT = Path(__file__).parents[2]


def test_a_program_is_found_on_windows_as_the_shell_finds_it(tmp_path):
    names = "python.exe env/python env/python.exe env/tox.cmd base/python.com base/tox.exe"
    write(tmp_path, dict.fromkeys([*names.split(), "base/python3.12.exe", "git.exe"], ""))
    variables = {"PATH": f';"{tmp_path / "env"}";{tmp_path / "base"}', "PATHEXT": ".COM;.EXE;.CMD;"}

    def found(name):
        program, argument = resolve_command([name, "a b"], variables, tmp_path, "win32")
        assert argument == "a b"
        return Path(program).relative_to(tmp_path).as_posix()

    assert found("python") == found("python.exe") == "env/python.exe"
    assert found("tox") == "env/tox.cmd"
    assert found("python3.12") == "base/python3.12.exe"
    assert found("./python") == "python.exe"
    assert found("base/tox") == found(str(tmp_path / "base/tox")) == "base/tox.exe"
    with pytest.raises(FileNotFoundError):  # a repository's own git.exe must not run
        found("git")


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        (r"C:\shop\tests\test_cart.py::test_total", r"C:\shop\tests\test_cart.py::test_total"),
        (r"C:\My shop\a.py", r'"C:\My shop\a.py"'),
        ("", '""'),
        ("--cov=shop.cart", "--cov=shop.cart"),
        ("-pno:xdist", '"-pno:xdist"'),
        ("@a,b", '"@a,b"'),
        ("test[a&b]", '"test[a&b]"'),
        ("d['k']", "\"d['k']\""),
        ('d["k"]', '"d[""k""]"'),
        ("Outer$Inner", "'Outer$Inner'"),
        ("$(a) & b", '"$([char]36)(a) & b"'),
        ("%PATH%", '"$([char]37)PATH%"'),
        ("a\nb”", '"a$([char]10)b$([char]8221)"'),
    ],
)
def test_words_are_quoted_for_windows(text, quoted):
    assert shell_word(text, "win32") == quoted


def test_a_command_with_a_variable_and_a_quoted_program():
    words = ["my tools/graphlocator", "serve"]
    assert shell_command(words, "win32", A="b") == '$env:A="b"; & "my tools/graphlocator" serve'
    assert shell_command(words, "darwin", A="b c") == "A='b c' 'my tools/graphlocator' serve"


def test_the_prompt_keeps_backslashes():
    assert split_words(r"--find C:\shop\#1") == ["--find", r"C:\shop\#1"]
    words = ["a b\\", "d['k']", "'\\\"$", ""]
    assert split_words(" ".join(map(posix_word, words))) == words


def test_paths_that_windows_cannot_have():
    refused = ["C:/a.py", "a/b?.py", "..\\a", ".git./config", "a/AUX.py", "nul/a", "a "]
    assert not any(is_valid_path(it, "win32") for it in refused)
    assert all(is_valid_path(it, "linux") for it in refused)
    assert all(is_valid_path(it, "win32") for it in (".github/a b.py", "console.py", "a/null"))


@pytest.mark.skipif(sys.platform != "linux", reason="root gives up its rights in Linux's way")
def test_what_is_read_only_is_removed_and_links_are_not_followed(tmp_path):
    def obey_permissions():
        if os.geteuid() == 0:  # root does once it gives up CAP_DAC_OVERRIDE
            assert ctypes.CDLL(None).prctl(24, 1) == 0

    write(tmp_path, {"clone/objects/pack/a.pack": "", "theirs/a.py": ""})
    (tmp_path / "clone/objects/link").symlink_to(tmp_path / "theirs")
    for path in ("clone/objects/pack/a.pack", "clone/objects/pack", "clone/objects", "theirs"):
        (tmp_path / path).chmod(0o500)
    code = (
        "import pathlib, sys, core.sources.download_folders as it\n"
        "it.remove_folder(pathlib.Path(sys.argv[1]))"
    )
    command = [sys.executable, "-c", code, tmp_path / "clone"]
    subprocess.run(command, cwd=ROOT, preexec_fn=obey_permissions, check=True)
    assert sorted(it.name for it in tmp_path.rglob("*")) == ["a.py", "theirs"]
    assert (tmp_path / "theirs").stat().st_mode & 0o777 == 0o500


def test_a_checkout_without_modes_or_symlinks_is_unchanged(tmp_path, home):
    root = write(tmp_path / "shop", {"manage.py": "", "link.py": "manage.py"})
    git(root, "init")
    git(root, "config", "core.fileMode", "false")
    git(root, "config", "core.symlinks", "false")
    git(root, "add", "--all")
    git(root, "update-index", "--chmod=+x", "manage.py")
    git(root, "update-index", "--cacheinfo", LINK, git(root, "hash-object", "link.py"), "link.py")
    git(root, "commit", "--message=Start")
    head = git(root, "rev-parse", "HEAD")
    with (
        closing(Checkout(root, head, lambda _: False, home)) as checkout,
        copy_of(checkout) as copy,
    ):
        assert differing_paths(checkout.at(head), checkout.today) == []
        copy.hold(checkout.today)
        assert (copy.root / "link.py").read_text() == "manage.py"
