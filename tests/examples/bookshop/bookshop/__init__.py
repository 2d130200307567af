"""A small online bookshop."""

from bookshop.invoices import invoice_total, render_invoice
from bookshop.orders import Book, Order

__all__ = ["Book", "Order", "invoice_total", "render_invoice"]
