"""The manual's commands run with only what the project installs. Nothing here is timed."""

from benchmarks.speed import indexing
from core.rdfs.languages import LANGUAGES


def test_a_bare_parse_has_a_grammar_for_every_suffix():
    sources = {f"a{suffix}": "" for language in LANGUAGES for suffix in language.suffixes}
    assert isinstance(indexing.bare_parse(sources), float)
