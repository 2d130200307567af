"""A shift, with its times in minutes after midnight."""

from dataclasses import dataclass

MINUTES_A_DAY = 24 * 60


@dataclass(frozen=True)
class Shift:
    person: str
    day: int
    start: int
    end: int

    def hours(self) -> float:
        return (self.end - self.start) / 60

    def label(self) -> str:
        return f"{self.person} {clock(self.start)}-{clock(self.end)}"


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def minutes_of(text: str) -> int:
    hours, _, minutes = text.partition(":")
    return int(hours) * 60 + int(minutes or 0)
