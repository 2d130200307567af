"""Promotions that a customer types in at the checkout."""

from dataclasses import dataclass

from bookshop.money import share_of


@dataclass(frozen=True)
class Coupon:
    kind: str
    size: int
    minimum: int = 0


ON_OFFER = {
    "SPRING15": Coupon("percent", 15),
    "WELCOME": Coupon("flat", 500, minimum=2000),
}


def find_coupon(code: str | None) -> Coupon | None:
    return ON_OFFER.get(code.strip().upper()) if code else None


def discount_for(coupon: Coupon, subtotal: int) -> int:
    """What the coupon takes off: a percentage, or a fixed amount."""
    if subtotal < coupon.minimum:
        return 0
    if coupon.kind == "percent":
        return share_of(subtotal, coupon.size)
    return min(coupon.size, subtotal)
