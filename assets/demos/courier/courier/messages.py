"""The emails that a customer gets."""

from datetime import date

from courier.orders import Order
from courier.promises import promised_date
from courier.tracking import tracking_link


def confirmation_for(order: Order) -> str:
    when = spoken_date(promised_date(order))
    return f"{greeting(order)} Your parcel will be delivered on {when}."


def shipping_notice_for(order: Order) -> str:
    return f"{greeting(order)} Your parcel has left the warehouse: {tracking_link(order)}"


def apology_for(order: Order, new_date: date) -> str:
    when = spoken_date(new_date)
    return f"{greeting(order)} We cannot meet the delivery date. Expect your parcel on {when}."


def delivery_receipt_for(order: Order) -> str:
    return f"{greeting(order)} Your parcel was delivered to {order.address.postcode}."


def greeting(order: Order) -> str:
    return f"Dear {order.address.name}, thank you for order {order.number}."


def spoken_date(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"
