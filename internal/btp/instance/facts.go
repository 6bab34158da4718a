package instance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Desired is what a resource asks for.
type Desired struct {
	// Resource supplies the name, the spec and the management policies.
	Resource *btpv1alpha1.ServiceInstance
	Claim    owner.Claim
	// ClusterID is the label by which SAP's operator knows this cluster.
	ClusterID string
	Limits    Limits

	Parameters payload.Parameters
	// ParametersErr is why the parameters cannot be used.
	ParametersErr error
	// CorrelationID is a new ID for the request that a patch would make.
	CorrelationID string
}

// NewDesired returns what mg asks for. The caller adds the Limits and the CorrelationID.
func NewDesired(mg *btpv1alpha1.ServiceInstance, claim owner.Claim, clusterID string, getSecret func(string) (*corev1.Secret, error)) Desired {
	parameters, err := payload.ReadParameters(mg.Spec.ForProvider.BrokerInput, getSecret)
	if slices.Contains(parameters.FromSecrets, "shared") {
		// SAP's operator drops this key, so sending it would change a migrated instance.
		err = fault.Invalidf("a Secret in parametersFrom has the parameter \"shared\"; remove it, and use forProvider.shared")
	}
	return Desired{Resource: mg, Claim: claim, ClusterID: clusterID, Parameters: parameters, ParametersErr: err}
}

// Labels returns the user's labels and the provider's own.
func (d Desired) Labels() sm.Labels {
	return payload.WithParameters(payload.Labels(d.Resource.Spec.ForProvider.Labels, d.Claim.Mark), d.Parameters.Digest())
}

func (d Desired) planQuery() sm.PlanQuery {
	spec := d.Resource.Spec.ForProvider
	return sm.PlanQuery{Offering: spec.ServiceOfferingName, Plan: spec.ServicePlanName, PlanID: spec.ServicePlanID, DataCenter: spec.DataCenter}
}

// Observed is what is known about a resource's instance.
type Observed struct {
	// Object is nil if there is no instance.
	Object    *sm.Object
	Confirmed Confirmed
	// ProvisionedID is the ID of the last instance that was seen ready.
	ProvisionedID string
	// DuplicateID is the ID of a second instance with the resource's mark.
	DuplicateID string

	// PendingCreate is a wait for an earlier create that may still produce an instance.
	PendingCreate error
	// Plan is the service plan that Confirmed names. It is required with an Object.
	Plan *sm.Plan
	// DesiredPlan and DesiredPlanErr are the catalogue's answer to PlanToFind. One of them is
	// required if that says so.
	DesiredPlan    *sm.Plan
	DesiredPlanErr error
	// ParametersDiffer and BrokerErr are the broker's answer, if NeedsBrokerParameters.
	ParametersDiffer bool
	BrokerErr        error
}

// NewObserved returns what follows from mg's instances, of which the first is the current one.
// The caller adds the facts that need calls.
func NewObserved(mg *btpv1alpha1.ServiceInstance, found []*sm.Object) Observed {
	// The ID is stored twice, since kubectl replace drops annotations and a restore drops the status.
	have := Observed{ProvisionedID: cmp.Or(mg.Annotations[btpv1alpha1.AnnotationProvisioned], mg.Status.AtProvider.LostID)}
	if len(found) > 0 {
		have.Object = found[0]
		have.Confirmed = confirm(mg, found[0])
	}
	if len(found) > 1 {
		have.DuplicateID = found[1].ID
	}
	return have
}

// PlanToFind returns the catalogue query for Observed.DesiredPlan, and whether Decide needs it.
func PlanToFind(want Desired, have Observed) (sm.PlanQuery, bool) {
	q := want.planQuery()
	if have.Object == nil {
		return q, policy.Allows(want.Resource, policy.Create) && checkCreate(want, have) == nil
	}
	q.Offering = cmp.Or(q.Offering, have.Plan.Offering.Name)
	return q, canCompare(want, have) && !q.Matches(have.Plan)
}

// NeedsBrokerParameters reports whether only the broker can tell if the parameters differ.
func NeedsBrokerParameters(want Desired, have Observed) bool {
	if !canCompare(want, have) {
		return false
	}
	adopting := have.Object.Mark(want.Claim) == "" && have.Confirmed.Parameters == "" && !hasLostMark(want.Claim, have)
	// A reference instance reports the ID that it found, and not the selectors that it was given.
	return adopting && want.Parameters.JSON != nil && have.Object.ReferencedID == ""
}

// canCompare reports whether Decide gets as far as comparing the instance's settings.
func canCompare(want Desired, have Observed) bool {
	idle := have.Object != nil && have.Object.Ready && !have.Object.Busy()
	return idle && want.ParametersErr == nil && have.DesiredPlanErr == nil && !changesOffering(want, have)
}

func changesOffering(want Desired, have Observed) bool {
	desired, current := want.Resource.Spec.ForProvider.ServiceOfferingName, have.Plan.Offering.Name
	return desired != "" && current != "" && desired != current
}

// RetryError reports the failed last operation while the next try backs off.
func (h Observed) RetryError(parameters payload.Parameters) error {
	return h.withCorrelationID(fault.Retriedf("%s", h.describeFailure(parameters)))
}

// CleanupError reports the failed last operation while Service Manager is deleting the instance itself.
func (h Observed) CleanupError(parameters payload.Parameters) error {
	return h.withCorrelationID(fault.Retriedf("%s (it is itself asking the broker to delete it)", h.describeFailure(parameters)))
}

// KnowsParameters reports whether the broker has these parameters. Only then can their secrets be
// redacted from its words.
func (h Observed) KnowsParameters(parameters payload.Parameters) bool {
	return h.Confirmed.mayQuoteBroker(h.Object, parameters)
}

func (h Observed) describeFailure(parameters payload.Parameters) string {
	op, reason := h.Object.LastOperation, sm.Withheld
	if h.KnowsParameters(parameters) {
		reason = op.Reason()
	}
	return fmt.Sprintf("Service Manager could not %s the instance: %s", strings.ToLower(op.Type), reason)
}

func (h Observed) withCorrelationID(err error) error {
	return fault.WithCorrelationID(err, h.Object.LastOperation.Correlation())
}
