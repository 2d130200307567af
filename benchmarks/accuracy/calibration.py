"""How well the scores beside locations match how often those locations are true."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

BINS = 10
FEWEST_PLOTTED = 10
_SIDE, _MARGIN = 200, 48

Outcomes = Sequence[tuple[float, bool]]  # a score, and whether its location was true


@dataclass(frozen=True)
class Bin:
    count: int
    score: float
    true: float


def split_into_bins(outcomes: Outcomes) -> list[Bin]:
    scores, true = np.array(outcomes, dtype=float).T
    numbers = np.minimum((scores * BINS).astype(int), BINS - 1)
    members = (numbers == number for number in np.unique(numbers))
    return [Bin(int(rows.sum()), scores[rows].mean(), true[rows].mean()) for rows in members]


def calibration_error(outcomes: Outcomes) -> float:
    """The expected calibration error, over bins of equal width."""
    return sum(it.count * abs(it.score - it.true) for it in split_into_bins(outcomes)) / len(
        outcomes
    )


def error_by_chance(outcomes: Outcomes) -> float:
    """What perfectly calibrated scores would measure on a sample of this size."""
    scores = [score for score, _ in outcomes]
    draws = np.random.default_rng(0).random((200, len(scores))) < scores
    return float(np.mean([calibration_error(list(zip(scores, it, strict=True))) for it in draws]))


def plot(panels: Mapping[str, Outcomes]) -> str:
    """An SVG with a reliability diagram for each panel."""
    pitch = _SIDE + _MARGIN + 16
    drawn = (
        f'<g transform="translate({_MARGIN + number * pitch} 32)">\n{_panel(*panel)}\n</g>'
        for number, panel in enumerate(panels.items())
    )
    size = f'width="{pitch * len(panels)}" height="{_SIDE + 32 + _MARGIN}"'
    style = 'font-family="sans-serif" font-size="12" text-anchor="middle"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, f'<rect {size} fill="#fff"/>', *drawn, "</svg>\n"])


def _panel(title: str, outcomes: Outcomes) -> str:
    middle = _SIDE // 2
    parts = [
        f'<text x="{middle}" y="-12" font-weight="bold">{title}</text>',
        f'<path d="M0 0V{_SIDE}H{_SIDE}" fill="none" stroke="#555"/>',
        f'<path d="M0 {_SIDE}L{_SIDE} 0" stroke="#999" stroke-dasharray="4"/>',
        f'<text x="{middle}" y="{_SIDE + 36}">Score shown</text>',
        f'<text transform="translate(-34 {middle}) rotate(-90)">Share that was true</text>',
    ]
    for tick in (0, 0.5, 1):
        parts.append(f'<text x="{tick * _SIDE:.0f}" y="{_SIDE + 16}">{tick}</text>')
        parts.append(f'<text x="-14" y="{(1 - tick) * _SIDE + 4:.0f}">{tick}</text>')
    for it in split_into_bins(outcomes):
        if it.count >= FEWEST_PLOTTED:
            place = f'cx="{it.score * _SIDE:.0f}" cy="{(1 - it.true) * _SIDE:.0f}"'
            parts.append(f'<circle {place} r="{it.count**0.3 + 1:.1f}" fill="#2563eb"/>')
    return "\n".join(parts)
