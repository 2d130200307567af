"""The price of the books themselves."""

from bookshop.coupons import discount_for, find_coupon
from bookshop.orders import Order


def goods_price(order: Order) -> int:
    """The books, less the discount of any coupon."""
    subtotal = order.subtotal()
    coupon = find_coupon(order.code)
    if coupon is None:
        return subtotal
    return subtotal - discount_for(coupon, subtotal)
