package lifecycle

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// triggers enqueues this shard's resources when they are created, edited or deleted.
func (r *Reconciler[T, S]) triggers() handler.TypedEventHandler[Managed, reconcile.Request] {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	return handler.TypedFuncs[Managed, reconcile.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[Managed], _ queue) { r.onCreate(e.Object) },
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[Managed], _ queue) {
			r.onUpdate(e.ObjectOld, e.ObjectNew)
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[Managed], _ queue) { r.onDelete(e.Object) },
	}
}

func (r *Reconciler[T, S]) onCreate(mg Managed) {
	if r.env.Selects(mg) {
		r.deferred.track(mg, true)
		r.queue.add(requestFor(mg), firstPriority(mg))
	}
}

func (r *Reconciler[T, S]) onUpdate(before, after Managed) {
	wasInShard, inShard := r.env.Selects(before), r.env.Selects(after)
	r.deferred.track(after, inShard)

	recreated := before.GetUID() != after.GetUID()
	switch {
	case inShard && (!wasInShard || recreated):
		r.queue.add(requestFor(after), firstPriority(after))
	case wasInShard && edited(before, after):
		state := r.knownState(client.ObjectKeyFromObject(after))
		if state == nil || state.ownWrites.isEdit(after.GetResourceVersion()) {
			r.queue.add(requestFor(after), priorityEdit)
		}
	}
}

func (r *Reconciler[T, S]) onDelete(mg Managed) {
	r.deferred.track(mg, false)
	if r.env.Selects(mg) || r.knownState(client.ObjectKeyFromObject(mg)) != nil {
		r.queue.add(requestFor(mg), priorityProgress)
	}
}

func requestFor(mg Managed) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(mg)}
}

// firstPriority returns the priority of a resource that this process has not seen yet. After
// a restart, those that were edited meanwhile go before those at rest.
func firstPriority(mg Managed) int {
	status, upToDate := mg.ManagedStatus(), mg.GetCondition(xpv2.TypeUpToDate)
	request, hasRequest := meta.GetReconcileRequest(mg)
	reconcileRequested := hasRequest && request != status.LastHandledReconcileAt
	switch {
	case status.ObservedGeneration <= 0:
		return priorityNew
	case status.ObservedGeneration != mg.GetGeneration(), reconcileRequested, credentialRequested(mg):
		return priorityEdit
	case !IsReady(mg):
		return priorityNew
	case upToDate.Reason == xpv2.UpdateRequested().Reason:
		// An edit was being carried out.
		return priorityEdit
	case upToDate.Status == corev1.ConditionFalse:
		return priorityNew
	default:
		return priorityPoll
	}
}

// isAtRest reports whether a resource needs no more than a poll, as far as its status tells.
func isAtRest(mg Managed) bool {
	synced := mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue
	return synced && !meta.WasDeleted(mg) && firstPriority(mg) == priorityPoll
}

// credentialRequested reports whether a rotation or a revocation was asked for, and is not handled yet.
func credentialRequested(mg Managed) bool {
	c, ok := mg.(withCredential)
	if !ok || c.CredentialStatus().Rotation == nil {
		return false
	}
	isNew := func(annotation, handled string) bool {
		request := strings.TrimSpace(mg.GetAnnotations()[annotation])
		return request != "" && request != handled
	}
	rotation := c.CredentialStatus().Rotation
	pending := mg.GetCondition(v1alpha1.TypeRevocationPending).Status == corev1.ConditionTrue
	return pending || isNew(v1alpha1.AnnotationRotate, rotation.HandledRotate) || isNew(v1alpha1.AnnotationRevoke, rotation.HandledRevoke)
}

// edited reports whether a change to a resource calls for a reconcile.
func edited(before, after client.Object) bool {
	finalizerRemoved := meta.WasDeleted(after) && !slices.Equal(before.GetFinalizers(), after.GetFinalizers())
	return before.GetGeneration() != after.GetGeneration() ||
		before.GetUID() != after.GetUID() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		finalizerRemoved
}
