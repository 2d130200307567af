"""The demos that ship with the app. A source such as `demo:courier` names one's project."""

import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from core.errors import UserError
from core.text import listed
from service.rendering.assets import ASSETS, asset

DEMO = "demo:"
RECORDED = "recorded, model-written"  # the author of a replay's steps


@dataclass(frozen=True)
class Demo:
    name: str
    title: str
    about: str
    source: str
    script: str = ""  # a script that shows the fault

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
    def replay(self) -> Path:
        return self.folder.with_suffix(".json")

    @property
    def failing_run(self) -> Path:
        return self.folder.with_suffix(".glrun")

    @property
    def is_bundled(self) -> bool:
        return self.source.startswith(DEMO)


@cache
def demos() -> list[Demo]:
    entries = tomllib.loads(asset("demos/demos.toml"))
    return [Demo(name, **{"source": DEMO + name} | entry) for name, entry in entries.items()]


def check_demo(source: str) -> None:
    if source.startswith(DEMO) and not bundled_demo(source) and not os.path.exists(source):
        bundled = [demo.source for demo in demos() if demo.is_bundled]
        raise UserError(f"There is no {source}. The bundled demos are {listed(bundled)}.")


def bundled_demo(source: str) -> Demo | None:
    return next((demo for demo in demos() if demo.is_bundled and demo.source == source), None)
