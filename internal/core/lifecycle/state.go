package lifecycle

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
)

// A resourceState is what the reconciler remembers about a resource between reconciles.
// Losing it in a restart costs only calls and time.
type resourceState struct {
	uid      types.UID
	resource *scope.Resource
	// firstSeen is when this process first reconciled the resource.
	firstSeen time.Time

	requeuePolicy  requeuePolicy
	repeatedWrites repeatedWrites
	writeInFlight  writeInFlight
	suggestion     suggestion
	failure        lastingFailure
	// correlationID is the last one that was logged.
	correlationID string
	// recorder feeds Crossplane's metrics.
	recorder *managed.MRMetricRecorder
	// configFault has the labels of the series that links the resource to its config, if there is one.
	configFault []string

	ownWrites ownWrites
	// lastWritten is the resourceVersion of our last write.
	lastWritten string
	// conflicted says that the API server rejected a write, because the resource had changed.
	conflicted bool

	// deletedByItself says that the resource's CRD was seen to stay, after the resource was deleted.
	deletedByItself bool

	// lastReview is when access to the target was last reviewed.
	lastReview time.Time
	// deniedSince is when access to the target was first denied.
	deniedSince time.Time
	// revokedAll says that no credential has been left since then.
	revokedAll bool
	// recognizedBy is a new config that has found the credentials. Once they are revoked, it cannot show that again.
	// It serves where recordMove cannot put that config in the status.
	recognizedBy client.ObjectKey
	// recognizedAccount does the same for a new login or address.
	recognizedAccount string
}

// cacheIsBehind reports whether the API server is known to have a newer version than cached.
func (s *resourceState) cacheIsBehind(cached Managed) bool {
	missesOurWrite := s.lastWritten != "" && kube.Older(cached.GetResourceVersion(), s.lastWritten)
	return s.conflicted || missesOurWrite
}

// A state joins the reconciler's state of a resource and the kind's.
type state[S any] struct {
	resourceState

	kind S
}

// knownState returns nil before a resource's first reconcile.
func (r *Reconciler[T, S]) knownState(key client.ObjectKey) *state[S] {
	stored, _ := r.states.Load(key)
	s, _ := stored.(*state[S])
	return s
}

// stateOf returns mg's state. A resource that was recreated under the same name starts afresh.
func (r *Reconciler[T, S]) stateOf(req reconcile.Request, mg Managed) *state[S] {
	if known := r.knownState(req.NamespacedName); known != nil && known.uid == mg.GetUID() {
		return known
	}
	r.forget(req.NamespacedName)

	s := &state[S]{}
	s.uid = mg.GetUID()
	s.firstSeen = r.env.Clock.Now()
	s.resource = scope.NewResource(func() { r.queue.add(req, priorityProgress) })
	s.writeInFlight.assumeAfterRestart(mg, s.firstSeen)
	r.states.Store(req.NamespacedName, s)
	return s
}

// forget drops a resource's state and metrics, and releases its watches.
func (r *Reconciler[T, S]) forget(key client.ObjectKey) {
	s := r.knownState(key)
	if s == nil {
		return
	}
	r.states.Delete(key)
	r.env.Metrics.forget(r.gvk, key)
	r.env.Metrics.forgetConfigFault(&s.resourceState)
	s.resource.Release()
}
