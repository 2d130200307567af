"""Reads the coverage files of Python, JavaScript, Java and Go."""

from core.runs.coverage.model import Coverage
from core.runs.coverage.reading import read_coverage

__all__ = ["Coverage", "read_coverage"]
