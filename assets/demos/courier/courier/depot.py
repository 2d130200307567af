"""Where goods are picked and packed."""

from dataclasses import dataclass
from datetime import timedelta

from courier.staffing import is_staffed


@dataclass(frozen=True)
class Depot:
    region: str

    def next_run(self, start, is_too_late: bool):
        """The first loading at or after the start."""
        candidate = start + timedelta(is_too_late)
        while not is_staffed(candidate, self.region):
            candidate += timedelta(1)
        return candidate


MAIN_DEPOT = Depot("north")
