"""One kind of goods."""

from dataclasses import dataclass


@dataclass
class Item:
    name: str
    on_shelf: int
    reserved: int = 0  # of those, how many are set aside for orders

    def available(self) -> int:
        return self.on_shelf - self.reserved
