"""Titles and what is written under them."""

import re
from pathlib import Path

from linkpage.shelf import Shelf


class Wiki:
    def __init__(self, root: Path) -> None:
        self.root = root

    def read(self, title: str) -> str:
        return self.shelf(title).top()

    def write(self, title: str, content: str) -> None:
        self.shelf(title).push(content)

    def shelf(self, title: str) -> Shelf:
        return Shelf(self.root / re.sub(r"\W+", "-", title.lower()))
