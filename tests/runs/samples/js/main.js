const { Cart, double, halve, reset } = require("./lib/cart");

reset();
console.log(halve(double(new Cart().total())));
