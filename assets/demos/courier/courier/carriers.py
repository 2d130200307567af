"""Who takes a parcel, and how long they need."""

from calendar import SUNDAY
from dataclasses import dataclass
from datetime import date, timedelta

from courier.orders import Order

ISLANDS = {"HS", "KW", "ZE"}


@dataclass(frozen=True)
class Carrier:
    name: str
    rounds: int

    def arrival(self, collected: date) -> date:
        """Their vans go out six times a week."""
        reached, left = collected, self.rounds
        while left:
            reached += timedelta(1)
            left -= reached.weekday() != SUNDAY
        return reached


def carrier_for(order: Order) -> Carrier:
    if order.address.delivery_area() in ISLANDS:
        return Carrier("Ferry Post", 4)
    return Carrier("Overnight", 1) if order.is_express else Carrier("Economy", 3)
