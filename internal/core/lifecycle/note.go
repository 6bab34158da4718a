package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// A memory is what is kept about a resource between passes. Losing it in a restart
// costs only calls and time.
type memory struct {
	uid     types.UID
	subject *scope.Subject
	pacer   pacer
	echoes  echoes
	repeats repeatedWrites
	// correlationID is the last one that was logged.
	correlationID string
	// since is when the first pass began.
	since time.Time
	// written is the resourceVersion of our last write.
	written string
	// stale says that the API server refused a write based on the cache.
	stale bool
	// unanswered is when a write outside may last have gone without an answer.
	unanswered time.Time

	// refusedSince is when access to the target was first refused, and withdrawn
	// says that nothing has been left of the credentials since.
	refusedSince time.Time
	withdrawn    bool
}

// A step is one of the things that a pass does for a kind.
type step string

const (
	stepResolve step = "ResolveReferences"
	stepConnect step = "Connect"
	stepObserve step = "Observe"
	stepCreate  step = "Create"
	stepUpdate  step = "Update"
	stepDelete  step = "Delete"
)

// changes reports whether the step changes something outside.
func (s step) changes() bool { return s == stepCreate || s == stepUpdate || s == stepDelete }

// A note is what the three wrappers tell each other about one pass.
type note struct {
	memory *memory
	began  time.Time

	// before is the resource as the pass found it, and after as it left it. after
	// is nil unless the status was saved, or needs no saving yet.
	before, after Managed
	// stored is what the API server holds now. While it is nil, that is before.
	stored *unstructured.Unstructured

	// verdict is nil unless the resource's target is in another namespace.
	verdict *verdict

	// step is the last step that ran, and err its error.
	step step
	err  error
	// observation is nil unless Observe gave one.
	observation *managed.ExternalObservation
	// details are what the runtime is about to publish.
	details managed.ConnectionDetails
	// actions are what Update did: from a verb to what it applied to.
	actions managed.AdditionalDetails
}

type noteKey struct{}

// noteOf returns the note that the outer reconciler put in ctx.
func noteOf(ctx context.Context) *note {
	return ctx.Value(noteKey{}).(*note) //nolint:forcetypeassert // Only the outer reconciler calls the wrappers.
}

// exists reports whether this pass saw the external object.
func (n *note) exists() bool { return n.observation != nil && n.observation.ResourceExists }

// changed reports whether this pass changed something outside.
func (n *note) changed() bool { return n.step.changes() && n.err == nil }
