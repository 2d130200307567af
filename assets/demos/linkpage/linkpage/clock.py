"""Moments on a clock that only goes forward."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Stamp:
    seconds: float

    def age(self) -> float:
        return time.monotonic() - self.seconds
