package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// overdueAfter allows for the rotation limiter and a backoff.
const overdueAfter = time.Hour

// A state is a kind of problem. Its value is the word in the tree.
type state string

const (
	revocationPending state = "revocation pending"
	expired           state = "expired"
	paused            state = "paused"
	unseen            state = "not reconciled"
	deleting          state = "deleting"
	denied            state = "denied"
	namespaceDeleted  state = "target's namespace deleted"
	missing           state = "missing"
	invalid           state = "invalid"
	badCredentials    state = "credentials fail"
	throttled         state = "throttled"
	failing           state = "failing"
	waiting           state = "waiting"
	unavailable       state = "unavailable"
)

// A problem is why an object is not healthy.
type problem struct {
	state state
	cause string
}

// diagnose returns the gravest problem of an object, or nil. It returns nil only if Flux
// and Argo CD both take the object for healthy.
func diagnose(n *node, now time.Time) *problem {
	if n.object == nil && !n.hidden {
		return absence(n.key)
	}
	if status := configStatus(n.object); status != nil {
		return diagnoseConfig(n.object, status)
	}
	mg, isManaged := n.object.(live.Managed)
	if !isManaged {
		return nil
	}
	if p := diagnoseCredential(n, now); p != nil {
		return p
	}
	return diagnoseResource(mg)
}

// configStatus returns nil for an object that is no config.
func configStatus(o client.Object) *v1alpha1.ProviderConfigStatus {
	switch config := o.(type) {
	case *v1alpha1.ProviderConfig:
		return &config.Status
	case *v1alpha1.ClusterProviderConfig:
		return &config.Status
	default:
		return nil
	}
}

func absence(key live.Key) *problem { return &problem{missing, key.String() + " does not exist"} }

func notReconciled() *problem {
	return &problem{unseen, "no provider has acted on the latest spec"}
}

func diagnoseConfig(config client.Object, status *v1alpha1.ProviderConfigStatus) *problem {
	switch ready := status.GetCondition(xpv2.TypeReady); {
	case status.ObservedGeneration != config.GetGeneration() && !meta.WasDeleted(config):
		return notReconciled()
	case ready.Reason == xpv2.ConditionReason(v1alpha1.SectionInvalid):
		return &problem{badCredentials, ready.Message}
	case ready.Reason == xpv2.ConditionReason(v1alpha1.SectionUnreachable):
		return &problem{failing, ready.Message}
	case meta.WasDeleted(config):
		return &problem{deleting, "it is being deleted, and stays while resources use it"}
	case ready.Status != corev1.ConditionTrue:
		return &problem{waiting, cmp.Or(ready.Message, "its credentials are being checked")}
	default:
		return nil
	}
}

// diagnoseCredential also goes by the times and the annotations, since a provider that is not running sets no condition.
func diagnoseCredential(n *node, now time.Time) *problem {
	holder, isHolder := n.object.(inventory.Holder)
	if !isHolder {
		return nil
	}
	if pending := holder.GetCondition(v1alpha1.TypeRevocationPending); pending.Status == corev1.ConditionTrue {
		return &problem{revocationPending, pending.Message}
	}
	status := holder.CredentialStatus().Rotation
	if request := rotation.PendingRevocation(holder.GetAnnotations()[v1alpha1.AnnotationRevoke], revokeBefore(n).Passed(now), status); request != "" {
		return &problem{revocationPending, request + ", and no provider has acted on that"}
	}
	if status == nil || status.Expires == nil || now.Before(status.Expires.Time) {
		return nil
	}
	cause := "the credential expired at " + status.Expires.UTC().Format(time.RFC3339)
	if expiring := holder.GetCondition(v1alpha1.TypeExpiring); strings.HasPrefix(expiring.Message, cause) {
		cause = expiring.Message
	}
	return &problem{expired, cause}
}

func revokeBefore(n *node) rotation.Cutoffs {
	var all rotation.Cutoffs
	for _, annotated := range append([]*node{n, n.target, n.config}, n.usedConfigs...) {
		if annotated != nil && annotated.object != nil {
			// Synced reports a value that is no time.
			cutoffs, _ := rotation.ParseCutoff(annotated.object.GetAnnotations(), v1alpha1.AnnotationRevokeBefore, "")
			all = slices.Concat(all, cutoffs)
		}
	}
	return all
}

func diagnoseResource(mg live.Managed) *problem {
	synced, ready := mg.GetCondition(xpv2.TypeSynced), mg.GetCondition(xpv2.TypeReady)
	authorized, reconciling := mg.GetCondition(v1alpha1.TypeAuthorized), mg.GetCondition(v1alpha1.TypeReconciling)
	switch {
	case meta.IsPaused(mg):
		return &problem{paused, "the annotation " + meta.AnnotationKeyReconciliationPaused + " pauses it"}
	case inventory.IsPaused(mg):
		return &problem{paused, "an empty managementPolicies pauses it"}
	case mg.ManagedStatus().ObservedGeneration != mg.GetGeneration(), synced.Reason == xpv2.ReasonReconcilePaused:
		return notReconciled()
	case meta.WasDeleted(mg):
		return &problem{deleting, cmp.Or(synced.Message, "it is being deleted")}
	case authorized.Reason == access.ReasonNamespaceDeleted:
		return &problem{namespaceDeleted, authorized.Message}
	case authorized.Reason == access.ReasonRefused:
		return &problem{denied, authorized.Message}
	case synced.Status == corev1.ConditionFalse:
		return &problem{stateOfFailure(synced), synced.Message}
	case reconciling.Status == corev1.ConditionTrue:
		return &problem{waiting, cmp.Or(reconciling.Message, "an edit is being carried out")}
	case ready.Status == corev1.ConditionTrue:
		return nil
	case synced.Message != "", ready.Reason == xpv2.ReasonCreating:
		return &problem{waiting, cmp.Or(synced.Message, ready.Message, "it is being created")}
	default:
		return &problem{unavailable, cmp.Or(ready.Message, "it is not Ready")}
	}
}

func stateOfFailure(synced xpv2.Condition) state {
	switch synced.Reason {
	case xpv2.ConditionReason(fault.Invalid):
		return invalid
	case xpv2.ConditionReason(fault.Throttled):
		return throttled
	default:
		return failing
	}
}

// warnings returns what a person should know of a resource, though it holds nothing up.
func warnings(o client.Object, now time.Time) []string {
	mg, isManaged := o.(live.Managed)
	if !isManaged {
		return nil
	}
	var lines []string
	for _, c := range mg.ManagedStatus().Conditions {
		if isWarning(mg, c) && c.Message != "" {
			lines = append(lines, output.Line(fmt.Sprintf("%s: %s", c.Type, c.Message)))
		}
	}
	if holder, isHolder := o.(inventory.Holder); isHolder {
		if next := inventory.RotationOf(holder).Next; next != nil && now.Sub(next.Time) > overdueAfter {
			lines = append(lines, "a rotation has been due since "+next.UTC().Format(time.RFC3339))
		}
	}
	return lines
}

func isWarning(mg live.Managed, c xpv2.Condition) bool {
	switch c.Type {
	case v1alpha1.TypeWarning, v1alpha1.TypeExpiring:
		return c.Status == corev1.ConditionTrue
	case v1alpha1.TypeRotated, v1alpha1.TypeDelivered:
		return c.Status == corev1.ConditionFalse
	case v1alpha1.TypeAuthorized:
		return c.Reason == access.ReasonLingering
	case xpv2.TypeUpToDate:
		// After a failure, Synced says more.
		return c.Reason == xpv2.UpdateRestricted().Reason && mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue
	default:
		return false
	}
}
