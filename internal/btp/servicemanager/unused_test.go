package servicemanager

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAFullListDropsWhatNoResourceAsksFor(t *testing.T) {
	start := time.Now()
	later := start.Add(2 * time.Hour)
	x := newIndex(true)
	for _, id := range []string{"deleted", "deleted-in-use"} {
		x.activate(selector{mark: "prod/shop/" + id}, start)
		x.putTombstone(id, start)
	}
	x.putTombstone("just-deleted", later)
	x.put(&Object{ID: "orphaned"}, start)
	x.put(&Object{ID: "adopted"}, start)
	x.put(&Object{ID: "marked", Labels: Labels{LabelOwner: {"prod/shop/db"}}}, start)
	x.need(selector{id: "deleted-in-use"}, time.Minute, later)
	x.need(selector{id: "adopted"}, time.Minute, later)

	x.listings.Add("prod", listing{at: later})
	x.prune("prod")

	if diff := cmp.Diff([]string{"deleted-in-use", "just-deleted"}, slices.Sorted(slices.Values(x.tombstones.Keys()))); diff != "" {
		t.Errorf("tombstones: -want, +got:\n%s", diff)
	}
	if diff := cmp.Diff([]string{"adopted", "marked"}, slices.Sorted(maps.Keys(x.entries))); diff != "" {
		t.Errorf("entries: -want, +got:\n%s", diff)
	}
	if len(x.active) != 2 {
		t.Errorf("want the two selectors in use, got %v", x.active)
	}
}
