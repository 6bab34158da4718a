package credential

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// checkedWithin is how lately a credential must have been seen to be switched to.
const checkedWithin = 10 * time.Second

// An External serves one pass. Observe decides and publishes, and the other
// methods carry out what it decided.
type External[T Resource] struct {
	Issuer

	env    *lifecycle.Env
	claim  owner.Claim
	spread *Spread

	// restricted says that the policies forbid Update.
	restricted bool
	// attempt is the same for tries to mint that differ only in their serial.
	attempt     string
	want        rotation.Want
	slot        *secret.Slot
	record      rotation.Record
	credentials []rotation.Credential
	plan        rotation.Plan

	// drift and trouble say what stays wrong, whatever the steps do.
	drift   drift.Report
	trouble error
	unready error
	steps   steps
}

// steps are the changes that this pass can make.
type steps struct {
	revoke []string
	mint   *rotation.Stamp
	mend   bool
}

// NewExternal returns the ExternalClient for one pass.
func NewExternal[T Resource](issuer Issuer, env *lifecycle.Env, claim owner.Claim, spread *Spread) *External[T] {
	return &External[T]{Issuer: issuer, env: env, claim: claim, spread: spread}
}

// Observe implements the ExternalClient.
func (e *External[T]) Observe(ctx context.Context, mg T) (managed.ExternalObservation, error) {
	if err := e.open(ctx, mg, !meta.WasDeleted(mg)); err != nil {
		return managed.ExternalObservation{}, err
	}
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx, mg)
	}

	inputs := e.Prepare(ctx)
	if inputs.Gone != nil {
		return lifecycle.Absent(), e.outlive(ctx, mg, inputs)
	}
	if *scope.Recall[goneSince](ctx), e.unready = (goneSince{}), inputs.Unready; inputs.Unreached != nil {
		return e.unreached(mg, cmp.Or(e.endDue(ctx, mg), inputs.Unreached))
	}
	schedule, invalid := rotation.ParsePolicy(mg.RotationPolicy())
	last, untimed := rotation.ParseLastRotation(mg.GetAnnotations()[v1alpha1.AnnotationLastRotation])
	invalid = cmp.Or(invalid, untimed)
	e.want = rotation.Want{
		Policy: schedule, LastRotation: last,
		Inputs: inputs.Digest, Revision: inputs.Revision, Rebind: inputs.Rebind,
		Rotate: strings.TrimSpace(mg.GetAnnotations()[v1alpha1.AnnotationRotate]),
		Revoke: revokeRequest(mg),
		Key:    rand.Text(),
		Born:   mg.GetCreationTimestamp().Time,
	}
	e.attempt = lifecycle.Attempt(mg, e.want.Inputs, e.want.Revision, e.want.Rotate, e.want.Revoke)
	scope.From(ctx).Inputs = e.attempt
	asked := e.want
	if e.restricted = !policy.Allows(mg, policy.Update); e.restricted {
		// A request that may not be carried out is drift, and dooms nothing.
		e.want.Revoke = e.record.Revoke
	}
	if err := e.decide(ctx); err != nil {
		return e.unreached(mg, err)
	}
	if e.restricted && len(rotation.Decide(asked, e.record, e.credentials, time.Now()).Revoke) > len(e.plan.Revoke) {
		e.drift.Add("credential", "a revocation", "managementPolicies that forbid Update")
	}
	unpublished := e.publish(ctx, mg)
	e.trouble = cmp.Or(unpublished, e.Obstacle(), invalid, e.trouble)
	e.chooseRevocations(ctx)
	if e.plan.Reason != rotation.Scheduled {
		// An edited template may suit only the credential that the same edit asks for.
		unpublished = nil
	}
	e.chooseMint(ctx, mg, cmp.Or(unpublished, e.slot.Obstacle(), e.Obstacle(), invalid))
	return e.observation(mg)
}

// unreached leaves Ready alone while there is a Secret, which may well still work.
func (e *External[T]) unreached(mg T, err error) (managed.ExternalObservation, error) {
	if e.slot.Record() == "" || e.unready != nil {
		mg.SetConditions(xpv2.Unavailable())
	}
	return managed.ExternalObservation{}, err
}

func revokeRequest(mg Resource) string {
	return strings.TrimSpace(mg.GetAnnotations()[v1alpha1.AnnotationRevoke])
}

func (e *External[T]) open(ctx context.Context, mg T, repair bool) error {
	var err error
	if e.slot, err = e.env.Writer.Open(ctx, mg, e.claim, mg.SecretName()); err != nil {
		return err
	}
	if repair && (e.slot.Exists() || !e.ShowsOnce()) {
		// Whatever keeps this from working keeps the pass from publishing, which reports it.
		_ = e.slot.Repair(ctx)
	}
	var recorded bool
	if e.record, recorded = rotation.ParseRecord(e.slot.Record()); !recorded {
		e.record = recordFromStatus(mg)
	}
	return nil
}

func (e *External[T]) held() Held { return Held{Record: e.record, Data: e.slot.Data()} }

// decide lists the credentials and plans from them.
func (e *External[T]) decide(ctx context.Context) error {
	for _, look := range []Look{{}, {Within: checkedWithin}} {
		var err error
		if e.credentials, err = e.List(ctx, e.held(), look); err != nil {
			return err
		}
		e.replan(ctx)
		if e.plan.Publish == nil || e.plan.Publish.Published == e.record.Published {
			break
		}
	}
	return nil
}

func (e *External[T]) replan(ctx context.Context) {
	e.plan = rotation.Decide(e.want, e.record, e.credentials, time.Now())
	scope.From(ctx).WakeAt(e.plan.WakeAt)
}

type (
	mintRetry   struct{ scope.Retry }
	revokeRetry struct{ scope.Retry }
)

// chooseRevocations holds back those whose failure is still to be shown.
func (e *External[T]) chooseRevocations(ctx context.Context) {
	p, now := scope.From(ctx), time.Now()
	for _, c := range e.plan.Revoke {
		switch await := e.plan.Await; {
		case e.restricted && c.Trouble != "":
			e.trouble = cmp.Or(e.trouble, fault.Invalidf("%s; allow Update in managementPolicies to have that tried again", c.Trouble))
		case await != nil && await.ID == c.ID && !c.Unrevoked && scope.Recall[mintRetry](ctx).HoldOff(p, e.attempt, now),
			c.Unrevoked && scope.Recall[revokeRetry](ctx).HoldOff(p, e.want.Revoke, now):
			failure := fault.Retriedf("%s", c.Trouble)
			e.trouble = cmp.Or(e.trouble, fault.WithCorrelationID(failure, c.CorrelationID))
		case c.Clearing:
			failure := fault.Retriedf("%s (it is itself asking the broker to delete it)", c.Trouble)
			e.trouble = cmp.Or(e.trouble, fault.WithCorrelationID(failure, c.CorrelationID))
		default:
			e.steps.revoke = append(e.steps.revoke, c.ID)
		}
		e.drift.Add("credential "+c.ID, drift.None, "one that is to be revoked")
	}
}

func (e *External[T]) chooseMint(ctx context.Context, mg T, obstacle error) {
	plan := e.plan
	if plan.Reason == "" || plan.Reason == rotation.Scheduled && plan.Mint != nil && e.spread.defers(ctx, plan.Publish.Published) {
		return
	}
	e.drift = append(e.drift, "credential: "+string(plan.Reason))
	switch {
	case plan.Await != nil && plan.Await.State == rotation.Pending:
		// Other trouble would back off, and leave the new credential unpublished.
		if e.trouble != nil || len(e.steps.revoke) > 0 {
			scope.From(ctx).RecheckWithin(checkedWithin)
		}
		e.trouble = cmp.Or(e.trouble, fault.Waitingf("waiting for credential %s to be created", plan.Await.ID))
	case plan.Mint == nil:
	case plan.Reason == rotation.Missing && !policy.Allows(mg, policy.Create), len(e.credentials) > 0 && e.restricted:
	default:
		if obstacle == nil {
			obstacle = e.Admit(ctx, *plan.Mint)
		}
		if obstacle == nil {
			obstacle = scope.Recall[mintRetry](ctx).Refusal(scope.From(ctx), e.attempt, time.Now())
		}
		if e.trouble = cmp.Or(obstacle, e.trouble); obstacle == nil {
			e.steps.mint = plan.Mint
		}
	}
	if announcer, ok := e.Issuer.(Announcer); ok && e.steps.mint != nil {
		announcer.Announce(*e.steps.mint)
	}
}

func (e *External[T]) observation(mg T) (managed.ExternalObservation, error) {
	if len(e.credentials) == 0 {
		if e.steps.mint != nil {
			return lifecycle.Absent(), nil
		}
		return lifecycle.Absent(), e.trouble
	}
	e.show(mg)
	if e.plan.Publish != nil {
		mendable := e.Compare(e.record)
		e.drift, e.steps.mend = slices.Concat(e.drift, mendable), len(mendable) > 0
	}
	o := managed.ExternalObservation{ResourceExists: true, ResourceUpToDate: len(e.drift) == 0, Diff: e.drift.String()}
	if s := e.steps; !e.restricted && (len(s.revoke) > 0 || s.mint != nil || s.mend) {
		// Update reports the trouble, after it has done what it can.
		return o, nil
	}
	if e.trouble == nil && !o.ResourceUpToDate && !e.restricted {
		return o, fault.Invalidf("no credential can be used, and managementPolicies forbid creating one; allow Create")
	}
	return o, e.trouble
}
