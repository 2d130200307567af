package tax

func On(price int) int {
	return price / 5
}

func Exempt() bool {
	return false
}
