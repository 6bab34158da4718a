package lifecycle

import (
	"cmp"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// setHealth sets Stalled and Reconciling, by which Flux and Helm judge a resource. At most one
// is there, and neither is ever False.
func (rec *reconciliation) setHealth() {
	synced := rec.mg.GetCondition(xpv2.TypeSynced)
	var health xpv2.Condition
	switch invalid := synced.Reason == xpv2.ConditionReason(fault.Invalid); {
	case invalid && rec.wait.timedOut:
		health = xpv2.Condition{Type: v1alpha1.TypeStalled, Reason: reasonWaitTimedOut, Message: synced.Message}
	case invalid:
		health = xpv2.Condition{Type: v1alpha1.TypeStalled, Reason: synced.Reason, Message: synced.Message}
	case rec.wait.missing != nil:
		health = xpv2.Condition{Type: v1alpha1.TypeReconciling, Reason: reasonMissing, Message: synced.Message}
	case IsReady(rec.mg) && isBeingUpdated(rec.mg):
		// While Ready is False, that alone says that the resource is in progress.
		message := cmp.Or(synced.Message, rec.mg.GetCondition(xpv2.TypeUpToDate).Message)
		health = xpv2.Condition{Type: v1alpha1.TypeReconciling, Reason: "Updating", Message: message}
	}

	RemoveConditions(rec.mg, v1alpha1.TypeStalled, v1alpha1.TypeReconciling)
	if health.Type != "" && !meta.WasDeleted(rec.mg) {
		health.Status = corev1.ConditionTrue
		health.LastTransitionTime = metav1.NewTime(rec.now())
		rec.setCondition(health)
	}
}

// isBeingUpdated reports whether the external resource may differ from the spec, in a way that the provider is to correct.
func isBeingUpdated(mg Managed) bool {
	upToDate := mg.GetCondition(xpv2.TypeUpToDate)
	compared := upToDate.ObservedGeneration == mg.GetGeneration() && upToDate.Status != corev1.ConditionUnknown
	leftAsItIs := upToDate.Reason == xpv2.UpdateRestricted().Reason
	return !compared || (upToDate.Status == corev1.ConditionFalse && !leftAsItIs)
}

// orderConditions puts Synced before Ready, because Argo CD stops reading at a Ready that is True.
func (rec *reconciliation) orderConditions() {
	first := []xpv2.ConditionType{xpv2.TypeSynced, xpv2.TypeReady, xpv2.TypeUpToDate}
	rank := func(c xpv2.Condition) int {
		if i := slices.Index(first, c.Type); i >= 0 {
			return i
		}
		return len(first)
	}
	slices.SortFunc(rec.mg.ManagedStatus().Conditions, func(a, b xpv2.Condition) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Type, b.Type))
	})
}
