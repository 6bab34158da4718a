package lifecycle

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/pass"
)

func TestHangingCompartmentsLeaveRoom(t *testing.T) {
	b, woken := newBulkhead(32), 0
	var admitted []int
	for _, name := range []string{"a", "b", "c", "d"} {
		n := 0
		for b.enter(name, pass.NewSubject(func() { woken++ })) {
			n++
		}
		admitted = append(admitted, n)
	}
	if diff := cmp.Diff([]int{16, 8, 4, 2}, admitted); diff != "" {
		t.Errorf("passes admitted (-want +got):\n%s", diff)
	}
	if b.leave("d"); woken != 1 {
		t.Errorf("%d resources were woken, want the one that has room", woken)
	}
}
