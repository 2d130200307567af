"""One week's bookings."""

from rota.clashes import first_clash
from rota.shifts import Shift, minutes_of


class Rota:
    def __init__(self) -> None:
        self.shifts: list[Shift] = []

    def book(self, person: str, day: int, start: str, end: str) -> Shift:
        shift = Shift(person, day, minutes_of(start), minutes_of(end))
        if clash := first_clash(self.shifts, shift):
            raise ValueError(f"already booked: {clash.label()}")
        self.shifts.append(shift)
        return shift

    def shifts_of(self, person: str) -> list[Shift]:
        return [shift for shift in self.shifts if shift.person == person]
