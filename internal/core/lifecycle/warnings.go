package lifecycle

import (
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxWarnings = 16

// withWarnings is a managed resource whose kind has warnings of its own in the status.
type withWarnings interface{ Warnings() []string }

// warningsOf returns what is legal, and likely not what the user wants.
func warningsOf(mg Managed) []string {
	warnings := annotationWarnings(mg)
	if c, ok := mg.(withCredential); ok {
		// Synced reports a schedule that does not parse.
		schedule, _ := rotation.ParsePolicy(c.RotationPolicy(), nil)
		warnings = append(warnings, schedule.Warnings()...)
	}
	if w, ok := mg.(withWarnings); ok {
		warnings = append(warnings, w.Warnings()...)
	}
	return warnings
}

// setWarnings shows each warning as a line of the condition Warning, which is absent while there are none.
func (rec *reconciliation) setWarnings() {
	RemoveConditions(rec.mg, v1alpha1.TypeWarning)
	var lines []string
	for _, warning := range warningsOf(rec.mg) {
		lines = append(lines, text.Shorten(warning, maxEvent))
	}
	if len(lines) == 0 {
		return
	}
	rec.setCondition(xpv2.Condition{Type: v1alpha1.TypeWarning, Status: corev1.ConditionTrue, Reason: xpv2.ConditionReason(reasonWarning), LastTransitionTime: metav1.NewTime(rec.now())})
	// setCondition would make one line of them.
	rec.condition(v1alpha1.TypeWarning).Message = strings.Join(lines[:min(len(lines), maxWarnings)], "\n")
}

// warningEvents returns an event for each new line of that condition.
func (rec *reconciliation) warningEvents() []event.Event {
	lines := func(mg Managed) []string { return strings.Split(mg.GetCondition(v1alpha1.TypeWarning).Message, "\n") }
	var events []event.Event
	for _, warning := range lines(rec.mg) {
		if warning != "" && !slices.Contains(lines(rec.before), warning) {
			events = append(events, event.Warning(reasonWarning, errors.New(warning)))
		}
	}
	return events
}
