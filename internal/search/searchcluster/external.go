package searchcluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

var (
	_ lifecycle.AccountReporter = (*external)(nil)
	_ lifecycle.Recognizer      = (*external)(nil)
)

// An external serves one reconcile. Observe decides, and the other methods carry that out.
type external struct {
	env      *lifecycle.Env
	ns       kube.Namespace
	operator operator.Operator
	mg       *resource
	claim    owner.Claim
	state    *state

	found    *locate.Cluster
	decision operator.Decision
	// volumes are the PersistentVolumeClaims to delete, once the object is gone.
	volumes []unstructured.Unstructured
}

func (e *external) Account(context.Context) (string, error) { return e.ns.Account, nil }

// Recognizes is true if the API server at the new address has the resource's object.
func (e *external) Recognizes(ctx context.Context) (bool, error) {
	err := e.find(ctx)
	return err == nil && e.found.Object != nil && e.claim.Owns(operator.MarkOf(e.found.Object)), err
}

func (e *external) find(ctx context.Context) (err error) {
	e.found, err = locate.Find(ctx, e.ns, e.operator, locate.Name(e.operator, e.mg), e.claim)
	return err
}

func recordObjectName(mg *resource, name string) {
	owner.FollowExternalName(mg, name)
	meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationObject: name})
}

func (e *external) Observe(ctx context.Context, mg *resource) (lifecycle.Observation, error) {
	err := e.find(ctx)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	if meta.WasDeleted(mg) {
		return e.observeDeleted(ctx, mg)
	}

	live := e.found.Object
	e.decision, err = operator.Decide(locate.Desired(mg, e.claim, e.env.Clock.Now()), e.found.Observed())
	if err != nil {
		// The resource may not read another owner's object. Blocked would report it as absent.
		mg.SetConditions(xpv2.Unavailable())
		return lifecycle.Observation{}, err
	}
	if live == nil {
		mg.Status.AtProvider = v1alpha1.SearchClusterObservation{}
		return lifecycle.Observation{Blocked: e.blocked(ctx)}, nil
	}

	recordObjectName(mg, live.GetName())
	e.claim.CompleteTakeOver(mg, operator.MarkOf(live))
	details, err := e.setStatus(ctx, mg)
	if err != nil {
		return lifecycle.Observation{}, err
	}
	if meta.WasDeleted(live) {
		mg.SetConditions(xpv2.Unavailable().WithMessage(e.decision.Blocked.Error()))
	}
	diff := e.decision.Diff
	return lifecycle.Observation{ResourceExists: true, ResourceUpToDate: len(diff) == 0, Diff: diff.String(), ConnectionDetails: details, Blocked: e.blocked(ctx)}, nil
}

// blocked returns why nothing may be written now, or nil.
func (e *external) blocked(ctx context.Context) error {
	if e.decision.Action == operator.ActionNone {
		return e.decision.Blocked
	}
	return e.state.writes.check(scope.From(ctx), lifecycle.Attempt(e.mg, e.decision.Diff.String()), e.env.Clock.Now())
}

// setStatus also returns the connection details, once there are any.
func (e *external) setStatus(ctx context.Context, mg *resource) (managed.ConnectionDetails, error) {
	v, err := e.found.View(ctx)
	if err != nil {
		return nil, err
	}
	url := cmp.Or(mg.Spec.ForProvider.URL, v.Service.URL())
	warnings, err := e.warnings(ctx, v, url)
	if err != nil {
		return nil, err
	}
	mg.Status.AtProvider = v1alpha1.SearchClusterObservation{
		URL: url, Version: v.Running, Health: v.Health, AvailableNodes: v.Available, DesiredNodes: v.Desired(), Warnings: appstack.NewWarnings(warnings),
	}

	if v.Rejection != "" && e.decision.Action == operator.ActionNone {
		e.decision.Blocked = cmp.Or(e.decision.Blocked, fault.Invalidf("%s", v.Rejection))
	}
	v.Change = cmp.Or(e.decision.Change, v.Change)
	unready := v.Unready()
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

// warnings leaves out those that the next write puts right.
func (e *external) warnings(ctx context.Context, v *operator.View, url string) ([]string, error) {
	object := e.found.Object
	next := v
	if e.decision.Action == operator.ActionUpdate {
		var err error
		object = e.decision.Object
		next, err = e.operator.Read(object)
		if err != nil {
			return nil, err
		}
	}
	warnings := slices.Concat(next.Warnings, operator.AmountWarnings(object))
	mismatch, err := locate.CertificateWarning(ctx, e.ns, v.Service, url)
	if fault.Is(err, fault.Invalid) {
		// A cluster can be managed without the right to read its Secrets.
		return warnings, nil
	}
	if mismatch != "" {
		warnings = append(warnings, mismatch)
	}
	return warnings, err
}

func (e *external) Create(ctx context.Context, mg *resource) (managed.ExternalCreation, error) {
	name := e.decision.Object.GetName()
	err := e.ns.Create(ctx, e.found.Resource, e.decision.Object)
	e.state.writes.tried(err)
	if err == nil {
		recordObjectName(mg, name)
	}
	return managed.ExternalCreation{AdditionalDetails: managed.AdditionalDetails{"create": name}}, err
}

func (e *external) Update(ctx context.Context, _ *resource) (managed.ExternalUpdate, error) {
	err := e.ns.Update(ctx, e.found.Resource, e.decision.Object)
	e.state.writes.tried(err)
	return managed.ExternalUpdate{AdditionalDetails: managed.AdditionalDetails{"update": e.decision.Object.GetName()}}, err
}
