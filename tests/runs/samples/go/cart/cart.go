package cart

import "example.com/acme/shop/tax"

type Cart struct{ prices []int }

func New(
	prices ...int,
) *Cart {
	return &Cart{prices}
}

func (c *Cart) Total() int {
	total := 0
	for _, price := range c.prices {
		total += price
	}
	if total < 0 {
		return 0
	}
	return total + tax.On(total)
}

func (c *Cart) Refund() int {
	return -c.Total()
}

func Double(x int) int { return 2 * x }
func Triple(x int) int { return 3 * x }
