// Package lifecycle runs every kind the same way, on crossplane-runtime's managed
// reconciler and three wrappers around it:
//
//   - an ExternalClient decorator (external.go), which notes what each pass found;
//   - a client (client.go), which turns the note into conditions and writes only changes;
//   - an outer reconciler (reconciler.go), which turns the note into the next delay and priority.
//
// A kind's ExternalClient keeps to the runtime's contract, with these additions:
//
//   - Errors carry a class from package fault. A wait that can be foreseen is
//     returned by Observe, since one returned by Create costs writes on every try.
//   - Observe may return an error together with ResourceExists. The observation
//     then stands, and the error says why nothing is done about its Diff.
//   - Observe returns Absent with an error that keeps it from creating the object.
//   - A connection detail that is nil is removed from the Secret.
//   - Diff is shown to users, in the UpToDate condition.
//   - Status and annotations set by any method are saved; annotations set by
//     Observe are saved before Create, Update or Delete is called.
//   - Create may late-initialize the spec, which spares a write.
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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
)

// Managed is a managed resource of this provider.
type Managed interface {
	resource.ModernManaged

	ManagedStatus() *xpv2.ManagedResourceStatus
}

// A rotating resource has a credential.
type rotating interface {
	CredentialStatus() *v1alpha1.CredentialObservation
}

// Connect returns the ExternalClient for one pass over mg. It runs on every
// pass, so it takes SDK clients from a cache.
type Connect[T Managed] func(ctx context.Context, mg T, cfg *config.Config) (managed.TypedExternalClient[T], error)

// Absent is the observation of an object that is proved not to exist.
func Absent() managed.ExternalObservation {
	return managed.ExternalObservation{Diff: "the external resource does not exist"}
}

// Attempt returns the inputs of a pass.Retry. They change with an edit to mg, with a
// request to reconcile it, and with what else the try depends on.
func Attempt(mg Managed, others ...string) string {
	request, _ := meta.GetReconcileRequest(mg)
	return owner.Hash(append(others, request, strconv.FormatInt(mg.GetGeneration(), 10))...)
}

// An Accountable ExternalClient acts in an outside account. A resource is bound
// to that account before anything is created, and is never looked for in another.
type Accountable interface {
	Account(ctx context.Context) (string, error)
}

// A Recognizer's account is only the name of a login, and several can lead to one
// place. Under a new name, the resource goes on if it recognises what it sees.
type Recognizer interface {
	Recognizes(ctx context.Context) (bool, error)
}

// A Withdrawer ends the credentials of a resource that may not use its target.
type Withdrawer[T Managed] interface {
	// Withdraw ends all, and returns nil only when none is left.
	Withdraw(ctx context.Context, mg T) error
	// EndLeak ends those that the user asks to have revoked.
	EndLeak(ctx context.Context, mg T) error
}

// A Target is what a resource acts through.
type Target struct {
	// Object is empty but for its kind, namespace and name, and lends its config. It is
	// nil for a target that has none, and the resource then uses its own.
	Object Managed
	// Hosts says that the target itself holds what the resource makes, at an address that
	// its namespace chose. So the resource needs no config once the target is gone.
	Hosts bool

	// ServiceAccount is whose rights are reviewed for links into other namespaces.
	ServiceAccount string
	Links          []Link
	// Chain returns the links beyond Links. It is called only if those are granted. Optional.
	Chain func(context.Context, *Env) ([]Link, error)
}

// A Link is a right that a resource needs on an object, if that is in another namespace.
type Link struct {
	Verb     string
	Resource schema.GroupResource
	Key      client.ObjectKey
	// Lingering marks a right that only what was made earlier needs. Its refusal stops
	// nothing until it has lapsed, so that the resource can do away with that.
	Lingering bool
}

// Reasons replace the usual reasons of Ready, in a kind whose users know others.
type Reasons struct{ Ready, Pending, Failed xpv2.ConditionReason }

// A Kind is all that differs between kinds.
type Kind[T Managed] struct {
	// Object is an empty resource of the kind.
	Object      T
	AddToScheme func(*runtime.Scheme) error
	// Connector is called once, so that the kind can keep state between passes.
	Connector func(*Env) Connect[T]
	// References lists the fields of mg that other resources can fill. Optional.
	References func(mg T) []reference.Field
	// Target is set for a kind that acts through another resource. It returns nil
	// while mg names none.
	Target func(mg T) *Target
	// Reasons is optional.
	Reasons *Reasons
}

// A Registration is a Kind of any type.
type Registration interface {
	// Install adds the kind's types to a scheme.
	Install(s *runtime.Scheme) (schema.GroupVersionKind, error)
	// Setup starts the kind's controller. Its CRD must be established.
	Setup(ctx context.Context, mgr manager.Manager, env *Env) error
}
