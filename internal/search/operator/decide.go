package operator

import (
	"cmp"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Desired is what a SearchCluster asks for, and what it may do.
type Desired struct {
	Spec  v1alpha1.SearchClusterParameters
	Claim owner.Claim
	// Namespace and Name are for a new object.
	Namespace, Name      string
	MayCreate, MayUpdate bool
	// Protected and Existed are as in a Request.
	Protected, Existed bool
	Now                time.Time
}

func (want Desired) request() Request {
	return Request{Spec: want.Spec, Mark: want.Claim.Mark, Trusted: want.Claim.Trusted, Protected: want.Protected, Existed: want.Existed, Now: want.Now}
}

// Observed is what the Kubernetes cluster has.
type Observed struct {
	// Object is nil if there is none. It would be created as Resource.
	Object   *unstructured.Unstructured
	Resource schema.GroupVersionResource
	// Uninstalled is the wait for an operator that is not installed.
	Uninstalled error
}

// An Action is what to do with an operator's object.
type Action string

// The actions.
const (
	ActionNone   Action = "None"
	ActionCreate Action = "Create"
	ActionUpdate Action = "Update"
)

// A Decision is the next step for a SearchCluster that is not being deleted.
type Decision struct {
	Action Action
	// Object is what ActionCreate and ActionUpdate write.
	Object *unstructured.Unstructured
	// Diff is where the object differs from what is desired, whatever the Action.
	Diff drift.Report
	// Blocked says why nothing may be written now.
	Blocked error
	// Change names a change that takes several writes, while it is being made.
	Change string
}

// Admit returns an error if a claim may not manage an operator's object. It takes back one that has
// lost its mark, if the API server's record of field managers shows that the provider wrote it.
func Admit(claim owner.Claim, live *unstructured.Unstructured) error {
	writtenByUs := slices.ContainsFunc(live.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == owner.FieldManager })
	if MarkOf(live) == "" && live.GetName() == claim.Assigned && writtenByUs {
		return nil
	}
	return claim.Admit(live.GetKind(), live.GetName(), MarkOf(live))
}

// Decide returns the next step. It returns an error if the object is not the resource's to manage.
func Decide(want Desired, have Observed) (Decision, error) {
	request := want.request()
	live := have.Object
	if live == nil {
		if !want.MayCreate {
			return Decision{Action: ActionNone, Blocked: have.Uninstalled}, nil
		}
		plan := request.Create(have.Resource, want.Namespace, want.Name)
		if blocked := cmp.Or(plan.Blocked, have.Uninstalled); blocked != nil {
			return Decision{Action: ActionNone, Diff: plan.Drift, Blocked: blocked}, nil
		}
		return Decision{Action: ActionCreate, Object: plan.Object, Diff: plan.Drift}, nil
	}
	if err := Admit(want.Claim, live); err != nil {
		return Decision{}, err
	}

	plan := request.Update(live)
	d := Decision{Action: ActionNone, Diff: plan.Drift}
	// Our own records on the object count as a difference only if they can be written.
	if want.MayUpdate && len(d.Diff) == 0 {
		d.Diff = plan.Upkeep
	}
	if want.MayUpdate && !fault.Is(plan.Blocked, fault.Invalid) {
		d.Change = plan.Change
	}
	switch {
	case meta.WasDeleted(live):
		d.Blocked = fault.Queuedf("waiting for %s %q, which someone has deleted, to go", live.GetKind(), live.GetName())
	case want.Claim.Adopt != "" && want.Claim.Adopt != live.GetName():
		d.Blocked = fault.Invalidf("this resource has %s %q, which cannot be renamed; set the annotation %s back", live.GetKind(), live.GetName(), meta.AnnotationKeyExternalName)
	case fault.Is(plan.Blocked, fault.Waiting) && plan.Change != "" && !want.MayUpdate:
		// No step of that change will be made, so there is nothing to wait for.
	case plan.Blocked != nil:
		d.Blocked = plan.Blocked
	case want.MayUpdate && len(d.Diff) > 0:
		d.Action = ActionUpdate
		d.Object = plan.Object
	}
	return d, nil
}
