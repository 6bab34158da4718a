package credentials

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	// Unconfirmed is for a resource that the request covers, and whose status the user may not read.
	Unconfirmed State = "Unconfirmed"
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
	// unnamed counts the credentials that the owner covers, and that are not among the entries.
	unnamed int
	waited  bool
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
	m, err := s.match(ctx, v)
	if err != nil {
		return nil, err
	}
	if m.isEmpty() && m.owner == nil {
		return nil, errors.New(strings.Join(append([]string{m.explainEmpty()}, m.notes...), "; "))
	}
	r := &Request{cluster: cluster, action: action, owner: m.owner, unnamed: m.unnamed}
	if r.owner != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("this covers every credential under %s, in all namespaces", live.KeyOf(r.owner)))
	}
	if m.isEmpty() {
		r.Notes = append(r.Notes, m.explainEmpty())
	}
	r.Notes = append(r.Notes, m.notes...)
	for _, holder := range m.holders {
		r.entries = append(r.entries, &entry{key: live.KeyOf(holder), holder: holder, outlook: action.predict(holder, r.owner != nil)})
	}
	for _, hidden := range m.hidden {
		r.entries = append(r.entries, &entry{key: hidden.key, outlook: outlook{state: Planned, text: "is covered too; " + hidden.err.Error()}})
	}
	slices.SortFunc(r.entries, func(a, b *entry) int { return a.key.Compare(b.key) })
	if err := r.addWorkloads(ctx, v); err != nil {
		return nil, err
	}
	r.noteGitOps()
	r.Notes = append(r.Notes, v.Notes()...)
	return r, nil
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

// Err returns an error if any resource has failed, or if Wait could not see them all.
func (r *Request) Err() error {
	var parts []string
	if failed := len(r.in(Failed)); failed > 0 {
		parts = append(parts, fmt.Sprintf("%s failed for %d of %s", r.action, failed, output.Count(len(r.entries)+r.unnamed, "resource")))
	}
	if unseen := len(r.in(Unconfirmed)) + r.unnamed; r.waited && unseen > 0 {
		parts = append(parts, fmt.Sprintf("%d confirmed, %d requested but not visible to you; ask someone with read access to check the result",
			len(r.in(Confirmed)), unseen))
	}
	if len(parts) == 0 {
		return nil
	}
	return errors.New(strings.Join(parts, "; "))
}
