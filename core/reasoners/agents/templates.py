"""Fills in the files in prompts/."""

from pathlib import Path

import jinja2

_FILES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("prompts")),
    trim_blocks=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


def render(name: str, **context: object) -> str:
    return _FILES.get_template(f"{name}.md").render(context).strip()
