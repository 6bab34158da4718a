package credential

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// wanted reads what the resource asks for. With an error it returns values that are safe to go on with.
func (e *External[T]) wanted(inputs Inputs) (rotation.Want, error) {
	mg := e.mg
	schedule, scheduleErr := e.schedule()
	latest := schedule.Latest(e.maxAge())
	windows, err := rotation.ParseWindows(mg.RotationPolicy())
	if err != nil {
		// No window is known to be open, so only the config's limit calls for a scheduled rotation.
		schedule.Every = latest
	}
	last, lastErr := rotation.ParseLastRotation(mg.GetAnnotations()[v1alpha1.AnnotationLastRotation])
	revokeBefore, _ := e.cutoffs(v1alpha1.AnnotationRevokeBefore)
	rotateBefore, _ := e.cutoffs(v1alpha1.AnnotationRotateBefore)
	return rotation.Want{
		Policy:        schedule,
		Windows:       windows,
		Latest:        latest,
		Delivered:     e.delivered,
		LastRotation:  last,
		Inputs:        inputs.Digest,
		Revision:      inputs.Revision,
		Rebind:        inputs.Rebind,
		Rotate:        request(mg, v1alpha1.AnnotationRotate),
		Revoke:        request(mg, v1alpha1.AnnotationRevoke),
		RevokeBefore:  revokeBefore,
		RotateBefore:  rotateBefore,
		HandledRevoke: handledRevoke(mg),
		Issued:        issuedByStatus(mg.CredentialStatus()),
		OwnsSecret:    e.secret.Controlled(),
		JustIssued:    e.State.lastSerial,
		Key:           rand.Text(),
		CreatedAt:     mg.GetCreationTimestamp().Time,
	}, cmp.Or(scheduleErr, lastErr)
}

func request(mg Resource, annotation string) string {
	return strings.TrimSpace(mg.GetAnnotations()[annotation])
}

// cutoffs returns the valid values of revoke-before or rotate-before on the resource, its target and its config.
func (e *External[T]) cutoffs(annotation string) (rotation.Cutoffs, error) {
	own, ownErr := rotation.ParseCutoff(e.mg.GetAnnotations(), annotation, "this resource")
	inherited, inheritedErr := e.config.Cutoffs(annotation)
	return slices.Concat(own, inherited), cmp.Or(ownErr, inheritedErr)
}

// checkTimes returns an error for a cutoff or a window that cannot be read. That keeps no credential from being issued.
func (e *External[T]) checkTimes() error {
	_, windowsErr := rotation.ParseWindows(e.mg.RotationPolicy())
	_, revokeErr := e.cutoffs(v1alpha1.AnnotationRevokeBefore)
	_, rotateErr := e.cutoffs(v1alpha1.AnnotationRotateBefore)
	return cmp.Or(revokeErr, rotateErr, windowsErr)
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
