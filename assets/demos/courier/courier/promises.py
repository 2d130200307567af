"""The delivery date that the shop commits to."""

from datetime import date

from courier.carriers import carrier_for
from courier.dispatch import handover
from courier.orders import Order


def promised_date(order: Order) -> date:
    return carrier_for(order).arrival(handover(order.placed_at))


def was_promise_met(order: Order, delivered_on: date) -> bool:
    return delivered_on <= promised_date(order)


def late_orders(deliveries: list[tuple[Order, date]]) -> list[Order]:
    return [order for order, day in deliveries if not was_promise_met(order, day)]
