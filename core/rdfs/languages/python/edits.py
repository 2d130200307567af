"""Finds the files whose edges an edit may change, from what each depended on before it."""

from collections.abc import Mapping

import msgspec

from core.rdfs.facts import Edit
from core.rdfs.languages.python.lookups import GUESS, STARS
from core.rdfs.languages.python.module_resolution import module_name
from core.rdfs.languages.python.symbols import PythonFile


class Member(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A member of a class that an attribute of an unknown receiver may mean."""

    name: str
    id: str
    is_function: bool


class FileNotes(msgspec.Struct, array_like=True, gc=False):
    dependencies: set[str] = set()  # the paths and the names that resolving the file looked up
    shared_members: list[Member] = []  # those that any file may guess
    # The cycles that this file was the first to enter: for its classes, and then for its uses.
    class_cycles: list[str] = []
    use_cycles: list[str] = []

    @property
    def cycles(self) -> tuple[list[str], list[str]]:
        return self.class_cycles, self.use_cycles


class Notes(msgspec.Struct):
    layout: bytes | None  # None if the next edit must resolve everything again
    files: dict[str, FileNotes]


def reached_by_lookups(notes: Notes, edit: Edit, files: Mapping[str, PythonFile]) -> set[str]:
    """The edited files, and those whose lookups may now end differently.

    These looked into an edited file and also looked up a name that changed there, or they looked
    up the name of a file that was added or removed. What a cycle gives depends on the first file
    to enter it, so those files are included too.
    """
    modules = {module_name(path) for path in edit.added_or_removed}
    changed: dict[str, set[str]] = {STARS: set()}
    for path, facts in edit.before.items():
        old, new = PythonFile(path, facts), files[path]
        bindings = _changed_keys(old.references.names, new.references.names)
        definitions = _changed_keys(_signatures(old), _signatures(new))
        changed[path] = bindings | {name.rpartition(".")[2] for name in definitions}
        changed[STARS] |= bindings

    def is_reached(file: FileNotes) -> bool:
        places = changed.keys() & file.dependencies
        names = modules.union(*(changed[it] for it in places))
        return any(file.cycles) or not names.isdisjoint(file.dependencies)

    reached = (path for path, it in notes.files.items() if is_reached(it))
    return {*edit.before, *edit.added_or_removed, *reached}


def reached_by_guesses(notes: Notes, resolved: Mapping[str, FileNotes]) -> set[str]:
    """The files that guessed at a name whose candidates differ in those that are resolved again."""
    names = {
        GUESS + member.name
        for path, new in resolved.items()
        for member in {*new.shared_members} ^ {*notes.files.get(path, FileNotes()).shared_members}
    }
    return {path for path, it in notes.files.items() if names & it.dependencies}


def _signatures(file: PythonFile) -> dict[str, object]:
    """All that other files can learn from each definition, without looking up another name."""
    return {
        name: (it.type, it.is_variable, it.values, it.bases, it.has_only_abstract_methods)
        for name, it in file.by_name.items()
    }


def _changed_keys(old: Mapping[str, object], new: Mapping[str, object]) -> set[str]:
    return {key for key in {*old, *new} if old.get(key) != new.get(key)}
