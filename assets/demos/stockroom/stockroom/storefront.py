"""What customers see."""

from stockroom.stock import Stock


def for_sale(stock: Stock) -> dict[str, int]:
    """How many of each item a customer can still order."""
    return {name: item.available() for name, item in stock.items.items()}


def stock_notice(stock: Stock, name: str) -> str:
    left = stock.items[name].available()
    return f"{left} in stock" if left else "Sold out"
