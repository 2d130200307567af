"""Nobody can be in two places at once."""

from rota.shifts import Shift


def first_clash(booked: list[Shift], new: Shift) -> Shift | None:
    own = (shift for shift in booked if shift.person == new.person)
    return next((shift for shift in own if overlap(shift, new)), None)


def overlap(one: Shift, other: Shift) -> bool:
    if one.day != other.day:
        return False
    return one.start < other.end and other.start < one.end
