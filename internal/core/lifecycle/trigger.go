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

// triggers turns the changes to this shard's resources into passes.
func (r *reconciler) triggers() handler.TypedEventHandler[Managed, reconcile.Request] {
	type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]
	return handler.TypedFuncs[Managed, reconcile.Request]{
		CreateFunc: func(_ context.Context, e event.TypedCreateEvent[Managed], _ queue) {
			if r.env.Selects(e.Object) {
				r.newcomers.note(e.Object, true)
				r.queue.add(requestFor(e.Object), firstPriority(e.Object))
			}
		},
		UpdateFunc: func(_ context.Context, e event.TypedUpdateEvent[Managed], _ queue) {
			before, after := e.ObjectOld, e.ObjectNew
			was, is := r.env.Selects(before), r.env.Selects(after)
			switch r.newcomers.note(after, is); {
			case is && (!was || before.GetUID() != after.GetUID()):
				r.queue.add(requestFor(after), firstPriority(after))
			case was && edited(before, after):
				if m := r.recall(client.ObjectKeyFromObject(after)); m == nil || m.echoes.foreign(after.GetResourceVersion()) {
					r.queue.add(requestFor(after), priorityEdit)
				}
			}
		},
		DeleteFunc: func(_ context.Context, e event.TypedDeleteEvent[Managed], _ queue) {
			r.newcomers.note(e.Object, false)
			if r.env.Selects(e.Object) || r.recall(client.ObjectKeyFromObject(e.Object)) != nil {
				r.queue.add(requestFor(e.Object), priorityProgress)
			}
		},
	}
}

func requestFor(mg Managed) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKeyFromObject(mg)}
}

// firstPriority tells, after a start, what was edited meanwhile from what is at rest.
func firstPriority(mg Managed) int {
	status, upToDate := mg.ManagedStatus(), mg.GetCondition(xpv2.TypeUpToDate)
	request, requested := meta.GetReconcileRequest(mg)
	switch {
	case status.ObservedGeneration == 0:
		return priorityNew
	case status.ObservedGeneration != mg.GetGeneration(), requested && request != status.LastHandledReconcileAt, credentialRequested(mg):
		return priorityEdit
	case mg.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue:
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

func credentialRequested(mg Managed) bool {
	r, ok := mg.(rotating)
	if !ok || r.CredentialStatus().Rotation == nil {
		return false
	}
	handled, annotations := r.CredentialStatus().Rotation, mg.GetAnnotations()
	rotate, revoke := strings.TrimSpace(annotations[v1alpha1.AnnotationRotate]), strings.TrimSpace(annotations[v1alpha1.AnnotationRevoke])
	return rotate != "" && rotate != handled.HandledRotate || revoke != "" && revoke != handled.HandledRevoke
}

// edited reports whether a change to a resource calls for a pass.
func edited(before, after client.Object) bool {
	return before.GetGeneration() != after.GetGeneration() ||
		before.GetUID() != after.GetUID() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) ||
		!maps.Equal(before.GetAnnotations(), after.GetAnnotations()) ||
		meta.WasDeleted(after) && !slices.Equal(before.GetFinalizers(), after.GetFinalizers())
}
