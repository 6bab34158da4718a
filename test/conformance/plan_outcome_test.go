package conformance

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/plan"
)

// A snapshot is what the external systems and the cluster hold for one resource.
type snapshot struct {
	// objects has the state of each external object, by its ID.
	objects map[string]string
	// credential is the ID of the one in the Secret.
	credential string
	secret     string
	// writes counts those to a search cluster's security API, whose objects show no state.
	writes  int
	refused bool
	status  string
}

func (p *planning) snapshots() map[*resource]snapshot {
	all := map[*resource]snapshot{}
	for _, k := range p.kinds {
		objects, err := p.objects(k)
		p.must(err)
		for _, r := range p.of(k) {
			all[r] = p.snapshot(r, objects)
		}
	}
	return all
}

func (p *planning) snapshot(r *resource, objects []object) snapshot {
	s := snapshot{objects: map[string]string{}, writes: p.writesFor(r)}
	for _, o := range objects {
		if o.owner == r.owner {
			s.objects[o.id] = o.state
		}
	}
	have, err := r.get()
	if kerrors.IsNotFound(err) {
		return s
	}
	p.must(err)
	s.status = have.String()
	s.refused = have.failed() && !meta.IsPaused(have)
	if r.kind.hasCredential() {
		s.credential, _, _ = unstructured.NestedString(have.Object, "status", "atProvider", "id")
	}
	name, _, _ := unstructured.NestedString(have.Object, "spec", "writeConnectionSecretToRef", "name")
	secret := &corev1.Secret{}
	p.must(client.IgnoreNotFound(p.cluster.Client.Get(p.ctx(), client.ObjectKey{Namespace: r.key.Namespace, Name: name}, secret)))
	if secret.Name == "" || name == takenSecret {
		// Nothing was written, so the last Secret still counts.
		s.secret = p.last[r].secret
	} else {
		s.secret = fmt.Sprint(name, secret.Data)
	}
	return s
}

// failed is true for an error that needs a person. Crossplane reports a Secret that is not the resource's as any error.
func (s stored) failed() bool {
	c := s.condition(xpv2.TypeSynced)
	name, _, _ := unstructured.NestedString(s.Object, "spec", "writeConnectionSecretToRef", "name")
	return c.Reason == "Invalid" || (c.Reason == xpv2.ReasonReconcileError && name == takenSecret)
}

// atRest reports whether the provider has done all that it will about a resource.
func (s stored) atRest() bool {
	var retired []v1alpha1.RetiredCredential
	_ = fieldpath.Pave(s.Object).GetValueInto("status.atProvider.rotation.retired", &retired)
	endsSoon := func(c v1alpha1.RetiredCredential) bool { return time.Until(c.RevokeAt.Time) < time.Minute }
	policies, _, _ := unstructured.NestedStringSlice(s.Object, "spec", "managementPolicies")
	switch {
	case meta.IsPaused(s):
		return s.condition(xpv2.TypeSynced).Reason == xpv2.ReasonReconcilePaused && s.condition(v1alpha1.TypeRevocationPending).Status != corev1.ConditionTrue
	case s.failed():
		return true
	case !slices.Contains(policies, "*"):
		return s.synced()
	default:
		return s.settled() && !slices.ContainsFunc(retired, endsSoon)
	}
}

// outcome names what the provider has done between two snapshots. edited says that the resource's own manifest has changed.
func outcome(k *kind, before, after snapshot, edited bool) plan.Action {
	isOld := func(id string) bool { _, found := before.objects[id]; return found }
	keepsAny := slices.ContainsFunc(slices.Collect(maps.Keys(after.objects)), isOld)
	switch {
	case after.refused && (edited || !before.refused):
		return plan.Refused
	case before.status == "" && keepsAny:
		return plan.Adopt
	case before.status == "", k.hasCredential() && before.credential == "" && after.credential != "":
		return plan.Create
	case after.status == "", before.credential != "" && after.credential == "":
		return plan.Delete
	case before.credential != after.credential:
		return plan.Rotate
	case !k.hasCredential() && !keepsAny:
		return plan.Replace
	case !maps.Equal(before.objects, after.objects), before.secret != after.secret, before.writes != after.writes:
		return plan.Update
	default:
		return plan.None
	}
}
