"""The examples that ship with the app. They need no key and no network."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ASSETS = Path(__file__).parents[1] / "assets"


@dataclass(frozen=True)
class Demo:
    name: str
    title: str
    about: str
    source: str
    issue: str


@cache
def demos() -> list[Demo]:
    listed = tomllib.loads((ASSETS / "demos" / "demos.toml").read_text(encoding="utf-8"))
    return [
        Demo(
            name,
            entry["title"],
            entry["about"],
            entry.get("source", str(ASSETS / "demos" / name)),
            (ASSETS / "demos" / f"{name}.md").read_text(encoding="utf-8"),
        )
        for name, entry in listed.items()
    ]
