package cart

import "testing"

func TestTotal(t *testing.T) {
	if Double(New(5).Total()) != 12 {
		t.Fail()
	}
}
