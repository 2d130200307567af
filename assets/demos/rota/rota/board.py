"""The board in the staff room."""

from rota.planning import Rota
from rota.shifts import Shift, minutes_of


def who_is_on(rota: Rota, day: int, time: str) -> list[str]:
    return sorted(shift.person for shift in rota.shifts if covers(shift, day, minutes_of(time)))


def covers(shift: Shift, day: int, minute: int) -> bool:
    return shift.day == day and shift.start <= minute < shift.end


def day_sheet(rota: Rota, day: int) -> str:
    shifts = sorted((shift for shift in rota.shifts if shift.day == day), key=lambda s: s.start)
    return "\n".join(shift.label() for shift in shifts)
