"""Packers have weekends and public holidays off."""

HOLIDAYS = {"north": {(1, 1), (1, 2), (12, 25)}, "south": {(1, 1), (12, 25), (12, 26)}}


def is_staffed(when, region: str) -> bool:
    is_weekend = when.isoweekday() in (0, 6)
    return not is_weekend and (when.month, when.day) not in HOLIDAYS[region]
