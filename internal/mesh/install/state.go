package install

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A LiveState is what one ControlPlane has read from its cluster.
type LiveState struct {
	Claim owner.Claim
	// Revision is the revision in the external name.
	Revision string
	// Objects are all that are marked, rendered or in the inventory, and Istio's webhooks.
	Objects map[Ref]*object
	// UnusableNamespaces says, for each namespace that accepts no objects, what must happen to it.
	UnusableNamespaces map[string]string
	// Autoscaled are the Deployments that a live HPA scales.
	Autoscaled sets.Set[Ref]
	// Pods are those of the workloads that are not ready.
	Pods map[Ref][]corev1.Pod
	// IgnoredDifferences has each object's DifferenceDigest for the differences that an apply cannot remove.
	IgnoredDifferences map[Ref]string

	istioNamespace string
	inventories    []Inventory
	// assumed says that the objects come from a render, and count as healthy. See Assume.
	assumed bool
}

// InventoryRef returns where the claim's inventory belongs.
func (s *LiveState) InventoryRef(namespace string) Ref { return inventoryRef(namespace, s.Claim.Mark) }

// ReadInventories loads the inventories in Istio's namespace. It ignores all others, which anyone
// could write. An untrusted claim gets none, because it could name its own namespace as Istio's.
func (s *LiveState) ReadInventories(namespace string) error {
	var found []*object
	for ref, o := range s.Objects {
		if _, ok := InventoryOf(o); ok && ref.Namespace == namespace && s.Claim.Trusted {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	s.istioNamespace = namespace
	s.inventories = nil
	for _, o := range found {
		i, _ := InventoryOf(o)
		if i.Format > format && s.Claim.Owns(i.Holder.Mark) {
			return errNewerFormat(RefOf(o))
		}
		s.inventories = append(s.inventories, i)
	}
	return nil
}

func errNewerFormat(ref Ref) error {
	return fault.Invalidf("%s was written by a later release of the provider; upgrade the provider again", ref)
}

// Inventory returns the claim's inventory, joined with that of an owner that it takes over from.
func (s *LiveState) Inventory() Inventory {
	var all Inventory
	for _, i := range s.inventories {
		if s.Claim.Owns(i.Holder.Mark) {
			all.Completed = cmp.Or(i.Completed, all.Completed)
			all.Objects = append(all.Objects, i.Objects...)
			all.HelmReleases = append(all.HelmReleases, i.HelmReleases...)
			all.HelmGateways = append(all.HelmGateways, i.HelmGateways...)
		}
	}
	return all
}

// record returns an object's mark. If the object or its mark is missing, the holders come from the
// inventories, so that an older revision does not restore what a newer one writes.
func (s *LiveState) record(ref Ref) (r Record, marked bool) {
	if r, ok := recordOf(s.Objects[ref]); ok {
		return r, true
	}
	r.Object = ref.String()
	for _, i := range s.inventories {
		// Skip others' incomplete installs: each has either lost a race or is being deleted.
		counts := i.Completed != "" || s.Claim.Owns(i.Holder.Mark)
		if counts && i.lists(ref) {
			r.Holders = append(r.Holders, i.Holder)
		}
	}
	return r, false
}

// Held returns the claim's objects in order: those with its mark, and those of its
// inventory that have none or are gone.
func (s *LiveState) Held() []Entry {
	held := map[Ref]Entry{}
	for _, e := range s.Inventory().Objects {
		if _, marked := recordOf(s.Objects[e.Ref]); !marked {
			held[e.Ref] = e
		}
	}
	for ref, o := range s.Objects {
		if r, _ := recordOf(o); r.index(s.Claim) >= 0 {
			held[ref] = entryOf(o, r.Component)
		}
	}
	return slices.SortedFunc(maps.Values(held), func(a, b Entry) int { return a.compare(b.Ref) })
}

// verified reports whether no tenant can have forged the object's mark.
func (s *LiveState) verified(ref Ref) bool { return ref.Namespace == "" || s.Inventory().lists(ref) }

// plausible is like verified, but also trusts the administrators' namespaces. It trusts every
// namespace while there is no inventory.
func (s *LiveState) plausible(ref Ref) bool {
	return s.verified(ref) || ref.Namespace == s.istioNamespace || ref.Namespace == metav1.NamespaceSystem || len(s.Inventory().Objects) == 0
}

// ownInventories returns the ConfigMaps that have the name of the claim's inventory, in any namespace.
func (s *LiveState) ownInventories() []*object {
	names := sets.New[Ref]()
	for _, mark := range s.Claim.Marks() {
		names.Insert(inventoryRef("", mark))
	}
	return s.sorted(func(ref Ref) bool {
		terminating := s.Objects[ref].GetDeletionTimestamp() != nil
		ref.Namespace = ""
		return names.Has(ref) && !terminating
	})
}

// Exists reports whether the claim holds anything in the cluster.
func (s *LiveState) Exists() bool { return len(s.ownInventories()) > 0 || len(s.Held()) > 0 }

// RunsOn reports whether the marks show that t is what the claim last applied. The claim must
// have written at least one of its objects.
func (s *LiveState) RunsOn(t *Target) bool {
	inventory := s.Inventory()
	matched := false
	for _, d := range t.Objects {
		// An alias may be waiting for its turn, and a lost inventory proves nothing.
		unlisted := len(inventory.Objects) > 0 && !inventory.lists(d.Ref) && !d.isAlias()
		if unlisted && s.Objects[d.Ref] == nil {
			return false
		}
		r, marked := recordOf(s.Objects[d.Ref])
		if !marked || !s.Claim.Owns(r.Writer) {
			continue
		}
		if keepWideValidator(d, r).digest != r.Digest {
			return false
		}
		matched = true
	}
	return matched
}

// Marks returns the marks under which the claim holds anything.
func (s *LiveState) Marks() []owner.Mark {
	var all []Holder
	for _, o := range s.Objects {
		r, _ := recordOf(o)
		i, _ := InventoryOf(o)
		all = append(all, r.Holders...)
		all = append(all, i.Holder)
	}
	return slices.DeleteFunc(s.Claim.Marks(), func(m owner.Mark) bool {
		return !slices.ContainsFunc(all, func(h Holder) bool { return h.Mark == m })
	})
}

func (s *LiveState) sorted(keep func(Ref) bool) []*object {
	var found []*object
	for _, ref := range slices.SortedFunc(maps.Keys(s.Objects), Ref.compare) {
		if keep(ref) {
			found = append(found, s.Objects[ref])
		}
	}
	return found
}

// ScaleTarget returns the workload that an HPA scales.
func ScaleTarget(hpa *object) Ref {
	target := tree.Get[tree.Map](hpa.Object, "spec.scaleTargetRef")
	return Ref{Group: "apps", Kind: tree.Get[string](target, "kind"), Namespace: hpa.GetNamespace(), Name: tree.Get[string](target, "name")}
}
