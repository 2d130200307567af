"""Each page's text, as a file in one folder."""

import re
from pathlib import Path


def slug(title: str) -> str:
    return re.sub(r"\W+", "-", title.strip().lower())


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, title: str) -> str:
        file = self.folder / f"{slug(title)}.txt"
        return file.read_text() if file.exists() else ""

    def write(self, title: str, text: str) -> None:
        if not text.strip():
            raise ValueError("a page cannot be blank")
        file = self.folder / f"{title.lower()}.txt"
        file.write_text(text)
