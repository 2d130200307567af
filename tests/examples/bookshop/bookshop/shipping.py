"""Postage, by weight and destination."""

from bookshop.orders import Order

FREE_FROM = 5000
PER_KILO = {"home": 290, "abroad": 850}


def postage(order: Order, goods: int) -> int:
    if goods >= FREE_FROM:
        return 0
    return started_kilos(order.weight()) * PER_KILO[zone(order.country)]


def zone(country: str) -> str:
    return "home" if country == "IE" else "abroad"


def started_kilos(grams: int) -> int:
    return -(-grams // 1000)
