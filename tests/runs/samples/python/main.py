from shop.cart import Cart, double

cart = Cart()
cart.size = 0
print(double(cart.total()))
