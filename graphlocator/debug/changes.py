"""The changes between two versions, and the versions that have only some of them."""

import os
from collections.abc import Iterable
from pathlib import Path

from core.diff.undo import Difference, Part
from graphlocator.debug.trials import Trial
from graphlocator.debug.versions import LINK, Checkout, Version, differing_paths, with_files


class Changes:
    """The versions that lie between a passing one and a failing one."""

    def __init__(self, checkout: Checkout, source: Path, old: Version, new: Version) -> None:
        self._checkout, self._source, self.old, self.new = checkout, source, old, new
        self.is_today = new == checkout.today
        paths = differing_paths(old, new)
        self.difference = Difference(*(self._modules(it, paths) for it in (old, new)))

    def _modules(self, version: Version, paths: list[str]) -> dict[str, bytes | None]:
        return {
            path: self._checkout.read(it) if path.endswith(".py") and it.mode != LINK else None
            for path in paths
            if (it := version.get(path))
        }

    def vertices(self, parts: Iterable[Part]) -> tuple[str, ...]:
        """Their ids in the exploration, whose source may be a folder of the checkout."""
        chosen, root = set(parts), self._checkout.root
        ordered = (it for it in self.difference.parts if it in chosen)
        ids = (id_.partition("::") for it in ordered for id_ in self.difference.vertices_of(it))
        moved = (
            Path(os.path.relpath(root / path, self._source)).as_posix() + colons + name
            for path, colons, name in ids
        )
        return tuple(dict.fromkeys(moved))

    def has_run(self, part: Part, trial: Trial) -> bool:
        if not part.key:
            return part.path in trial.ran
        names = (it.rpartition("::")[2] for it in self.difference.vertices_of(part))
        ran = trial.ran.get(part.path, set())
        return any(it.rpartition(".")[2] in ran for it in names if part.name != part.container)

    def among(self, parts: Iterable[Part]) -> set[Part]:
        """Those of the parts that differ here."""
        return set(parts).intersection(self.difference.parts)

    def applied(self, parts: Iterable[Part]) -> Version:
        return self._mix({*self.difference.parts} - self.difference.applying(parts), self.old)

    def undone(self, parts: Iterable[Part]) -> Version:
        return self._mix(self.difference.undoing(parts), self.new)

    def _mix(self, parts: set[Part], others: Version) -> Version:
        """With those parts undone. `others` gives the files that differ in their format alone."""
        files = {}
        mixed = {it.path for it in parts} & {it.path for it in {*self.difference.parts} - parts}
        for part in self.difference.parts:
            if part.path not in mixed:
                files[part.path] = (self.old if part in parts else self.new).get(part.path)
        for path in mixed:
            files[path] = self._checkout.add(self.difference.mix(path, parts), self.new[path].mode)
        return with_files(others, files)
