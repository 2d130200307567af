"""What a week's work earns, in cents."""

from rota.planning import Rota

FULL_WEEK = 38
OVERTIME = 1.5


def weekly_pay(rota: Rota, person: str, rate: int) -> int:
    return round(with_overtime(hours_worked(rota, person)) * rate)


def hours_worked(rota: Rota, person: str) -> float:
    return sum(shift.hours() for shift in rota.shifts_of(person))


def with_overtime(hours: float) -> float:
    return min(hours, FULL_WEEK) + OVERTIME * max(hours - FULL_WEEK, 0)
