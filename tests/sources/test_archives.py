import io
import shutil
import stat
import tarfile
import zipfile

import pytest

from core.errors import UserError
from core.exploration import commands
from core.progress import silent
from core.rdfs.languages import language_of
from core.sources.archives import unpack
from service.exploring.explorer import resume, start
from service.workspace import Workspace
from tests.sources.support import everything_in, files_of, problems_of
from tests.support import ISSUE, write


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
@pytest.mark.parametrize("has_top", [True, False])
def test_an_archive_is_the_same_snapshot_as_its_folder(opened, shop, tmp_path, kind, has_top):
    extra = ["é/中.py", "out/a.py", "env/pyvenv.cfg", "env/b.py", "node_modules/c.py"]
    write(shop, dict.fromkeys(extra, "") | {".gitignore": "out/", "binary.py": b"\0"})
    where = (tmp_path, "shop") if has_top else (shop, ".")
    archive = shutil.make_archive(str(tmp_path / "packed"), kind, *where)
    assert opened(archive)[0].id == opened(shop)[0].id


def test_a_step_finds_its_archive_again(workspace, shop, tmp_path, home):
    archive = shutil.make_archive(str(tmp_path / "packed"), "zip", shop)
    id_ = start(workspace, archive, ISSUE).apply(commands.Search()).exploration.id
    shutil.rmtree(home / "cache")
    assert resume(Workspace(), id_).apply(commands.Expand()).iterations == 1


def test_zips_from_macos_and_windows(opened, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.ZIP", "w") as archive:
        for name in ("top\\pkg\\a.py", "top/cafXX.py", "__MACOSX/top/._a.py"):
            archive.writestr(name, "")
        link = zipfile.ZipInfo("top/link.py")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, "../secret.py")
    unflagged = (tmp_path / "a.ZIP").read_bytes().replace(b"XX", "é".encode())
    _, rdfs = opened(write(tmp_path, {"a.ZIP": unflagged}) / "a.ZIP")
    assert files_of(rdfs) == {"pkg/a.py", "café.py"}
    assert problems_of(rdfs) == {"link.py": "a link, which is not followed; skipped"}


def test_no_entry_leaves_the_root(opened, tmp_path):
    outside = write(tmp_path / "outside", {"secret.py": "def secret(): ..."})
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        for name, kind, target in [
            ("top/door", tarfile.SYMTYPE, outside),
            ("top/hard.py", tarfile.LNKTYPE, outside / "secret.py"),
            ("top/pipe.py", tarfile.FIFOTYPE, ""),
            ("top/door/planted.py", tarfile.REGTYPE, ""),
            ("top/../../up.py", tarfile.REGTYPE, ""),
            (f"{outside}/absolute.py", tarfile.REGTYPE, ""),
        ]:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, str(target)
            archive.addfile(info, io.BytesIO())
    _, rdfs = opened(tmp_path / "a.tar.gz")
    assert files_of(rdfs) == {"door/planted.py"}
    assert len(problems_of(rdfs)) == 5
    assert problems_of(rdfs)[f"{outside}/absolute.py"] == "a path that leaves the root; skipped"
    before = everything_in(tmp_path)
    unpack(tmp_path / "a.tar.gz", tmp_path / "deep/release", language_of, silent)
    assert everything_in(tmp_path) == before | {tmp_path / "deep/release/door/planted.py": b""}


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_damaged_archive_is_never_read_in_part(opened, shop, tmp_path, kind):
    archive = tmp_path / shutil.make_archive(str(tmp_path / "packed"), kind, shop)
    whole = archive.read_bytes()
    middle = len(whole) // 3
    for damaged in (
        b"",
        b"<html>",
        whole[:middle],
        whole[:middle] + b"x" * 99 + whole[middle + 99 :],
    ):
        archive.write_bytes(damaged)
        with pytest.raises(UserError, match="is damaged"):
            opened(archive)
