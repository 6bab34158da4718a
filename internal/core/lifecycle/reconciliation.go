package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A step is one of the calls that a reconcile makes to a kind.
type step string

const (
	stepResolve step = "ResolveReferences"
	stepConnect step = "Connect"
	stepObserve step = "Observe"
	stepCreate  step = "Create"
	stepUpdate  step = "Update"
	stepDelete  step = "Delete"
)

// writes reports whether the step changes the external resource.
func (s step) writes() bool { return s == stepCreate || s == stepUpdate || s == stepDelete }

// A reconciliation collects what happens in one reconcile. finish turns it into the status,
// the events and the requeue time.
type reconciliation struct {
	env    *Env
	client client.Client
	state  *resourceState
	began  time.Time

	// mg is the resource that the steps change, and before is a copy of it as it was read.
	mg, before Managed
	// stored is what the API server holds now. It is replaced, and never changed.
	stored Managed

	// atRest says that the resource was Ready and up to date, and that nobody has asked for this reconcile.
	atRest bool
	// review is nil for a resource with no target.
	review *access.Review
	access access.Decision
	// config is nil until the resource's provider config is found.
	config *config.Config
	// configDenied says that the resource may use its config only to delete.
	configDenied bool
	// ownersCutoffs are the valid values of revoke-before on the target and the config, once those are read.
	ownersCutoffs rotation.Cutoffs
	// revocationErr is the result of a revocation that was made outside the steps.
	revocationErr error

	// step is the last step that ran, and err is its error or what blocks it.
	step step
	err  error
	// observation is nil unless Observe returned one.
	observation *Observation
	// details are the connection details that Crossplane is about to publish.
	details managed.ConnectionDetails
	// publishedInCreate says that Create has checked a credential, and has written it to the Secret.
	publishedInCreate bool
	// actions are what Update did, from a verb to the object that it applied to.
	actions managed.AdditionalDetails
	// changes are those that any step has made to credentials.
	changes []Change
	wait    namedWait

	// result and crossplaneErr are what the managed reconciler returned.
	result        reconcile.Result
	crossplaneErr error
	// hasStatus is false if the reconcile ended with nothing to say, as after a conflict or
	// the removal of the finalizer.
	hasStatus bool
	// statusSaved says that the API server has the status, or that its write is deferred.
	statusSaved bool
}

// run traces a step, and records its error.
func (rec *reconciliation) run(ctx context.Context, s step, do func(context.Context) error) error {
	ctx, span := rec.env.Tracer.Start(ctx, string(s))
	defer span.End()

	// The step may be the one that finds the config, so it runs first.
	err := do(ctx)
	rec.err = rec.config.Attribute(err)
	rec.step = s
	markSpan(span, rec.err)
	return rec.err
}

func markSpan(span trace.Span, err error) {
	if class := fault.Of(err).Class; class != "" {
		span.SetAttributes(attribute.String("appstack.fault", string(class)))
	}
	if err != nil && !fault.Is(err, fault.Waiting) {
		span.SetStatus(codes.Error, err.Error())
	}
}

// exists reports whether this reconcile saw the external resource.
func (rec *reconciliation) exists() bool {
	return rec.observation != nil && rec.observation.ResourceExists
}

// wrote reports whether Create, Update or Delete ran and succeeded.
func (rec *reconciliation) wrote() bool { return rec.step.writes() && rec.err == nil }

func (rec *reconciliation) now() time.Time { return rec.env.Clock.Now() }
