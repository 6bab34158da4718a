// Package inventory reads resources, and follows them to their targets, configs and workloads as
// far as the user's rights go. It never reads a Secret.
package inventory

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

// A Scope is where a command looks.
type Scope struct {
	// Namespace is empty for all.
	Namespace string
	// Selector may be nil.
	Selector labels.Selector
}

// Contains reports whether an object's namespace is in the scope. One with none is only in that of all.
func (s Scope) Contains(key live.Key) bool { return s.Namespace == "" || s.Namespace == key.Namespace }

// HasSelector reports whether labels narrow the scope.
func (s Scope) HasSelector() bool { return s.Selector != nil && !s.Selector.Empty() }

func (s Scope) String() string {
	where := "namespace " + s.Namespace
	if s.Namespace == "" {
		where = "any namespace"
	}
	if s.HasSelector() {
		where += " with the labels " + s.Selector.String()
	}
	return where
}

// An Inventory reads each object once, and remembers which rights the user lacks.
type Inventory struct {
	cluster *live.Cluster
	read    map[live.Key]lookup
	lacks   sets.Set[string]
}

type lookup struct {
	object client.Object
	err    error
}

// New returns an Inventory that has read nothing.
func New(cluster *live.Cluster) *Inventory {
	return &Inventory{cluster: cluster, read: map[live.Key]lookup{}, lacks: sets.New[string]()}
}

// List returns the objects of some kinds, in the order of their keys.
func (v *Inventory) List(ctx context.Context, scope Scope, kinds ...live.Kind) ([]client.Object, error) {
	var all []client.Object
	for _, kind := range kinds {
		objects, err := v.cluster.Objects(ctx, kind, scope.Namespace, scope.Selector)
		if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	for _, o := range all {
		v.read[live.KeyOf(o)] = lookup{object: o}
	}
	slices.SortFunc(all, func(a, b client.Object) int { return live.KeyOf(a).Compare(live.KeyOf(b)) })
	return all, nil
}

// Get returns nil for an object that does not exist.
func (v *Inventory) Get(ctx context.Context, key live.Key) (client.Object, error) {
	found, known := v.read[key]
	if !known && isAddressable(key) {
		found.object, found.err = v.cluster.Object(ctx, key)
		v.read[key] = found
	}
	return found.object, found.err
}

// Follow is Get for an object that a command can do without. hidden says that the user may not read it.
func (v *Inventory) Follow(ctx context.Context, key live.Key) (o client.Object, hidden bool, err error) {
	if !IsOurs(key) {
		return nil, true, nil
	}
	o, err = v.Get(ctx, key)
	return o, live.IsForbidden(err), v.Tolerate(err, "such a target or config is known only by what its users report")
}

// Tolerate turns a missing right into a note, which ends with its effect. It returns any other error.
func (v *Inventory) Tolerate(err error, effect string) error {
	if !live.IsForbidden(err) {
		return err
	}
	v.lacks.Insert(missingRight(err) + ", so " + effect)
	return nil
}

// Notes name the rights that the user has lacked.
func (v *Inventory) Notes() []string { return sets.List(v.lacks) }
