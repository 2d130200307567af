"""Reads the coverage files of Python, JavaScript, Java and Go."""

from core.coverage.model import Coverage
from core.coverage.reading import read_coverage

__all__ = ["Coverage", "read_coverage"]
