package rotation

import (
	"cmp"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A Resource is a managed resource with a credential.
type Resource interface {
	metav1.Object

	RotationPolicy() *v1alpha1.Rotation
	ConsumerSettings() *v1alpha1.ConsumerSettings
	CredentialStatus() *v1alpha1.CredentialObservation
	ManagedStatus() *xpv2.ManagedResourceStatus
}

// Schedule returns a resource's schedule, within its config's limits, which may be nil. static says
// that the credential is not issued, and so cannot be replaced.
func Schedule(mg Resource, limits *v1alpha1.RotationLimits, static bool) (Policy, error) {
	own, err := ParsePolicy(mg.RotationPolicy(), mg.ConsumerSettings())
	used := own.Within(MaxAge(limits))
	if static {
		// The limit still holds for the credentials that this one has replaced.
		used.Every = own.Every
	}
	return used, err
}

// NewWant returns what a resource's own spec, annotations and status say, apart from its cutoffs.
// With an error it returns values that are safe to go on with.
func NewWant(mg Resource, limits *v1alpha1.RotationLimits, static bool) (Want, error) {
	schedule, scheduleErr := Schedule(mg, limits, static)
	var latest time.Duration
	if !static {
		latest = schedule.Latest(MaxAge(limits))
	}
	windows, err := ParseWindows(mg.RotationPolicy())
	if err != nil {
		// No window is known to be open, so only the config's limit calls for a scheduled rotation.
		schedule.Every = latest
	}
	last, lastErr := ParseLastRotation(mg.GetAnnotations()[v1alpha1.AnnotationLastRotation])
	return Want{
		Policy:        schedule,
		Windows:       windows,
		Latest:        latest,
		LastRotation:  last,
		Rotate:        Request(mg, v1alpha1.AnnotationRotate),
		Revoke:        Request(mg, v1alpha1.AnnotationRevoke),
		HandledRevoke: HandledRevoke(mg),
		Issued:        issuedByStatus(mg.CredentialStatus()),
		CreatedAt:     mg.GetCreationTimestamp().Time,
	}, cmp.Or(scheduleErr, lastErr)
}

// Request returns the value of the annotation rotate or revoke.
func Request(mg Resource, annotation string) string {
	return strings.TrimSpace(mg.GetAnnotations()[annotation])
}

// HandledRevoke returns the value of revoke that the status shows as carried out.
func HandledRevoke(mg Resource) string {
	return cmp.Or(mg.CredentialStatus().Rotation, &v1alpha1.RotationStatus{}).HandledRevoke
}

// issuedByStatus takes the last switch for the time of issue, where an earlier release has recorded no other.
func issuedByStatus(status *v1alpha1.CredentialObservation) map[string]time.Time {
	rotated := cmp.Or(status.Rotation, &v1alpha1.RotationStatus{})
	issued := map[string]time.Time{}
	for _, retired := range rotated.Retired {
		if retired.Issued != nil {
			issued[retired.ID] = retired.Issued.UTC()
		}
	}
	if at := cmp.Or(rotated.Issued, rotated.Last); at != nil {
		issued[status.ID] = at.UTC()
	}
	return issued
}

// RecordFromStatus keeps the schedule when the Secret has been deleted or stripped.
func RecordFromStatus(mg Resource, schedule Policy) Record {
	status := mg.CredentialStatus()
	rotated := status.Rotation
	if rotated == nil {
		return Record{}
	}
	r := Record{Rotate: rotated.HandledRotate, Revoke: rotated.HandledRevoke}
	if history := History(rotated.Revocations); history.Valid() {
		r.Revocations = history
	}
	if status.ID == "" || rotated.Last == nil {
		return r
	}
	r.Published = status.ID
	r.SwitchedAt = rotated.Last.UTC()
	for _, retired := range rotated.Retired {
		since := retired.RevokeAt.Add(-schedule.Overlap).UTC()
		if mg.ManagedStatus().ObservedGeneration != mg.GetGeneration() {
			// The spec has been edited, so revokeAt may have been computed from another overlap.
			since = r.SwitchedAt
		}
		r.Retired = append(r.Retired, Retired{ID: retired.ID, Since: since})
	}
	return r
}
