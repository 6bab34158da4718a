package credential

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

func TestOnlyACrowdIsSpread(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spread, waiting := NewSpread(), make([]*scope.Subject, 26)
		for i := range waiting {
			waiting[i] = scope.NewSubject(func() {})
		}
		var got []int
		for range 3 {
			rotated := 0
			for _, s := range waiting {
				if ctx, _ := s.Begin(t.Context()); !spread.defers(ctx, "credential") {
					rotated++
				}
			}
			got = append(got, rotated)
			time.Sleep(time.Second + time.Millisecond)
		}
		if diff := cmp.Diff([]int{20, 23, 26}, got); diff != "" {
			t.Errorf("rotations begun by each second (-want +got):\n%s", diff)
		}
	})
}

func TestSpreadsAreBounded(t *testing.T) {
	spreads := NewSpreads()
	first := spreads.For("first")
	if spreads.For("first") != first {
		t.Error("an account has two limiters")
	}
	for i := range maxAccounts {
		spreads.For(strconv.Itoa(i))
	}
	if spreads.For("first") == first {
		t.Error("the oldest account's limiter was kept")
	}
}
