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
	"github.com/providerappstack/provider-appstack/internal/core/warning"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxWarnings = 16

// setWarnings shows each warning as a line of the condition Warning, which is absent while there are none.
func (rec *reconciliation) setWarnings() {
	RemoveConditions(rec.mg, v1alpha1.TypeWarning)
	var lines []string
	for _, message := range warning.Of(rec.mg) {
		lines = append(lines, text.Shorten(message, maxEvent))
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
	for _, line := range lines(rec.mg) {
		if line != "" && !slices.Contains(lines(rec.before), line) {
			events = append(events, event.Warning(reasonWarning, errors.New(line)))
		}
	}
	return events
}
