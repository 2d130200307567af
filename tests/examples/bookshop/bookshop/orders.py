"""What a customer has put in the basket."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Book:
    title: str
    price: int
    grams: int = 300


@dataclass
class Order:
    country: str
    code: str | None = None
    copies: dict[Book, int] = field(default_factory=dict)

    def add(self, book: Book, copies: int = 1) -> None:
        if copies < 1:
            raise ValueError("an order needs at least one copy")
        self.copies[book] = self.copies.get(book, 0) + copies

    def subtotal(self) -> int:
        return sum(book.price * copies for book, copies in self.copies.items())

    def weight(self) -> int:
        return sum(book.grams * copies for book, copies in self.copies.items())
