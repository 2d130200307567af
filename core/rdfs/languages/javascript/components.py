"""The scripts of a Vue or Svelte component."""

import re

_ATTRIBUTES = r"""(?:[^>"']|"[^"]*"|'[^']*')*+"""
# A script in a comment, or in the page's head, is not the component's.
_SCRIPT_BLOCK = re.compile(
    r"<!--.*?(?:-->|\Z)|<svelte:head>.*?(?:</svelte:head>|\Z)"
    rf"|<script(?=[\s>])(?P<attributes>{_ATTRIBUTES})(?:(?<!/)>(?P<code>.*?)(?:</script\s*>|\Z))?",
    re.DOTALL,
)
_SCRIPT_KIND = re.compile(r"""\s(?:lang|type)\s*=\s*["']?(?:\w+/)?([\w+-]+)""")
_SCRIPT_KINDS = frozenset({"js", "jsx", "ts", "tsx", "javascript", "typescript", "module", "babel"})


def scripts_of(text: str) -> str:
    """A Vue or Svelte component's scripts on their original lines, with all else blanked out."""
    parts, end = [], 0
    for block in _SCRIPT_BLOCK.finditer(text):
        if block["code"] and _SCRIPT_KINDS.issuperset(_SCRIPT_KIND.findall(block["attributes"])):
            parts += ["\n" * text.count("\n", end, block.start("code")), block["code"], ";"]
            end = block.end("code")
    return "".join(parts) + re.sub(r"[^\n]+", " ", text[end:])
