package servicemanager

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

func TestEditsDoNotWaitForTheFullList(t *testing.T) {
	const objects, pages = 200, 20
	f := newFixture(t, smsim.Conditions{PageSize: objects / pages})
	mark := func(i int) string { return fmt.Sprint("prod/team-a/app-", i) }
	for i := range objects {
		f.account.Seed(smsim.Bindings, smsim.Object{Name: fmt.Sprint(i), Labels: Labels{LabelOwner: {mark(i)}, LabelOwnerID: {"prod"}}})
	}
	edit := func(i int) {
		ctx, s := scope.NewResource(func() {}).Begin(t.Context())
		s.Urgent = true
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

func TestBatchesFitTheHeaderLimit(t *testing.T) {
	f := newFixture(t, smsim.Conditions{})
	// Measured here, because Go's server lets a reused connection exceed its limit.
	f.server.Inject(sim.Fault{On: sim.Call{Op: "List"}, Reply: func(w http.ResponseWriter, r *http.Request) {
		if header, err := httputil.DumpRequest(r, false); err != nil || len(header) > 5120 {
			t.Errorf("a request has a header of %d bytes (%v)", len(header), err)
		}
		_, _ = io.WriteString(w, `{"num_items":0,"items":[]}`)
	}})
	for i := range 100 {
		mark := owner.NewMark("prod", "team-a", fmt.Sprint(i, strings.Repeat("x", i)))
		_, err := f.Bindings.Owned(t.Context(), owner.Claim{Mark: mark}, Freshness{MaxAge: time.Nanosecond})
		f.must(err)
	}
}

func TestFullListOmitsOtherShardsBindings(t *testing.T) {
	const here, there = "prod/team-a/here", "prod/team-a/there"
	f := newFixture(t, smsim.Conditions{})
	f.Bindings.elsewhere = func(_ context.Context, mark owner.Mark) bool { return mark == there }
	for _, mark := range []string{here, there} {
		f.account.Seed(smsim.Bindings, smsim.Object{Name: path.Base(mark), Labels: Labels{LabelOwner: {mark}, LabelOwnerID: {"prod"}}})
	}
	read := func(mark owner.Mark) {
		t.Helper()
		if got, err := f.Bindings.Owned(t.Context(), owner.Claim{Mark: mark}, Freshness{Poll: time.Hour}); err != nil || len(got) != 1 {
			t.Fatalf("want one binding of %s, got %d, %v", mark, len(got), err)
		}
	}

	read(here)
	if got := len(f.Bindings.index.entries); got != 1 {
		t.Errorf("want only this shard's binding in the index, got %d", got)
	}
	// A resource that has just moved here finds its binding, with one call.
	read(there)
	read(there)
	f.calls(2, sim.Call{Op: "List"})
}
