package memo

import (
	"errors"
	"testing"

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
