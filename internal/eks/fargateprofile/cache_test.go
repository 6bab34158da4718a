package fargateprofile

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestListsGetRarerOnceAProfileIsFound(t *testing.T) {
	start := time.Now()
	listed := func(found bool, seconds int) (at []int) {
		var c profileCache
		for s := range seconds {
			if now := start.Add(time.Duration(s) * time.Second); !c.fresh(now, found) {
				c.recordList(nil, now)
				at = append(at, s)
			}
		}
		return at
	}
	if diff := cmp.Diff([]int{0, 5, 10, 20, 40, 80, 160, 320, 640, 1240, 1840}, listed(true, 2000)); diff != "" {
		t.Errorf("lists for a profile that is found (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]int{0, 5, 10, 15, 20}, listed(false, 22)); diff != "" {
		t.Errorf("lists for one that is not (-want +got):\n%s", diff)
	}
}
