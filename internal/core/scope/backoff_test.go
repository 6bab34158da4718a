package scope

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestBackoff(t *testing.T) {
	var r Backoff
	now := time.Unix(0, 0)
	wait := func(inputs string) float64 {
		start := now
		for r.ShouldWait(From(t.Context()), inputs, now) {
			now = now.Add(time.Second)
		}
		return now.Sub(start).Seconds()
	}
	var got []float64
	for range 12 {
		r.Tried("a", nil)
		got = append(got, wait("a"))
	}
	r.Tried("a", nil)
	got = append(got, wait("edited"))
	r.Tried("edited", nil)
	got = append(got, wait("edited"))
	if diff := cmp.Diff([]float64{5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560, 3600, 3600, 0, 5}, got); diff != "" {
		t.Errorf("seconds between tries (-want +got):\n%s", diff)
	}
}
