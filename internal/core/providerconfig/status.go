package providerconfig

import (
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxMessage = 1000

// judge turns the outcome of a check into a section's status.
func judge(login config.Login, err error, now time.Time) v1alpha1.SectionStatus {
	var s v1alpha1.SectionStatus
	if !login.Expires.IsZero() {
		s.Expires = new(metav1.NewTime(login.Expires.Truncate(time.Second)))
	}
	switch {
	case s.Expires != nil && !now.Before(login.Expires):
		// A server may answer an expired certificate by closing the connection, which looks like an outage.
		s.State = v1alpha1.SectionInvalid
		s.Message = fmt.Sprintf("the credentials expired at %s; renew them", login.Expires.UTC().Format(time.RFC3339))
	case err == nil:
		s.State = v1alpha1.SectionReady
		// Until a login has worked, the field for the name may hold a secret by mistake.
		s.Identity = login.Identity
	case fault.Is(err, fault.Invalid) && !fault.IsOutage(err):
		s.State = v1alpha1.SectionInvalid
		s.Message = text.Shorten(err.Error(), maxMessage)
	default:
		s.State = v1alpha1.SectionUnreachable
		s.Message = text.Shorten(err.Error(), maxMessage)
	}
	return s
}

// field returns the field of a status that holds a section's result.
func field(status *v1alpha1.ProviderConfigStatus, section config.Section) **v1alpha1.SectionStatus {
	switch section {
	case config.AWS:
		return &status.AWS
	case config.ServiceManager:
		return &status.ServiceManager
	default:
		return &status.Kubernetes
	}
}

func fails(s v1alpha1.SectionStatus) bool {
	return s.State == v1alpha1.SectionInvalid || s.State == v1alpha1.SectionUnreachable
}

// setHealth puts the results for a generation in a status. It leaves the count of users, and
// Crossplane's own conditions.
func setHealth(status *v1alpha1.ProviderConfigStatus, results sections, generation int64, now time.Time) {
	status.ObservedGeneration = generation
	status.Expires = nil
	var failing, messages []string
	var states []v1alpha1.SectionState
	for _, section := range config.Sections() {
		*field(status, section) = nil
		result, exists := results[section]
		if !exists {
			continue
		}
		*field(status, section) = &result
		states = append(states, result.State)
		if result.Expires != nil && (status.Expires == nil || result.Expires.Before(status.Expires)) {
			status.Expires = result.Expires
		}
		name := string(section)
		if result.Secret != "" {
			name += " (Secret " + result.Secret + ")"
		}
		if fails(result) {
			failing = append(failing, name)
		}
		if result.State != v1alpha1.SectionReady {
			messages = append(messages, name+": "+result.Message)
		}
	}
	status.Failing = strings.Join(failing, ", ")
	setConditions(status, conditions(states, strings.Join(messages, ". ")), now)
}

// conditions goes by the worst of the sections' states. Synced is first, because Argo CD stops
// at a Ready that is True. Stalled is how kstatus tells a failure from a wait.
func conditions(states []v1alpha1.SectionState, message string) []xpv2.Condition {
	condition := func(t xpv2.ConditionType, status corev1.ConditionStatus, state v1alpha1.SectionState) xpv2.Condition {
		return xpv2.Condition{Type: t, Status: status, Reason: xpv2.ConditionReason(state), Message: message}
	}
	switch {
	case slices.Contains(states, v1alpha1.SectionInvalid):
		return []xpv2.Condition{
			condition(xpv2.TypeSynced, corev1.ConditionFalse, v1alpha1.SectionInvalid),
			condition(xpv2.TypeReady, corev1.ConditionFalse, v1alpha1.SectionInvalid),
			condition(v1alpha1.TypeStalled, corev1.ConditionTrue, v1alpha1.SectionInvalid),
		}
	case slices.Contains(states, v1alpha1.SectionUnreachable):
		return []xpv2.Condition{
			condition(xpv2.TypeSynced, corev1.ConditionFalse, v1alpha1.SectionUnreachable),
			condition(xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.SectionUnreachable),
		}
	case slices.Contains(states, v1alpha1.SectionChecking):
		return []xpv2.Condition{xpv2.ReconcileSuccess(), condition(xpv2.TypeReady, corev1.ConditionUnknown, v1alpha1.SectionChecking)}
	default:
		return []xpv2.Condition{xpv2.ReconcileSuccess(), xpv2.Available()}
	}
}

// setConditions replaces our conditions, and keeps the time of each whose status stays.
func setConditions(status *v1alpha1.ProviderConfigStatus, ours []xpv2.Condition, now time.Time) {
	for i := range ours {
		c := &ours[i]
		c.ObservedGeneration = status.ObservedGeneration
		c.LastTransitionTime = metav1.NewTime(now)
		// The CRD's default condition has no generation, and no real time.
		if old := status.GetCondition(c.Type); old.Status == c.Status && old.ObservedGeneration != 0 {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
	others := slices.DeleteFunc(status.Conditions, func(c xpv2.Condition) bool {
		return c.Type == xpv2.TypeSynced || c.Type == xpv2.TypeReady || c.Type == v1alpha1.TypeStalled
	})
	status.Conditions = slices.Concat(ours, others)
}
