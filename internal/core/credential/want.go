package credential

import (
	"cmp"
	"crypto/rand"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// wanted reads what the resource asks for. With an error it returns values that are safe to go on with.
func (e *External[T]) wanted(inputs Inputs) (rotation.Want, error) {
	want, err := rotation.NewWant(e.mg, e.config.Rotation, e.Static)
	want.RevokeBefore, _ = e.cutoffs(v1alpha1.AnnotationRevokeBefore)
	want.RotateBefore, _ = e.cutoffs(v1alpha1.AnnotationRotateBefore)
	want.Inputs = inputs.Digest
	want.Revision = inputs.Revision
	want.Rebind = inputs.Rebind
	want.Delivered = e.delivered
	want.OwnsSecret = e.secret.Controlled()
	want.JustIssued = e.State.lastSerial
	want.Key = rand.Text()
	return want, err
}

// schedule returns the resource's schedule, within its config's maxAge.
func (e *External[T]) schedule() (rotation.Policy, error) {
	return rotation.Schedule(e.mg, e.config.Rotation, e.Static)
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
