"""Matches what ran, from a recording or a coverage file, to the code graph."""

from core.runs.covered import match_coverage
from core.runs.executed import Executed
from core.runs.recorded import MatchedRecording, match_recording

__all__ = ["Executed", "MatchedRecording", "match_coverage", "match_recording"]
