// Package instance decides what to send to Service Manager for a ServiceInstance. It
// makes no calls. Start reading at Decide.
package instance

import (
	"cmp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An Action is the next step for an instance.
type Action string

const (
	// None means that nothing differs, or that the management policies forbid the change.
	None Action = "none"
	// Wait means that an operation must end first, or that a person must remove what blocks the plan.
	Wait Action = "wait"
	// Create sends Plan.Draft.
	Create Action = "create"
	// Patch sends Plan.Patch.
	Patch Action = "patch"
	// DeleteFailedCreate deletes the record of a failed create, which frees its name for the next try.
	DeleteFailedCreate Action = "delete the failed create"
)

// A Plan is the next step for an instance. It is not a service plan.
type Plan struct {
	Action Action
	// Drift is how an existing instance differs from what is desired.
	Drift drift.Report
	// Blocked says why nothing may be sent now, whatever the Action.
	Blocked error

	Draft sm.Draft
	Patch sm.Patch
	// Confirmed is what the resource is to store, unless the patch is sent. See ConfirmedWhenSent.
	Confirmed Confirmed
}

// Decide returns the next step. The caller applies backoffs and rate limits.
func Decide(want Desired, have Observed) Plan {
	if have.Object == nil {
		return decideCreate(want, have)
	}
	p := Plan{Action: Wait, Confirmed: have.Confirmed}
	p.compare(want, have)
	if have.DuplicateID != "" && len(p.Drift) == 0 {
		p.Action = Wait
		p.Drift.Add("service instance "+have.DuplicateID, drift.None, "a second one with this resource's mark")
		p.Blocked = fault.Invalidf("service instance %s also carries this resource's mark; delete it, or remove its label %s", have.DuplicateID, sm.LabelOwner)
	}
	return p
}

func decideCreate(want Desired, have Observed) Plan {
	mg := want.Resource
	if err := checkCreate(want, have); err != nil {
		return Plan{Action: Wait, Blocked: err}
	}
	if !policy.Allows(mg, policy.Create) {
		return Plan{Action: None}
	}
	if err := want.Limits.Check(have.DesiredPlan, mg.Status.Exemption); err != nil {
		return Plan{Action: Wait, Blocked: err}
	}
	name := string(mg.Spec.ForProvider.Name)
	labels := payload.WithOffering(want.Labels(), have.DesiredPlan.Offering)
	return Plan{Action: Create, Draft: sm.Draft{
		Name:       cmp.Or(name, payload.DefaultName(mg.Namespace, mg.Name)),
		UserNamed:  name != "",
		PlanID:     have.DesiredPlan.ID,
		Parameters: want.Parameters.JSON,
		Labels:     payload.ForOperatorPlan(labels, want.ClusterID, mg.Namespace, mg.Name),
	}}
}

// checkCreate returns what is wrong while a resource has no instance.
func checkCreate(want Desired, have Observed) error {
	lostID := have.ProvisionedID
	switch {
	case lostID != "" && policy.Protected(want.Resource):
		return fault.Invalidf("service instance %s has been deleted outside; to have a new, empty one made, remove the annotation %s and set onExternalLoss: Recreate", lostID, v1alpha1.AnnotationProtected)
	case lostID != "" && want.Resource.Spec.ForProvider.OnExternalLoss != btpv1alpha1.ExternalLossRecreate:
		return fault.Invalidf("service instance %s has been deleted outside; set onExternalLoss: Recreate to have a new, empty one made", lostID)
	case lostID == "" && want.Claim.Adopt != "":
		return fault.Invalidf("no service instance has the ID %q; correct the annotation %s, or remove it to have one made", want.Claim.Adopt, meta.AnnotationKeyExternalName)
	case !policy.Allows(want.Resource, policy.Create):
		return nil
	default:
		return cmp.Or(want.ParametersErr, have.PendingCreate, want.Parameters.CheckNumbers(), have.DesiredPlanErr)
	}
}

// compare fills in the plan for an instance that exists.
func (p *Plan) compare(want Desired, have Observed) {
	o, op := have.Object, have.Object.LastOperation
	q := want.planQuery()
	switch {
	case o.Busy() && (op.Is(sm.Create) || !op.Running()):
		// The instance is still being created, which the Ready condition reports.
	case o.Busy():
		p.Drift = drift.Report{"an operation is running"}
		p.Blocked = fault.Waitingf("waiting for Service Manager to %s instance %q", strings.ToLower(op.Type), o.Name)
	case want.ParametersErr != nil:
		p.Drift = drift.Report{"parameters: they cannot be read"}
		p.Blocked = want.ParametersErr
	case !o.Ready:
		p.Drift = drift.Report{"the instance is not ready"}
		p.Action, p.Blocked = decideFailed(want, have)
	case changesOffering(want, have):
		p.Drift.Add("serviceOfferingName", q.Offering, have.Plan.Offering.Name)
		p.Blocked = fault.Invalidf("an instance cannot change its offering; set serviceOfferingName back to %s, and create another ServiceInstance", have.Plan.Offering.Name)
	case have.DesiredPlanErr != nil:
		p.Drift.Add("plan", cmp.Or(q.PlanID, q.Plan), cmp.Or(have.Plan.Name, have.Plan.ID))
		p.Blocked = have.DesiredPlanErr
	case have.BrokerErr != nil:
		p.Drift = drift.Report{"parameters: they cannot be compared"}
		p.Blocked = have.BrokerErr
	default:
		p.compareSettings(want, have)
		p.Action, p.Blocked = p.decidePatch(want, have)
	}
}

// decideFailed deletes an instance that is not ready only if it is the resource's own failed
// create. Any other may hold data.
func decideFailed(want Desired, have Observed) (Action, error) {
	o := have.Object
	ours := o.Mark(want.Claim) == want.Claim.Mark
	neverReady := have.ProvisionedID != o.ID && !o.LastOperation.Is(sm.Update)
	needsPerson := func(remedy string) error {
		return have.withCorrelationID(fault.Invalidf("%s; %s", have.describeFailure(want.Parameters), remedy))
	}
	switch {
	case !ours || !neverReady:
		return Wait, needsPerson("mend or delete it there")
	case !policy.Allows(want.Resource, policy.Create, policy.Update, policy.Delete):
		return Wait, needsPerson("delete it there, or allow Create, Update and Delete in managementPolicies to have it made again")
	case policy.Protected(want.Resource):
		return Wait, needsPerson("delete it there, or remove the annotation " + v1alpha1.AnnotationProtected + ", to have it made again")
	case o.LastOperation.CleaningUp():
		return DeleteFailedCreate, have.CleanupError(want.Parameters)
	default:
		return DeleteFailedCreate, nil
	}
}

func (p *Plan) decidePatch(want Desired, have Observed) (Action, error) {
	refusal := p.checkPlanChange(want, have)
	switch {
	case len(p.Drift) == 0 || !policy.Allows(want.Resource, policy.Update):
		return None, nil
	case refusal != nil:
		return Wait, refusal
	case p.Patch.Parameters != nil:
		return Patch, want.Parameters.CheckNumbers()
	default:
		return Patch, nil
	}
}
