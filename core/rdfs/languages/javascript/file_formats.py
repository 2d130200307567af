"""The files of a JavaScript project: suffixes, components, and the settings that affect imports."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from core.rdfs.languages.language import Settings, decode_utf8

JS_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs")
TS_SUFFIXES = (".ts", ".tsx", ".mts", ".cts")
COMPONENT_SUFFIXES = (".vue", ".svelte")

# A dependency with such a version is a folder or a package of the repository.
_LOCAL = ("workspace:", "file:", "link:", "portal:")
_ATTRIBUTES = r"""(?:[^>"']|"[^"]*"|'[^']*')*+"""
# A script in a comment, or in the page's head, is not the component's.
_SCRIPT_BLOCK = re.compile(
    r"<!--.*?(?:-->|\Z)|<svelte:head>.*?(?:</svelte:head>|\Z)"
    rf"|<script(?=[\s>])(?P<attributes>{_ATTRIBUTES})(?:(?<!/)>(?P<code>.*?)(?:</script\s*>|\Z))?",
    re.DOTALL,
)
_SCRIPT_KIND = re.compile(r"""\s(?:lang|type)\s*=\s*["']?(?:\w+/)?([\w+-]+)""")
_SCRIPT_KINDS = frozenset({"js", "jsx", "ts", "tsx", "javascript", "typescript", "module", "babel"})


class _Fields(msgspec.Struct, rename="camel", omit_defaults=True):
    pass


class Options(_Fields):
    """A null resets an option that an extended file set, so it differs from UNSET."""

    base_url: str | msgspec.UnsetType | None = msgspec.UNSET
    paths: dict[str, list[str]] | msgspec.UnsetType | None = msgspec.UNSET
    root_dir: str | msgspec.UnsetType | None = msgspec.UNSET
    root_dirs: list[str] | msgspec.UnsetType | None = msgspec.UNSET
    out_dir: str | msgspec.UnsetType | None = msgspec.UNSET
    declaration_dir: str | msgspec.UnsetType | None = msgspec.UNSET


class Reference(_Fields):
    path: str


class Tsconfig(_Fields):
    extends: str | list[str] | None = None
    compiler_options: Options | None = None
    references: list[Reference] | None = None
    files: list[str] | None = None
    include: list[str] | None = None
    exclude: list[str] | None = None


class Workspaces(_Fields):
    packages: list[str] | None = None


class Manifest(_Fields):
    name: str | None = None
    workspaces: list[str] | Workspaces | None = None
    exports: Any = None
    imports: dict[str, Any] | None = None
    source: Any = None
    module: Any = None
    main: Any = None
    types: Any = None
    typings: Any = None
    dependencies: dict[str, str] | None = None
    dev_dependencies: dict[str, str] | None = None


def _json(text: str) -> object:
    import pyjson5  # imported late, because every command imports this module

    try:
        return pyjson5.decode(text)
    except pyjson5.Json5DecoderException as error:
        offset = int(re.findall(r"near (\d+)", error.message or "")[0])
        if not offset:
            return None  # only comments, which TypeScript allows
        line = text.count("\n", 0, offset - 1) + 1
        raise SyntaxError(f"invalid JSON at line {line}") from error


def _yaml(text: str) -> object:
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader) or None  # every scalar stays text
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SyntaxError(f"invalid YAML at line {line}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise SyntaxError("invalid YAML") from error


def _local(dependencies: dict[str, str] | None) -> dict[str, str] | None:
    return {name: it for name, it in (dependencies or {}).items() if it.startswith(_LOCAL)} or None


def _decoder(parse: Callable[[str], object], kind: type[_Fields]) -> Callable[[bytes], str]:
    def decode(content: bytes) -> str:
        document = parse(decode_utf8(content))
        try:
            fields = msgspec.convert({} if document is None else document, kind)
        except msgspec.ValidationError as error:
            raise SyntaxError(f"invalid settings ({error})") from error
        if isinstance(fields, Manifest):
            fields.dependencies = _local(fields.dependencies)
            fields.dev_dependencies = _local(fields.dev_dependencies)
        return msgspec.json.encode(fields).decode()

    return decode


MANIFEST = Settings(
    "package.json", r"(^|/)package\.json$", _decoder(_json, Manifest), suffixes=(".json",)
)
PNPM = Settings(
    "pnpm-workspace.yaml",
    r"(^|/)pnpm-workspace\.yaml$",
    _decoder(_yaml, Workspaces),
    suffixes=(".yaml",),
)
# `extends` may name any file, but shared ones are usually recognizable by their name or folder.
TSCONFIG = Settings(
    "tsconfig.json",
    r"(^|/)([^/]*[tj]sconfig[^/]*"
    r"|(([^/]*-)?(tsconfigs?|ts-config|typescript-config)|config-typescript"
    r"|(tooling|configs?)/typescript)/(?!package(-lock)?\.)[^/]+)\.json$",
    _decoder(_json, Tsconfig),
    suffixes=(".json",),
)


def scripts_of(text: str) -> str:
    """A Vue or Svelte component's scripts on their original lines, with all else blanked out."""
    parts, end = [], 0
    for block in _SCRIPT_BLOCK.finditer(text):
        if block["code"] and _SCRIPT_KINDS.issuperset(_SCRIPT_KIND.findall(block["attributes"])):
            parts += ["\n" * text.count("\n", end, block.start("code")), block["code"], ";"]
            end = block.end("code")
    return "".join(parts) + re.sub(r"[^\n]+", " ", text[end:])
