from bookshop import Book, Order, invoice_total


def test_a_small_order_pays_postage():
    order = Order("IE")
    order.add(Book("Tides", 1200))
    assert invoice_total(order) == 1490
