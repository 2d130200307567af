"""All that is on the shelves."""

from stockroom.items import Item


class Stock:
    def __init__(self) -> None:
        self.items: dict[str, Item] = {}

    def receive(self, name: str, count: int) -> None:
        item = self.items.setdefault(name, Item(name, 0))
        item.on_shelf += count

    def running_low(self, least: int) -> list[str]:
        return [name for name, item in self.items.items() if item.available() < least]
