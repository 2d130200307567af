"""Each revision is a numbered file, so nothing is overwritten."""

from pathlib import Path


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def top(self) -> str:
        revisions = in_order(self.folder)
        return revisions[-1].read_bytes().decode() if revisions else ""

    def push(self, content: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        number = len(in_order(self.folder)) + 1
        (self.folder / f"{number}.md").write_bytes(content.encode())


def in_order(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.md"))
