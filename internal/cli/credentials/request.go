package credentials

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
)

// A State is how far a request has come for one resource.
type State string

// The states.
const (
	Planned   State = "Planned"
	Requested State = "Requested"
	Confirmed State = "Confirmed"
	// Skipped is for a resource with nothing to rotate or revoke.
	Skipped State = "Skipped"
	Failed  State = "Failed"
)

// A Request rotates or revokes some credentials. Prepare makes one, Send writes it, and Wait follows it.
type Request struct {
	// Notes say what the user should know before agreeing.
	Notes []string

	cluster *live.Cluster
	action  Action
	// owner is the target or the config that takes the annotation. If it is nil, each resource does.
	owner   client.Object
	entries []*entry
	// unseen says why the owner may cover credentials that are not among the entries, or is nil.
	unseen error
}

// An entry is one resource's part in a request.
type entry struct {
	outlook

	key live.Key
	// holder is nil if the user may not read it.
	holder    inventory.Holder
	workloads []string
	sent      sent
}

// sent is an annotation that has been written.
type sent struct {
	on         live.Key
	annotation string
	cutoff     time.Time
}

func (e *entry) set(state State, text string) {
	e.state = state
	e.text = output.Line(text)
}

// Prepare finds what a selection would touch, and writes nothing.
func Prepare(ctx context.Context, cluster *live.Cluster, action Action, s Selection) (*Request, error) {
	v := inventory.New(cluster)
	f, err := s.filter(ctx, v)
	if err != nil {
		return nil, err
	}
	r := &Request{cluster: cluster, action: action}
	r.owner, err = findOwner(ctx, v, s, f)
	if err != nil {
		return nil, err
	}
	if r.owner != nil {
		err = r.addAllUnderOwner(ctx, v, f)
	} else {
		err = r.addSelected(ctx, v, s, f)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(r.entries, func(a, b *entry) int { return a.key.Compare(b.key) })
	if err := r.addWorkloads(ctx, v); err != nil {
		return nil, err
	}
	r.noteGitOps()
	r.Notes = append(r.Notes, v.Notes()...)
	return r, nil
}

func (r *Request) addSelected(ctx context.Context, v *inventory.Inventory, s Selection, f filter) error {
	holders, err := s.holders(ctx, v, f)
	if err != nil {
		return err
	}
	if len(holders) == 0 {
		return errors.Errorf("no credential matches in %s; see appstack credentials list", s.Scope)
	}
	r.add(holders...)
	if f != (filter{}) && s.Namespace != "" && len(s.Names) == 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("this covers only namespace %s; -A covers all", s.Namespace))
	}
	return nil
}

func (r *Request) add(holders ...inventory.Holder) {
	for _, holder := range holders {
		r.entries = append(r.entries, &entry{key: live.KeyOf(holder), holder: holder, outlook: r.action.predict(holder, r.owner != nil)})
	}
}

func (r *Request) addWorkloads(ctx context.Context, v *inventory.Inventory) error {
	var holders []inventory.Holder
	for _, e := range r.entries {
		if e.holder != nil {
			holders = append(holders, e.holder)
		}
	}
	workloads, err := v.Workloads(ctx, holders)
	for _, e := range r.entries {
		e.workloads = workloads[e.key]
	}
	return err
}

// in returns the entries that have a state.
func (r *Request) in(state State) []*entry {
	return slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return e.state != state })
}

// HasWork reports whether Send would write anything.
func (r *Request) HasWork() bool { return r.owner != nil || len(r.in(Planned)) > 0 }

// Err returns an error if any resource has failed.
func (r *Request) Err() error {
	if failed := len(r.in(Failed)); failed > 0 {
		return errors.Errorf("%s failed for %d of %s", r.action, failed, output.Count(len(r.entries), "resource"))
	}
	return nil
}
