"""Code that only repeats other code: a bundle that was committed, or a declaration of types."""

import re
from collections import defaultdict
from itertools import takewhile

import numpy as np

from core.rdfs.graph import Rdfs
from core.rdfs.languages import language_of
from core.rdfs.model import FUNCTIONS, VertexType, bare_name
from core.rdfs.text_index import Flags

BUILT = frozenset({"dist", "build", "out", "esm", "cjs", "es", "umd", ".next"})
_DECLARATIONS = re.compile(r"\.d\.\w+$")
# Files share these names without being copies.
_UNNAMED = frozenset({"default", "constructor"})


def transpiled_files(rdfs: Rdfs) -> dict[int, str]:
    """Their paths, by position."""
    languages = ((path, language_of(path)) for path in rdfs.catalogue.digests)
    return {rdfs.positions[path]: path for path, it in languages if it and it.is_transpiled}


def declared(rdfs: Rdfs, paths: dict[int, str]) -> Flags:
    """What the compiler erases: it has the product's names, and none of its behaviour."""
    table = rdfs.vertex_table
    is_type = rdfs.of_type({VertexType.INTERFACE}) & np.isin(table.files, list(paths))
    apart = [at for at, path in paths.items() if _DECLARATIONS.search(path)]
    return is_type | is_type[table.containers] | np.isin(table.files, apart)


def built(rdfs: Rdfs, paths: dict[int, str], may_be_source: Flags) -> Flags:
    """In a build's folder, and most of the file's functions are defined outside it as well."""
    files = rdfs.vertex_table.files
    outputs = [at for at, path in paths.items() if _is_in_output(path)]
    in_output = np.isin(files, outputs)
    if not outputs:
        return in_output
    is_function = rdfs.of_type(FUNCTIONS)
    sources = np.flatnonzero(is_function & may_be_source & ~in_output).tolist()
    originals = {bare_name(rdfs.ids[at]) for at in sources}
    names = defaultdict(set)
    for at in np.flatnonzero(is_function & in_output).tolist():
        if (name := bare_name(rdfs.ids[at])) not in _UNNAMED:
            names[files[at]].add(name)
    return np.isin(files, [at for at, own in names.items() if 2 * len(own & originals) > len(own)])


def _is_in_output(path: str) -> bool:
    """`src/build` is code about building, and `src/locales/es` is Spanish."""
    return not BUILT.isdisjoint(takewhile(lambda folder: folder != "src", path.split("/")[:-1]))
