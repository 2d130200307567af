"""What a customer has ordered, and where it is going."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Address:
    name: str
    postcode: str

    def delivery_area(self) -> str:
        return self.postcode.split()[0].rstrip("0123456789")


@dataclass
class Order:
    number: int
    address: Address
    placed_at: datetime
    is_express: bool = True
    state: str = "placed"

    def confirm(self) -> None:
        if self.state != "placed":
            raise ValueError(f"order {self.number} is already {self.state}")
        self.state = "confirmed"

    def cancel(self) -> None:
        if self.state in ("left the warehouse", "delivered"):
            raise ValueError("the parcel has left the warehouse, so the order cannot be cancelled")
        self.state = "cancelled"

    def mark_delivered(self) -> None:
        self.state = "delivered"
