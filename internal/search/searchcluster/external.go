package searchcluster

import (
	"cmp"
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// A write that has been undone maxUndone times, each within quietFor of the last, must wait.
const (
	maxUndone = 3
	quietFor  = 2 * time.Minute
)

// An external serves one pass. Observe decides, and the other methods carry out
// what it decided.
type external struct {
	env      *lifecycle.Env
	ns       kube.Namespace
	operator operator.Operator
	mg       *resource
	claim    owner.Claim
	state    *state

	found *locate.Cluster
	plan  operator.Plan
	// volumes are the claims that are to go, once the object has.
	volumes []unstructured.Unstructured
}

// writes spaces out those that are refused, or that someone keeps undoing.
type writes struct {
	scope.Backoff

	last    string
	repeats int
	// since is when a write was last allowed, and held says that the next is waiting.
	since time.Time
	held  bool
}

func (e *external) Account(context.Context) (string, error) { return e.ns.Account, nil }

// Recognizes holds if the API server under its new address has our object.
func (e *external) Recognizes(ctx context.Context) (bool, error) {
	err := e.find(ctx)
	return err == nil && e.found.Object != nil && e.claim.Owns(operator.MarkOf(e.found.Object)), err
}

func (e *external) find(ctx context.Context) (err error) {
	e.found, err = locate.Find(ctx, e.ns, e.operator, locate.Name(e.operator, e.mg), e.claim)
	return err
}

func (e *external) admit() error {
	return e.claim.Admit(e.operator.Traits().Kind, e.found.Object.GetName(), operator.MarkOf(e.found.Object))
}

func follow(mg *resource, object string) {
	owner.FollowExternalName(mg, object)
	meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationObject: object})
}

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	if err := e.find(ctx); err != nil {
		return lifecycle.Observation{}, err
	}
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx, mg)
	}
	live, request := e.found.Object, operator.Request{Spec: mg.Spec.ForProvider, Mark: e.claim.Mark, Trusted: e.claim.Trusted}
	if live == nil {
		mg.Status.AtProvider = v1alpha1.SearchClusterObservation{}
		if !policy.Allows(mg, policy.Create) {
			return lifecycle.Observation{Blocked: e.found.Uninstalled()}, nil
		}
		e.plan = request.Create(e.found.Resource, mg.Namespace, locate.Name(e.operator, mg))
		return lifecycle.Observation{Blocked: cmp.Or(e.plan.Blocked, e.found.Uninstalled(), e.holdOff(ctx))}, nil
	}
	if err := e.admit(); err != nil {
		mg.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{}, err
	}
	follow(mg, live.GetName())
	e.claim.CompleteTakeOver(mg, operator.MarkOf(live))

	details, err := e.show(ctx, mg)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	e.plan = request.Update(live)
	diff := e.plan.Drift
	if policy.Allows(mg, policy.Update) && len(diff) == 0 {
		diff = e.plan.Upkeep
	}
	o := lifecycle.Observation{ResourceExists: true, ResourceUpToDate: len(diff) == 0, Diff: diff.String(), ConnectionDetails: details}
	switch {
	case meta.WasDeleted(live):
		wait := fault.Queuedf("waiting for %s %q, which someone has deleted, to go", live.GetKind(), live.GetName())
		mg.SetConditions(xpv2.Unavailable().WithMessage(wait.Error()))
		o.Blocked = wait
	case e.claim.Adopt != "" && e.claim.Adopt != live.GetName():
		o.Blocked = fault.Invalidf("this resource has %s %q, which cannot be renamed; set the annotation %s back", live.GetKind(), live.GetName(), meta.AnnotationKeyExternalName)
	case !o.ResourceUpToDate:
		o.Blocked = cmp.Or(e.plan.Blocked, e.holdOff(ctx))
	}
	return o, nil
}

// show sets the status, and returns the connection details once there are any.
func (e *external) show(ctx context.Context, mg *resource) (managed.ConnectionDetails, error) {
	v, err := e.found.View(ctx)
	if err != nil {
		return nil, err
	}
	url, unready := cmp.Or(mg.Spec.ForProvider.URL, v.Service.URL()), v.Unready()
	mg.Status.AtProvider = v1alpha1.SearchClusterObservation{URL: url, Version: v.Running, Health: v.Health, AvailableNodes: v.Available, DesiredNodes: v.Desired()}

	var details managed.ConnectionDetails
	if mg.Spec.WriteConnectionSecretToReference != nil && v.Running != "" {
		switch ca, err := locate.CA(ctx, e.ns, v.Service); {
		case fault.Is(err, fault.Waiting):
			unready = cmp.Or(unready, err.Error())
		case err != nil:
			return nil, err
		default:
			details = managed.ConnectionDetails{operator.KeyURL: []byte(url), operator.KeyVersion: []byte(v.Running), operator.KeyCA: ca}
		}
	}
	switch {
	case unready == "":
		mg.SetConditions(xpv2.Available())
	case mg.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating:
		mg.SetConditions(xpv2.Creating().WithMessage(unready))
	default:
		mg.SetConditions(xpv2.Unavailable().WithMessage(unready))
	}
	return details, nil
}

func (e *external) attempt() string { return lifecycle.Attempt(e.mg, e.plan.Drift.String()) }

// holdOff returns why the planned write must wait, if it must.
func (e *external) holdOff(ctx context.Context) error {
	w, p := &e.state.writes, scope.From(ctx)
	if err := w.LastRejection(p, e.attempt(), e.env.Clock.Now()); err != nil {
		return err
	}
	if w.last != e.attempt() || w.repeats > 0 && !w.held && e.env.Clock.Since(w.since) > quietFor {
		*w = writes{last: e.attempt()}
	}
	if w.held = w.repeats >= maxUndone && w.ShouldWait(p, w.last, e.env.Clock.Now()); w.held {
		return fault.Invalidf("another controller, a webhook or a default keeps undoing this change, which is tried less and less often; stop that, or make the spec agree with it")
	}
	w.since = e.env.Clock.Now()
	return nil
}

func (e *external) wrote(err error) error {
	w := &e.state.writes
	if w.Tried(e.attempt(), err); err == nil {
		w.repeats++
	}
	return err
}

func (e *external) Create(ctx context.Context, mg *resource) (managed.ExternalCreation, error) {
	name := e.plan.Object.GetName()
	err := e.wrote(e.ns.Create(ctx, e.found.Resource, e.plan.Object))
	if err == nil {
		follow(mg, name)
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"create": name}}, err
}

func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	done := managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"update": e.plan.Object.GetName()}}
	return done, e.wrote(e.ns.Update(ctx, e.found.Resource, e.plan.Object))
}
