package memo

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestGetBuildsOnlyWhatIsNotKept(t *testing.T) {
	c := New[string, string](2)
	var built []string
	for _, key := range []string{"a", "b", "a", "c", "a", "b"} {
		got := c.Get(key, func() string {
			built = append(built, key)
			return key
		})
		if got != key {
			t.Errorf("Get(%q) = %q", key, got)
		}
	}
	if diff := cmp.Diff([]string{"a", "b", "c", "b"}, built); diff != "" {
		t.Errorf("builds: -want, +got:\n%s", diff)
	}
}

func TestTryKeepsNoFailure(t *testing.T) {
	c := New[string, int](1)
	failure := errors.New("failure")
	if _, err := c.Try("a", func() (int, error) { return 0, failure }); !errors.Is(err, failure) {
		t.Errorf("Try() = %v, want %v", err, failure)
	}
	if got, err := c.Try("a", func() (int, error) { return 1, nil }); got != 1 || err != nil {
		t.Errorf("Try() after a failure = %d, %v, want 1, nil", got, err)
	}
}

func TestASlowBuildHoldsUpOnlyItsOwnKey(t *testing.T) {
	c := New[string, int32](2)
	var builds atomic.Int32
	var callers sync.WaitGroup
	began, finish := make(chan struct{}, 2), make(chan struct{})
	for range 2 {
		callers.Go(func() {
			c.Get("slow", func() int32 {
				began <- struct{}{}
				<-finish
				return builds.Add(1)
			})
		})
	}
	<-began

	other := make(chan int32, 1)
	go func() { other <- c.Get("other", func() int32 { return 0 }) }()
	select {
	case <-other:
	case <-time.After(time.Minute):
		t.Error("another key waits for the slow build")
	}
	close(finish)
	callers.Wait()
	if got := builds.Load(); got != 1 {
		t.Errorf("two callers of one key made %d builds, want 1", got)
	}
}
