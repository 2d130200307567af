"""An order holds its goods from when it is placed until it is shipped."""

from dataclasses import dataclass

from stockroom.items import Item
from stockroom.stock import Stock


@dataclass
class Order:
    item: Item
    count: int

    def amend(self, new_count: int) -> None:
        """The customer now wants another number of them."""
        self.item.reserved += self.count - new_count
        self.count = new_count

    def ship(self) -> None:
        self.item.on_shelf -= self.count
        self.item.reserved -= self.count


def place_order(stock: Stock, name: str, count: int) -> Order:
    item = stock.items[name]
    if count > item.available():
        raise ValueError(f"not enough of {name}")
    item.reserved += count
    return Order(item, count)
