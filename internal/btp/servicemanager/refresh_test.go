package servicemanager

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// The idle ones fill the batch, because in a bulk deletion each of them is about to ask again.
func TestABatchHasTheBusyAndExpiredFirstAndThenTheIdle(t *testing.T) {
	x, start := newIndex(true), time.Now()
	for i, mark := range []string{"idle for long", "idle", "expired", "busy"} {
		x.activate(selector{mark: mark}, start).lastRead = start.Add(time.Duration(i) * time.Second)
		x.put(&Object{ID: mark, Ready: true, Labels: Labels{LabelOwner: {mark}}}, start)
	}
	now := start.Add(time.Minute)
	x.entries["busy"].busySince = start
	x.activate(selector{mark: "expired"}, now).expired = now

	var marks []string
	for _, sel := range x.batch(selector{mark: "own"}, 1000, now) {
		marks = append(marks, sel.mark)
	}
	if diff := cmp.Diff([]string{"own", "expired", "busy", "idle for long", "idle"}, marks); diff != "" {
		t.Errorf("the batch (-want +got):\n%s", diff)
	}
}
