package servicemanager

import (
	"fmt"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/owner"
	"github.com/providerappstack/provider-appstack/internal/pass"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

func TestEditsDoNotWaitForTheListOfAll(t *testing.T) {
	const objects, pages = 200, 20
	f := newFixture(t, smsim.Conditions{PageSize: objects / pages})
	mark := func(i int) string { return fmt.Sprint("prod/team-a/app-", i) }
	for i := range objects {
		f.account.Seed(smsim.Bindings, smsim.Object{Name: fmt.Sprint(i), Labels: Labels{LabelOwner: {mark(i)}, LabelOwnerID: {"prod"}}})
	}
	edit := func(i int) {
		ctx := f.inPass()
		pass.From(ctx).Urgent = true
		if got, err := f.Bindings.Owned(ctx, owner.Claim{Mark: owner.Mark(mark(i))}, Freshness{Poll: time.Hour}); err != nil || len(got) != 1 {
			t.Fatalf("want one binding, got %d, %v", len(got), err)
		}
	}

	edit(0)
	edit(0)
	f.calls(1, sim.Call{Op: "List"})
	for i := range objects {
		edit(i)
	}
	if calls := f.server.Count(sim.Call{Op: "List"}); calls > objects/2 {
		t.Errorf("a sync of %d edits made %d calls, and should have fallen back on one list", objects, calls)
	}
}
