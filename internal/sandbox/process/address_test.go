package process

import "testing"

func TestFreeAddressesReturnsNoneTwice(t *testing.T) {
	seen := map[string]bool{}
	for range 1000 {
		addresses, err := FreeAddresses(t.Context(), 1)
		if err != nil {
			t.Fatal(err)
		}
		if seen[addresses[0]] {
			t.Fatalf("got %s twice", addresses[0])
		}
		seen[addresses[0]] = true
	}
}
