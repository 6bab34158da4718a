package status

import (
	"cmp"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/config"
)

// findRoot returns the config or the target whose problem explains a resource's, or nil. A problem that
// would outlast theirs stays the resource's own. Targets must be passed before their consumers.
//
// A hidden config or target gets its problem here, from what the resource says of it.
func findRoot(n *node) *node {
	mg, isManaged := n.object.(live.Managed)
	if !isManaged || n.problem == nil || !canBeInherited(n.problem.state) {
		return nil
	}
	switch {
	case n.config != nil && blamesConfig(mg, n.config):
		return n.config
	case n.target != nil && blamesTarget(mg, n.target):
		return cmp.Or(n.target.root, n.target)
	default:
		return nil
	}
}

// canBeInherited is false for an expiry and a pending revocation too, which are too urgent to fold away.
func canBeInherited(s state) bool {
	return slices.Contains([]state{invalid, throttled, failing, waiting, unavailable, deleting}, s)
}

func blamesConfig(mg live.Managed, n *node) bool {
	synced := mg.GetCondition(xpv2.TypeSynced)
	named := &config.Config{Namespace: n.key.Namespace, Name: n.key.Name}
	saysMissing, saysBad := named.IsMissingIn(synced.Message), named.IsBlamedIn(synced.Message)
	switch section := sectionFor(mg, configStatus(n.object)); {
	case n.hidden && saysMissing:
		n.problem = cmp.Or(n.problem, absence(n.key))
		return true
	case n.hidden && saysBad:
		n.problem = cmp.Or(n.problem, &problem{badCredentials, synced.Message})
		return true
	case n.problem == nil:
		return false
	case n.object == nil:
		return saysMissing
	case section.State == v1alpha1.SectionInvalid:
		// A server may answer an expired certificate as if it were down.
		return saysBad || synced.Reason == xpv2.ReasonReconcileError
	case section.State == v1alpha1.SectionUnreachable:
		return synced.Status == corev1.ConditionFalse && stateOfFailure(synced) != invalid
	default:
		return false
	}
}

// sectionFor returns the state of the section that a resource logs in with. status may be nil.
func sectionFor(mg live.Managed, status *v1alpha1.ProviderConfigStatus) *v1alpha1.SectionStatus {
	status = cmp.Or(status, &v1alpha1.ProviderConfigStatus{})
	section := status.Kubernetes
	switch live.KeyOf(mg).Kind {
	case live.FargateProfile:
		section = status.AWS
	case live.ServiceInstance, live.ServiceBinding:
		section = status.ServiceManager
	}
	return cmp.Or(section, &v1alpha1.SectionStatus{})
}

func blamesTarget(mg live.Managed, n *node) bool {
	synced := mg.GetCondition(xpv2.TypeSynced)
	words := strings.ReplaceAll(synced.Message, ",", " ") + " "
	namesTarget := strings.Contains(words, n.key.String()+" ")
	waitsForTarget := namesTarget && strings.Contains(words, "waiting for ")
	target, exists := n.object.(live.Managed)
	switch {
	case n.hidden && waitsForTarget:
		n.problem = cmp.Or(n.problem, reportedOfTarget(n.key, synced.Message))
		return true
	case n.problem == nil:
		return false
	case !exists:
		return namesTarget
	default:
		isDown := target.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue
		cannotReach := synced.Reason == xpv2.ReasonReconcileError
		return waitsForTarget || (isDown && cannotReach)
	}
}

func reportedOfTarget(key live.Key, message string) *problem {
	if strings.Contains(message, key.String()+" to exist") {
		return absence(key)
	}
	return &problem{unavailable, "its consumers are " + message}
}
