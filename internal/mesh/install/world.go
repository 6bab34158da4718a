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

// A World is a cluster as one ControlPlane finds it.
type World struct {
	Claim owner.Claim
	// Revision is that of the external name.
	Revision string
	// Objects are all that are marked, rendered or in the inventory, and Istio's webhooks.
	Objects map[Ref]*object
	// Closed says, of each namespace that takes no objects, what must happen to it.
	Closed map[string]string
	// Autoscaled are the Deployments that a live HPA scales.
	Autoscaled sets.Set[Ref]
	// Pods are those of the workloads that are not ready.
	Pods map[Ref][]corev1.Pod
	// Excused has, by object, the Excuse for differences that an apply does not remove.
	Excused map[Ref]string

	// home is Istio's namespace.
	home        string
	inventories []Inventory
}

// InventoryRef returns where the claim's inventory belongs.
func (w *World) InventoryRef(namespace string) Ref { return inventoryRef(namespace, w.Claim.Mark) }

// ReadInventories takes those in Istio's namespace. Anyone could write one elsewhere,
// and a namespace that is not trusted could name its own.
func (w *World) ReadInventories(namespace string) error {
	var found []*object
	for ref, o := range w.Objects {
		if _, ok := inventoryOf(o); ok && ref.Namespace == namespace && w.Claim.Trusted {
			found = append(found, o)
		}
	}
	slices.SortFunc(found, func(a, b *object) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	w.home, w.inventories = namespace, nil
	for _, o := range found {
		i, _ := inventoryOf(o)
		if i.Format > format && w.Claim.Owns(i.Holder.Mark) {
			return errNewerFormat(RefOf(o))
		}
		w.inventories = append(w.inventories, i)
	}
	return nil
}

func errNewerFormat(ref Ref) error {
	return fault.Invalidf("%s was written by a later release of the provider; upgrade the provider again", ref)
}

// Inventory returns the claim's own, joined with that of an owner that it takes over from.
func (w *World) Inventory() Inventory {
	var all Inventory
	for _, i := range w.inventories {
		if w.Claim.Owns(i.Holder.Mark) {
			all.Completed = cmp.Or(i.Completed, all.Completed)
			all.Objects = append(all.Objects, i.Objects...)
			all.HelmReleases = append(all.HelmReleases, i.HelmReleases...)
		}
	}
	return all
}

// record returns an object's mark. For one that is gone or has none, it is made from the
// inventories, so that an older revision does not slip in before the one that writes it.
func (w *World) record(ref Ref) (r Record, marked bool) {
	if r, ok := recordOf(w.Objects[ref]); ok {
		return r, true
	}
	r.Object = ref.String()
	for _, i := range w.inventories {
		// An install that never completed may be the loser of a race. One that is being deleted has withdrawn.
		if (i.Completed != "" || w.Claim.Owns(i.Holder.Mark)) && i.lists(ref) {
			r.Holders = append(r.Holders, i.Holder)
		}
	}
	return r, false
}

// Held returns the claim's objects in order: those with its mark, and those of its
// inventory that have none or are gone.
func (w *World) Held() []Entry {
	held := map[Ref]Entry{}
	for _, e := range w.Inventory().Objects {
		if _, marked := recordOf(w.Objects[e.Ref]); !marked {
			held[e.Ref] = e
		}
	}
	for ref, o := range w.Objects {
		if r, _ := recordOf(o); r.index(w.Claim) >= 0 {
			held[ref] = entryOf(o, r.Component)
		}
	}
	return slices.SortedFunc(maps.Values(held), func(a, b Entry) int { return a.compare(b.Ref) })
}

// vouched holds for an object whose mark no tenant can have forged.
func (w *World) vouched(ref Ref) bool { return ref.Namespace == "" || w.Inventory().lists(ref) }

// credible also gives the benefit of the doubt to the administrators' namespaces, and to
// all while there is no inventory to go by.
func (w *World) credible(ref Ref) bool {
	return w.vouched(ref) || ref.Namespace == w.home || ref.Namespace == metav1.NamespaceSystem || len(w.Inventory().Objects) == 0
}

// ownInventories returns the ConfigMaps that have the name of the claim's inventory, in any namespace.
func (w *World) ownInventories() []*object {
	names := sets.New[Ref]()
	for _, mark := range w.Claim.Marks() {
		names.Insert(inventoryRef("", mark))
	}
	return w.sorted(func(ref Ref) bool {
		going := w.Objects[ref].GetDeletionTimestamp() != nil
		ref.Namespace = ""
		return names.Has(ref) && !going
	})
}

// Exists reports whether anything of the claim's is in the cluster.
func (w *World) Exists() bool { return len(w.ownInventories()) > 0 || len(w.Held()) > 0 }

// Marks returns the marks under which the claim holds anything.
func (w *World) Marks() []owner.Mark {
	var all []Holder
	for _, o := range w.Objects {
		r, _ := recordOf(o)
		i, _ := inventoryOf(o)
		all = append(append(all, r.Holders...), i.Holder)
	}
	return slices.DeleteFunc(w.Claim.Marks(), func(m owner.Mark) bool {
		return !slices.ContainsFunc(all, func(h Holder) bool { return h.Mark == m })
	})
}

func (w *World) sorted(keep func(Ref) bool) []*object {
	var found []*object
	for _, ref := range slices.SortedFunc(maps.Keys(w.Objects), Ref.compare) {
		if keep(ref) {
			found = append(found, w.Objects[ref])
		}
	}
	return found
}

// Scales returns the workload of an HPA.
func Scales(hpa *object) Ref {
	target := tree.Get[tree.Map](hpa.Object, "spec.scaleTargetRef")
	return Ref{Group: "apps", Kind: tree.Get[string](target, "kind"), Namespace: hpa.GetNamespace(), Name: tree.Get[string](target, "name")}
}
