"""Following a parcel from the warehouse to the door."""

from datetime import date

from courier.orders import Order


class Tracker:
    def __init__(self) -> None:
        self.scans: dict[int, list[tuple[date, str]]] = {}

    def left_warehouse(self, order: Order, day: date) -> None:
        order.state = "left the warehouse"
        self.scans[order.number] = [(day, order.state)]

    def delivered(self, order: Order, day: date) -> None:
        order.mark_delivered()
        self.scans[order.number].append((day, order.state))

    def delivery_date(self, order: Order) -> date | None:
        scans = self.scans.get(order.number, [])
        return next((day for day, state in scans if state == "delivered"), None)


def tracking_link(order: Order) -> str:
    return f"/parcels/{order.number}"
