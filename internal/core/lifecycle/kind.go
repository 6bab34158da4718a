// Package lifecycle is the reconciler of every kind. Start reading at Reconciler.reconcile:
// it authorizes the resource, runs crossplane-runtime's managed reconciler on the kind's
// External, and then writes the status, the events and the requeue time.
//
// A kind describes itself with a Kind, and implements External.
package lifecycle

import (
	"context"
	"strconv"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
)

// A Kind is all that differs between kinds. S is what a resource remembers between
// reconciles. A restart resets it, so it may only save calls or space them out.
type Kind[T Managed, S any] struct {
	// Object is an empty resource of the kind.
	Object      T
	AddToScheme func(*runtime.Scheme) error
	// Connector is called once, so that all resources of the kind can share caches.
	Connector func(*Env) Connect[T, S]
	// References lists the fields of mg that other resources can fill. It is optional.
	References func(mg T) []reference.Field
	// Target is set for a kind that acts through another resource. It returns nil
	// while mg names none.
	Target func(env *Env, mg T) *access.Target
	// Outline returns a new resource with only the fields of mg that other shards read from their
	// cache, apart from its metadata. Without it they cache all of mg, as a target needs.
	Outline func(mg T) T
	// Reasons is optional.
	Reasons *Reasons
}

// Reasons replace the usual reasons of Ready, in a kind whose users are used to others.
type Reasons struct{ Ready, Pending, Failed xpv2.ConditionReason }

// A Registration is a Kind of any type.
type Registration interface {
	// Install adds the kind's types to a scheme.
	Install(s *runtime.Scheme) (schema.GroupVersionKind, error)
	// Setup starts the kind's controller. Its CRD must be established.
	Setup(ctx context.Context, mgr manager.Manager, env *Env) error

	outline(mg Managed) (Managed, bool)
}

// Managed is a managed resource of this provider.
type Managed interface {
	resource.ModernManaged

	ManagedStatus() *xpv2.ManagedResourceStatus
	SecretChecksum() *string
}

// withCredential is a managed resource that publishes a credential.
type withCredential interface {
	CredentialStatus() *v1alpha1.CredentialObservation
	RotationPolicy() *v1alpha1.Rotation
}

// Connect returns the External for one reconcile. It runs on every reconcile, so it takes
// SDK clients from a cache.
type Connect[T Managed, S any] func(context.Context, Request[T, S]) (External[T], error)

// A Request is what a kind is given for one reconcile.
type Request[T Managed, S any] struct {
	Resource T
	Config   *config.Config
	Access   access.Decision
	State    *S
	// AtRest says that the resource is Ready and up to date, and that nobody has asked for this reconcile.
	AtRest bool
	// ConfirmAccess must succeed before a credential is issued, or first published. At rest, Access may
	// go by the answer that another consumer got.
	ConfirmAccess func(context.Context) error
	// RecordChange gives a change to a credential its event, whichever method made it.
	RecordChange func(Change)
}

// An External is a kind's ExternalClient, for one reconcile. Observe decides, and the other
// methods carry out one step of that decision. It adds these rules to Crossplane's:
//
//   - Errors carry a class from package fault.
//   - The status and annotations that any method sets are saved. Annotations that Observe
//     sets are saved before Create, Update or Delete is called.
//   - Create may late-initialize the spec, which spares a write.
type External[T Managed] interface {
	// Observe returns an error only if it could not read the external resource.
	Observe(ctx context.Context, mg T) (Observation, error)
	Create(ctx context.Context, mg T) (managed.ExternalCreation, error)
	Update(ctx context.Context, mg T) (managed.ExternalUpdate, error)
	Delete(ctx context.Context, mg T) (managed.ExternalDelete, error)
}

// An Observation is Crossplane's ExternalObservation, with Blocked added. The zero value
// says that the external resource does not exist.
type Observation struct {
	ResourceExists          bool
	ResourceUpToDate        bool
	ResourceLateInitialized bool
	// Diff is shown to users, in the UpToDate condition.
	Diff string
	// ConnectionDetails are published even while Blocked. A nil value removes its key.
	ConnectionDetails managed.ConnectionDetails

	// Blocked says why nothing may be created, updated or deleted now. Report here each wait
	// that can be foreseen, because an error from Create costs writes on every try.
	Blocked error
}

// ForCrossplane returns the observation without Blocked.
func (o Observation) ForCrossplane() managed.ExternalObservation {
	return managed.ExternalObservation{
		ResourceExists:          o.ResourceExists,
		ResourceUpToDate:        o.ResourceUpToDate,
		ResourceLateInitialized: o.ResourceLateInitialized,
		Diff:                    o.Diff,
		ConnectionDetails:       o.ConnectionDetails,
	}
}

// An AccountReporter is an External that acts in an external account. A resource is bound
// to that account before anything is created, and is never looked for in another.
type AccountReporter interface {
	Account(ctx context.Context) (string, error)
}

// A Recognizer is an External that can report only its login, and several logins can reach one
// account. With a new login, the reconcile goes on if Recognizes finds the resource's objects.
type Recognizer interface {
	Recognizes(ctx context.Context) (bool, error)
}

// A Disconnector is an External that has something to release at the end of a reconcile.
type Disconnector interface {
	Disconnect(ctx context.Context)
}

// A Revoker is an External that can revoke the credentials of a resource that may not use its target.
type Revoker interface {
	// RevokeAll returns nil only when no credential is left.
	RevokeAll(ctx context.Context) error
	// RevokeRequested revokes the credentials that revoke or revoke-before asks for.
	RevokeRequested(ctx context.Context) error
	// RevokeForOwner revokes those that revoke-before on the target or the config asks for, whatever the policies say.
	RevokeForOwner(ctx context.Context) error
}

// Attempt returns the inputs for a scope.Backoff. They change with an edit to mg, with a
// request to reconcile it, and with the other values that the operation depends on.
func Attempt(mg Managed, others ...string) string {
	request, _ := meta.GetReconcileRequest(mg)
	return owner.Hash(append(others, request, strconv.FormatInt(mg.GetGeneration(), 10))...)
}
