"""Matches what ran, from a recording or a coverage file, to the code graph."""

from core.coverage.match_lines import match_coverage
from core.recording.executed import Executed
from core.recording.recorded import MatchedRecording, match_recording

__all__ = ["Executed", "MatchedRecording", "match_coverage", "match_recording"]
