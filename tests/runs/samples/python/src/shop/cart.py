import functools


def traced(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Cart:
    def __init__(self):
        self.prices = []

    @traced
    def total(self):
        """In cents."""
        return sum(self.prices)

    @traced
    def discount(
        self,
        rate=float("0.1"),
    ):
        return self.total() * rate

    @property
    def size(self):
        return len(self.prices)

    @size.setter
    def size(self, size):
        del self.prices[size:]


def refund(cart, round_=lambda x: x):
    """Never called."""
    return round_(-cart.total())


# fmt: off
def double(x): return 2 * x
def triple(x): return 3 * x
