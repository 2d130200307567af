"""Compares Python's call edges with jedi's go-to-definition.

    python -m benchmarks.edges.python_calls pypi:flask==2.2.0 pypi:sphinx==7.0.0 pypi:django==4.2

An edge names a user and not a line, so whole users are sampled, with all of their calls.
"""

import argparse
import ast
import random
import sys
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import jedi
import msgspec
from jedi.inference.gradual import typeshed

from core.digests import digest_of
from core.rdfs.graph import Rdfs
from core.rdfs.model import FUNCTIONS, MODULES, VARIABLES, EdgeType, Vertex, bare_name
from service.workspace import Workspace

ELSEWHERE = ""  # a definition that is no vertex: a local, a builtin or a dependency's
_CONSTRUCTORS = ("__init__", "__new__")


class Site(NamedTuple):
    path: str
    line: int
    column: int
    name: str  # as it was defined, if it was imported under another
    is_call: bool


class Answer(NamedTuple):
    path: str  # empty outside the repository
    line: int
    name: str


class Project:
    def __init__(self, rdfs: Rdfs, root: Path) -> None:
        self.rdfs, self.root = rdfs, root
        self.definitions: defaultdict[str, list[Vertex]] = defaultdict(list)
        for vertex in rdfs.vertices():
            if vertex.path.endswith(".py"):
                self.definitions[vertex.path].append(vertex)

    def text(self, path: str) -> str:
        return self.rdfs.read(self.rdfs[path].digest)

    def sample(self, calls: int, seed: int) -> dict[str, list[Site]]:
        """By user: its calls, and its other mentions of the names that it calls."""
        by_user = defaultdict(list)
        for path, vertices in self.definitions.items():
            user_at = {
                line: vertex.id
                for vertex in sorted(vertices, key=lambda vertex: vertex.type in FUNCTIONS)
                for start, end in vertex.spans
                for line in range(start, end + 1)
            }
            for site in _sites(path, self.text(path)):
                by_user[user_at[site.line]].append(site)
        users = sorted(by_user)
        random.Random(seed).shuffle(users)
        sample = {}
        for user in users:
            called = [site.name for site in by_user[user] if site.is_call]
            if called and calls > 0:
                sample[user] = [site for site in by_user[user] if site.name in called]
                calls -= len(called)
        return sample

    def vertex_of(self, answer: Answer) -> str:
        around = [
            vertex
            for vertex in self.definitions.get(answer.path, ())
            if any(start <= answer.line <= end for start, end in vertex.spans)
        ]
        if named := [vertex.id for vertex in around if bare_name(vertex.id) == answer.name]:
            return named[-1]
        # A field's span is only the first of its assignments.
        for class_ in (vertex for vertex in reversed(around) if vertex.type in MODULES):
            field = f"{class_.id}.{answer.name}"
            line = self.text(answer.path).split("\n")[answer.line - 1]
            if field in self.rdfs and f"self.{answer.name}" in line:
                return field
        return ELSEWHERE


def _sites(path: str, text: str) -> Iterator[Site]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except SyntaxError:
        return
    lines = text.split("\n")
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    defined_as = {node.asname: node.name for node in nodes if isinstance(node, ast.alias)}
    for node in nodes:
        if isinstance(node, ast.Name | ast.Attribute) and node.end_lineno:
            name = defined_as.get(node.id, node.id) if isinstance(node, ast.Name) else node.attr
            before = lines[node.end_lineno - 1].encode()[: node.end_col_offset]
            column = len(before.decode(errors="ignore"))
            yield Site(path, node.end_lineno, column, name, node in called)


def ask_jedi(project: Project, sites: list[Site], folder: Path) -> dict[Site, set[str]]:
    """The vertices that jedi goes to from each site. Its answers are kept in `folder`."""
    state = [(path, project.rdfs[path].digest) for path in project.definitions]
    file = folder / f"{digest_of(msgspec.json.encode([jedi.__version__, state]))}.json"
    kept = file.read_bytes() if file.exists() else b"[]"
    answers = dict(msgspec.json.decode(kept, type=list[tuple[Site, list[Answer]]]))
    root = project.root
    jedi.settings.cache_directory = str(folder)
    # With its bundled stubs of Django, jedi would go to those and not to the project's code.
    typeshed.DJANGO_INIT_PATH = folder / "none.pyi"
    script = None
    for site in sorted(set(sites) - answers.keys()):
        if script is None or script.path != root / site.path:
            script = _script(root, site.path, project.text(site.path))
        answers[site] = []
        with suppress(Exception):  # jedi's own crashes count as no answer
            for name in script.goto(site.line, site.column, follow_imports=True):
                inside = name.module_path and name.module_path.is_relative_to(root)
                path = name.module_path.relative_to(root).as_posix() if inside else ""
                answers[site].append(Answer(path, name.line or 0, name.name))
    folder.mkdir(parents=True, exist_ok=True)
    file.write_bytes(msgspec.json.encode(list(answers.items())))
    return {site: set(map(project.vertex_of, answers[site])) for site in sites}


def _script(root: Path, path: str, text: str) -> Any:
    own_root = next(it for it in (root / path).parents if not (it / "__init__.py").exists())
    # Installed packages are left out, so that the answers are the same on every machine.
    paths = [own_root, root, root / "src", root / "lib", sysconfig.get_path("stdlib")]
    settings = jedi.Project(root, sys_path=list(map(str, paths)), smart_sys_path=False)
    return jedi.Script(
        text, path=root / path, project=settings, environment=jedi.InterpreterEnvironment()
    )


def verdicts(
    rdfs: Rdfs, user: str, answers: dict[Site, set[str]]
) -> Iterator[tuple[str, Site, str]]:
    """A verdict on each call and on each certain edge of a called name, with its evidence."""
    used = {
        edge.source: edge.certain
        for edge in rdfs.edges_at(user)
        if edge.type is EdgeType.USED_BY and edge.target == user
    }
    for site, targets in answers.items():
        # The graph has no loops, so a recursive call has no edge to find.
        if site.is_call and (inside := targets - {ELSEWHERE}) and user not in inside:
            found = [used[target] for target in inside if target in used]
            verdict = "certain" if any(found) else "guessed" if found else "missed"
            yield verdict, site, " ".join(sorted(inside))
    reached = set().union(*answers.values())
    constructs = any(id_ and rdfs[id_].type not in FUNCTIONS | VARIABLES for id_ in reached)
    for source in (source for source, certain in used.items() if certain):
        sites = [site for site in answers if site.name == bare_name(source)]
        if not sites:
            continue
        if source in reached:
            verdict = "right"
        elif constructs and sites[0].name in _CONSTRUCTORS:
            continue  # it may be that of `Cart()`, where jedi stops at the class
        else:
            verdict = "wrong" if all(answers[site] for site in sites) else "undecided"
        yield verdict, sites[0], f"{source}, jedi: {sorted(answers[sites[0]])}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--calls", type=int, default=3000, help="sampled from each source")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", nargs="*", default=[], help="missed, guessed, wrong, undecided")
    arguments = parser.parse_args()
    workspace = Workspace()
    print(
        "| Project | Certain edges judged | Right | Undecided "
        "| Calls that jedi resolves | Found | Found as certain |\n|---|--:|--:|--:|--:|--:|--:|"
    )
    for source in arguments.sources:
        snapshot, rdfs = workspace.repositories.open(source)
        project = Project(rdfs, workspace.repositories.folder_of(snapshot.source).resolve())
        sample = project.sample(arguments.calls, arguments.seed)
        sites = [site for own in sample.values() for site in own]
        answers = ask_jedi(project, sites, workspace.home / "jedi")
        counts: Counter[str] = Counter()
        for user, own in sorted(sample.items()):
            for verdict, site, evidence in verdicts(rdfs, user, {it: answers[it] for it in own}):
                counts[verdict] += 1
                if verdict in arguments.show:
                    code = project.text(site.path).split("\n")[site.line - 1].strip()
                    print(f"{verdict} {site.path}:{site.line} {code} → {evidence}", file=sys.stderr)
        judged = counts["right"] + counts["wrong"]
        found = counts["certain"] + counts["guessed"]
        calls = found + counts["missed"]
        print(
            f"| {source} | {judged} | {counts['right'] / judged:.1%} | {counts['undecided']} "
            f"| {calls} | {found / calls:.1%} | {counts['certain'] / calls:.1%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
