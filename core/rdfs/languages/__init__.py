"""The languages that can be indexed, and what their rules say of a path."""

import re
from posixpath import splitext

from core.rdfs.languages import go, java, javascript, python
from core.rdfs.languages.language import Language, Settings

LANGUAGES = (*python.LANGUAGES, *java.LANGUAGES, *go.LANGUAGES, *javascript.LANGUAGES)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
SUFFIXES = tuple(_BY_SUFFIX)
ANY_SUFFIX = f"(?:{'|'.join(map(re.escape, sorted(SUFFIXES, key=len, reverse=True)))})"
CONSTRUCTORS = tuple(dict.fromkeys(name for it in LANGUAGES for name in it.constructors))

_SETTINGS = {re.compile(it.path): it for language in LANGUAGES for it in language.settings}
_SETTINGS_SUFFIXES = tuple(suffix for it in _SETTINGS.values() for suffix in it.suffixes)
_COPIES = {it: re.compile(it.copies) for it in LANGUAGES}
# Deeper down, a folder called `test` or `testing` is usually a library for testing.
_TEST_FOLDER = re.compile(r"^test(ing)?/|(^|/)tests/")
_TESTS = {it: re.compile(f"{it.certain_tests}|{it.likely_tests}") for it in LANGUAGES}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :])


def settings_format_of(path: str) -> Settings | None:
    if not path.endswith(_SETTINGS_SUFFIXES):
        return None
    return next((it for pattern, it in _SETTINGS.items() if pattern.search(path)), None)


def format_of(path: str) -> Language | Settings | None:
    """The language or settings format of a file, or None if the index does not use the file."""
    if language := language_of(path):
        return None if _COPIES[language].search(path) else language
    return settings_format_of(path)


def is_test_path(path: str) -> bool:
    language = language_of(path)
    return bool(_TEST_FOLDER.search(path) or (language and _TESTS[language].search(path)))


def module_path(path: str) -> str:
    """`shop/cart`, for `shop/cart.py` and for `shop/cart/index.js`."""
    language = language_of(path)
    if language is None:
        return path
    stem = splitext(path)[0]
    return stem.removesuffix(f"/{language.index_file_stem}") if language.index_file_stem else stem
