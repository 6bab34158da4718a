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

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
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
