//go:build linux || darwin

package bounded

import (
	"testing"
	"time"
)

// stall simulates a machine that gives a template no CPU for a while.
type stall struct{}

func (stall) Wait() string {
	time.Sleep(maxTime + 100*time.Millisecond)
	return "a"
}

func TestWaitingForTheCPUIsNotCharged(t *testing.T) {
	t.Parallel()
	parsed, err := Parse("test", `{{.stall.Wait}}{{range 2}}b{{end}}`)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := parsed.Execute(map[string]any{"stall": stall{}}); got != "abb" || err != nil {
		t.Errorf(`want "abb", got %q, %v`, got, err)
	}
}
