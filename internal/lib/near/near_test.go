package near

import "testing"

func TestName(t *testing.T) {
	others := []string{"orders-db", "logs", "logs-eu", "db"}
	for name, want := range map[string]string{
		"order-db": "orders-db", "Orders-DB": "orders-db", "lgos": "logs", "log": "logs", "logs-us": "logs-eu",
		"dc": "", "traces": "", "orders-db": "", "": "",
	} {
		if got := Name(name, others); got != want {
			t.Errorf("%q: want %q, got %q", name, want, got)
		}
	}
}
