"""The demos that ship with the app. A source such as `demo:courier` names one's project."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from service.assets import ASSETS, asset

DEMO = "demo:"
RECORDED = "recorded, model-written"  # the author of a recording's steps


@dataclass(frozen=True)
class Demo:
    name: str
    title: str
    about: str
    source: str

    @property
    def issue(self) -> str:
        return asset(f"demos/{self.name}.md")

    @property
    def folder(self) -> Path:
        return ASSETS / "demos" / self.name

    @property
    def fix(self) -> str:
        return asset(f"demos/{self.name}.patch")

    @property
    def recording(self) -> Path:
        return self.folder.with_suffix(".json")

    @property
    def is_bundled(self) -> bool:
        return self.source.startswith(DEMO)


@cache
def demos() -> list[Demo]:
    listed = tomllib.loads(asset("demos/demos.toml"))
    return [Demo(name, **{"source": DEMO + name} | entry) for name, entry in listed.items()]


def bundled_demo(source: str) -> Demo | None:
    return next((demo for demo in demos() if demo.is_bundled and demo.source == source), None)
