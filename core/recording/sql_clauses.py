"""Lays a query's text out by its clauses, so that a person can see its joins and conditions."""

import re
from itertools import pairwise
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?ix) '(?:[^']|'')*+' | "[^"]*+" | `[^`]*+` | [()]
    | \b(?P<keyword>(?:(?:INNER|CROSS|(?:LEFT|RIGHT|FULL)(?:\s+OUTER)?)\s+)?JOIN
        | (?:GROUP|ORDER)\s+BY | SELECT|FROM|WHERE|HAVING|LIMIT|UNION|SET|VALUES|RETURNING)\b"""
)
_QUOTES = re.compile(r"""('(?:[^']|'')*+')|["`](\w++)["`]""")
_COLUMN = r"(?:\w++\.)++\w++(?: AS \w++)?"
_PLAIN_COLUMNS = re.compile(rf"((?:SELECT|BY|DISTINCT|,) {_COLUMN})(?:, {_COLUMN}(?=,|$)){{3,}}")


class Clause(NamedTuple):
    start: int
    stop: int
    text: str  # on one line, with no quotes around names, and a long run of columns cut short


def clauses_of(sql: str) -> list[Clause]:
    """A subquery stays inside the clause that holds it."""
    starts, depth = [0], 0
    for token in _TOKEN.finditer(sql):
        depth += (token[0] == "(") - (token[0] == ")")
        if token["keyword"] and not depth and sql[starts[-1] : token.start()].strip():
            starts.append(token.start())
    return [Clause(a, b, _shortened(sql[a:b])) for a, b in pairwise([*starts, len(sql)])]


def _shortened(clause: str) -> str:
    plain = _QUOTES.sub(lambda it: it[1] or it[2], " ".join(clause.split()))
    return _PLAIN_COLUMNS.sub(r"\1, …", plain)
