package servicemanager

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestABatchLeavesOutTheMarksThatHaveSettled(t *testing.T) {
	x, start := newIndex(true), time.Now()
	later := start.Add(time.Second)
	all := []selector{{mark: "settled"}, {mark: "busy"}, {mark: "no reply"}, {mark: "asked during the read"}, {mark: "asked after the read"}}
	for _, sel := range all {
		x.activate(sel, start)
		x.put(&Object{ID: sel.mark, Ready: true, Labels: Labels{LabelOwner: {sel.mark}}}, start)
	}
	x.entries["busy"].busySince = start
	x.activate(selector{mark: "no reply"}, start).noReply = start
	x.activate(selector{mark: "asked during the read"}, later)
	for _, sel := range all {
		x.noteRead(sel, start)
	}
	x.activate(selector{mark: "asked after the read"}, later)

	var marks []string
	for _, sel := range x.batch(selector{mark: "own"}, 1000, later) {
		marks = append(marks, sel.mark)
	}
	want := []string{"own", "busy", "no reply", "asked during the read", "asked after the read"}
	if diff := cmp.Diff(want, marks, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		t.Errorf("the batch (-want +got):\n%s", diff)
	}
}
