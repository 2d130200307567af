// Prices are in € 🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂, which V8 counts in UTF-16 units.
class Cart {
  constructor() {
    this.prices = [1, 2];
  }

  total() {
    if (this.prices.length === 0) {
      return 0;
    }
    return this.prices.reduce((sum, price) => sum + price, 0);
  }

  discount(rate = 0.1) {
    return this.total() * rate;
  }

  get size() {
    return this.prices.length;
  }
}

function refund(cart) {
  return -cart.total();
}

const double = (x) => 2 * x;
const triple = (x) => 3 * x;
const halve = (x) =>
  x / 2;
const negate = (x) =>
  -x;

exports.describe = function (
  cart,
) {
  return `${cart.size} items`;
};

function reset() {}

Object.assign(exports, { Cart, refund, double, triple, halve, negate, reset });
