"""What the customer is asked to pay."""

from bookshop.money import as_text
from bookshop.orders import Order
from bookshop.pricing import goods_price
from bookshop.shipping import postage


def invoice_total(order: Order) -> int:
    """The amount due, in cents."""
    goods = goods_price(order)
    return goods + postage(order, goods)


def render_invoice(order: Order) -> str:
    lines = [f"{copies} x {book.title}" for book, copies in order.copies.items()]
    return "\n".join([*lines, f"Due: {as_text(invoice_total(order))}"])
