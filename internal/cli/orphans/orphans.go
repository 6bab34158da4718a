// Package orphans finds the external objects that carry a config's ownerID and have no resource.
// It writes manifests that take them up again, or deletes them. Start at Find.
package orphans

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// Options say where to search.
type Options struct {
	Cluster  *live.Cluster
	Config   *config.Config
	Outbound *outbound.Clients
	// Kinds are those whose objects are searched for.
	Kinds []live.Kind
	// Namespace, if set, leaves out the objects whose marks name another.
	Namespace string
	// Regions and EKSClusters replace those that would be found.
	Regions, EKSClusters []string
	// OwnAWSIdentity lets the user's identity stand in for the provider's.
	OwnAWSIdentity bool
	// Forwarded are the Services, as host:port, that Outbound can reach from here.
	Forwarded []string
}

// An Orphan is an external object. Find returns only those that have no resource.
type Orphan struct {
	// Kind is that of the resource that it lacks.
	Kind  string     `json:"kind"`
	ID    string     `json:"id"`
	Name  string     `json:"name"`
	Owner owner.Mark `json:"owner"`
	// Location is the cluster or the server that holds it.
	Location string `json:"location"`

	kind live.Kind
	// marks has Owner, and in the middle of a take-over one more.
	marks  []owner.Mark
	object external
}

func newOrphan(kind live.Kind, id, name, location string, object external, marks ...owner.Mark) *Orphan {
	return &Orphan{Kind: kind.Kind, ID: id, Name: name, Owner: cmp.Or(marks...), Location: location, kind: kind, marks: marks, object: object}
}

// String names the orphan on one line.
func (o *Orphan) String() string {
	return output.Line(fmt.Sprintf("%s %s (%s in %s)", o.Kind, o.Name, o.ID, o.Location))
}

// An external is an object in one system.
type external interface {
	// exists reads the object again. It returns errChanged if that is no longer what was listed.
	exists(ctx context.Context) (bool, error)
	// delete starts the deletion.
	delete(ctx context.Context) error
	// describe fills in the resource that would take the object up, or says why none can.
	describe(ctx context.Context, d *draft) error
}

// A Report is the result of a search.
type Report struct {
	// Orphans are in the order in which they can be deleted.
	Orphans []*Orphan
	// Searched and Skipped say what was searched, and what was not.
	Searched, Skipped []string
	// Failures are the lists that could not be read whole. With any, Orphans may lack some.
	Failures []error

	options   Options
	resources resources
}

// Find searches each system that the config has a section for.
func Find(ctx context.Context, o Options) *Report {
	r := &Report{options: o, resources: resources{}}
	for _, system := range []struct {
		section config.Section
		kinds   []live.Kind
		list    func(context.Context) ([]*Orphan, error)
	}{
		{config.AWS, []live.Kind{live.FargateProfile}, r.listProfiles},
		{config.ServiceManager, []live.Kind{live.ServiceInstance, live.ServiceBinding}, r.listServices},
		{config.Kubernetes, []live.Kind{live.SearchCluster, live.Association}, r.listSearch},
		{config.Kubernetes, []live.Kind{live.ControlPlane}, r.listMeshes},
	} {
		kinds := slices.DeleteFunc(system.kinds, func(k live.Kind) bool { return !r.wants(k) })
		if len(kinds) == 0 {
			continue
		}
		if !o.Config.Has(system.section) {
			r.skipf("%s: the config has no %s section", joinKinds(kinds), system.section)
			continue
		}
		if err := r.search(ctx, kinds, system.list); err != nil {
			r.Failures = append(r.Failures, errors.WithMessagef(o.Config.Attribute(err), "cannot search for %s", joinKinds(kinds)))
		}
	}
	slices.SortStableFunc(r.Orphans, func(a, b *Orphan) int {
		// ManagedKinds has targets first, and their consumers must go before them.
		return cmp.Or(slices.Index(live.ManagedKinds, b.kind)-slices.Index(live.ManagedKinds, a.kind), cmp.Compare(a.Owner, b.Owner))
	})
	return r
}

// search reads the resources both before and after the external objects. So an object does not
// look orphaned because its resource was created or deleted meanwhile.
func (r *Report) search(ctx context.Context, kinds []live.Kind, list func(context.Context) ([]*Orphan, error)) error {
	if err := r.addResources(ctx, kinds); err != nil {
		return err
	}
	marked, err := list(ctx)
	if err != nil {
		return err
	}
	if err := r.addResources(ctx, kinds); err != nil {
		return err
	}
	claims := r.resources.claims(r.options.Config.OwnerID)
	elsewhere := 0
	for _, o := range marked {
		switch {
		case !r.hasOwnerID(o.marks...) || claims.cover(o):
		case !r.inNamespace(o.marks...):
			elsewhere++
		default:
			r.Orphans = append(r.Orphans, o)
		}
	}
	if elsewhere > 0 {
		r.skipf("%s: %s marked for other namespaces than %s; add -A", joinKinds(kinds), output.Count(elsewhere, "object"), r.options.Namespace)
	}
	return nil
}

func (r *Report) wants(kind live.Kind) bool { return slices.Contains(r.options.Kinds, kind) }

// hasOwnerID reports whether there are marks, and all have the config's ownerID.
func (r *Report) hasOwnerID(marks ...owner.Mark) bool {
	return len(marks) > 0 && !slices.ContainsFunc(marks, func(m owner.Mark) bool {
		ownerID, _, _ := m.Split()
		return ownerID != r.options.Config.OwnerID
	})
}

// inNamespace reports whether all marks name the namespace that is searched.
func (r *Report) inNamespace(marks ...owner.Mark) bool {
	return r.options.Namespace == "" || !slices.ContainsFunc(marks, func(m owner.Mark) bool {
		_, namespace, _ := m.Split()
		return namespace != r.options.Namespace
	})
}

func (r *Report) searchedf(format string, args ...any) {
	r.Searched = append(r.Searched, fmt.Sprintf(format, args...))
}

func (r *Report) skipf(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(r.Skipped, line) {
		r.Skipped = append(r.Skipped, line)
	}
}

func joinKinds(kinds []live.Kind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.Kind)
	}
	return strings.Join(names, " and ")
}
