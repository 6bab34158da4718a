package credential

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/owner"
	"github.com/providerappstack/provider-appstack/internal/rotation"
)

// publish makes the Secret hold the plan's credential, and plans again from that.
func (e *External[T]) publish(ctx context.Context, mg T) error {
	if e.plan.Publish == nil {
		return nil
	}
	rendering, err := e.write(ctx, mg, *e.plan.Publish)
	if err != nil {
		if len(rendering.Data) == 0 {
			e.fallBack(ctx, mg)
		}
		return e.unpublished(rendering, err)
	}
	e.replan(ctx)

	status := mg.CredentialStatus()
	if former := status.SecretName; former != "" && former != mg.SecretName() {
		if err := e.removeSecret(ctx, mg, former); err != nil {
			return err
		}
	}
	status.SecretName = mg.SecretName()
	e.trouble = e.slot.CheckType(rendering.Content)
	return nil
}

func (e *External[T]) write(ctx context.Context, mg T, record rotation.Record) (Rendering, error) {
	rendering, err := e.Render(record.Published)
	if err != nil {
		return rendering, err
	}
	record.Fingerprint = keyed(record.Key, rendering.Confidential)
	if err = e.slot.Write(ctx, rendering.Content, record.String()); err == nil {
		e.record, mg.CredentialStatus().SecretHash = record, keyed(record.Key, rendering.Hashed)
	}
	return rendering, err
}

// fallBack publishes the next best credential, while the best cannot be rendered.
func (e *External[T]) fallBack(ctx context.Context, mg T) {
	rest := slices.Clone(e.credentials)
	for tried := e.plan.Publish; tried != nil; {
		rest = slices.DeleteFunc(rest, func(c rotation.Credential) bool { return c.ID == tried.Published })
		if tried = rotation.Decide(e.want, e.record, rest, time.Now()).Publish; tried != nil {
			if _, err := e.write(ctx, mg, *tried); err == nil {
				return
			}
		}
	}
}

// unpublished notes, for UpToDate, what kept the Secret from being written.
func (e *External[T]) unpublished(rendering Rendering, err error) error {
	switch keys := e.slot.DifferingKeys(rendering.Content); {
	case len(rendering.Data) == 0:
		e.drift = append(e.drift, "Secret: its content cannot be worked out")
	case len(keys) > 0 && rendering.PrivateKeys:
		e.drift = append(e.drift, fmt.Sprintf("Secret: %d of its keys differ", len(keys)))
	case len(keys) > 0:
		e.drift = append(e.drift, "Secret: these keys differ: "+strings.Join(keys, ", "))
	default:
		e.drift = append(e.drift, "Secret: only its metadata differs")
	}
	return err
}

func (e *External[T]) removeSecret(ctx context.Context, mg T, name string) error {
	slot, err := e.env.Writer.Open(ctx, mg, e.claim, name)
	if err != nil {
		return err
	}
	return slot.Remove(ctx)
}

func keyed(key string, data []byte) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// show sets the status from the record, and Ready from what the Secret holds.
func (e *External[T]) show(mg T) {
	held, _ := rotation.ParseRecord(e.slot.Record())
	i := slices.IndexFunc(e.credentials, func(c rotation.Credential) bool { return c.ID == held.Published && c.State == rotation.Ready })
	switch {
	case e.unready != nil:
		mg.SetConditions(xpv2.Unavailable().WithMessage(e.unready.Error()))
	case i >= 0 && e.credentials[i].Trouble != "" && !e.credentials[i].Unrevoked:
		mg.SetConditions(xpv2.Unavailable().WithMessage(e.credentials[i].Trouble))
	case i >= 0:
		mg.SetConditions(xpv2.Available())
	case slices.ContainsFunc(e.credentials, func(c rotation.Credential) bool { return c.State == rotation.Pending }):
		mg.SetConditions(xpv2.Creating())
	default:
		mg.SetConditions(xpv2.Unavailable().WithMessage("the Secret holds no valid credential from this resource"))
	}
	if held.Published == "" {
		return
	}

	shown := &v1alpha1.RotationStatus{Last: new(metav1.NewTime(held.SwitchedAt)), HandledRotate: held.Rotate, HandledRevoke: held.Revoke}
	if e.want.Every > 0 {
		shown.Next = new(metav1.NewTime(held.SwitchedAt.Add(e.want.Every)))
	}
	for _, r := range held.Retired {
		shown.Retired = append(shown.Retired, v1alpha1.RetiredCredential{ID: r.ID, RevokeAt: metav1.NewTime(r.Until(e.want.Overlap))})
	}
	status := mg.CredentialStatus()
	status.ID, status.Rotation = held.Published, shown
	e.Show(held.Published)
	owner.FollowExternalName(mg, held.Published)
	if held.Former != "" {
		mg.SetConditions(rotated(held).WithObservedGeneration(mg.GetGeneration()))
	}
}

func rotated(r rotation.Record) xpv2.Condition {
	c := xpv2.Condition{Type: v1alpha1.TypeRotated, Status: corev1.ConditionTrue, Reason: "NewSecret", LastTransitionTime: metav1.Now()}
	if r.Former == r.Fingerprint {
		c.Status, c.Reason = corev1.ConditionFalse, "SameSecret"
		c.Message = "the new credential has the same secret as the one before, so rotating does not end a leak; ask the service, through its parameters, for a secret per credential"
	}
	return c
}

// recordFromStatus keeps the schedule when the Secret has been deleted or stripped.
func recordFromStatus(mg Resource) rotation.Record {
	status := mg.CredentialStatus()
	if status.ID == "" || status.Rotation == nil || status.Rotation.Last == nil {
		return rotation.Record{}
	}
	shown := status.Rotation
	r := rotation.Record{Published: status.ID, SwitchedAt: shown.Last.UTC(), Rotate: shown.HandledRotate, Revoke: shown.HandledRevoke}
	schedule, _ := rotation.ParsePolicy(mg.RotationPolicy())
	for _, retired := range shown.Retired {
		since := retired.RevokeAt.Add(-schedule.Overlap).UTC()
		if mg.ManagedStatus().ObservedGeneration != mg.GetGeneration() {
			// revokeAt may rest on another overlap.
			since = r.SwitchedAt
		}
		r.Retired = append(r.Retired, rotation.Retired{ID: retired.ID, Since: since})
	}
	return r
}
