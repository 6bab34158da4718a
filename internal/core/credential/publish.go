package credential

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// readSecret reads the Secret and its rotation record.
func (e *External[T]) readSecret(ctx context.Context) (err error) {
	e.secret, err = e.openSecret(ctx, e.mg.SecretName())
	if err != nil {
		return err
	}
	e.readRecord()
	return nil
}

// readAndRepairSecret also undoes an edit or a deletion of the Secret, before any external call.
func (e *External[T]) readAndRepairSecret(ctx context.Context) error {
	if err := e.readSecret(ctx); err != nil {
		return err
	}
	deletedToReplace := e.ShownOnce && !e.secret.Exists()
	if deletedToReplace || e.hasRevokeRequest() {
		return nil
	}
	// Whatever makes this fail also makes publish fail, which reports it.
	found := e.secret.Data()
	_ = e.secret.Repair(ctx)
	e.readRecord()
	if !maps.EqualFunc(found, e.secret.Data(), bytes.Equal) {
		e.recordRepaired(fmt.Sprintf("Secret %q of credential %s", e.mg.SecretName(), e.record.Published), "it was edited or deleted")
	}
	return nil
}

func (e *External[T]) openSecret(ctx context.Context, name string) (*secret.Handle, error) {
	return e.env.Writer.Open(ctx, e.mg, e.claim, name, &e.State.secret)
}

func (e *External[T]) readRecord() {
	record, ok := rotation.ParseRecord(e.secret.Record())
	if !ok {
		schedule, _ := e.schedule()
		record = rotation.RecordFromStatus(e.mg, schedule)
	}
	if record.Published == "" {
		record.Serial = e.State.withdrawn.Serial
		record.Key = e.State.withdrawn.Key
		record.Fingerprint = e.State.withdrawn.Fingerprint
	}
	e.record = record
}

// A publication is the result of writing the Secret.
type publication struct {
	// err is what kept the Secret from being written, and drift is how it still differs.
	err   error
	drift drift.Report
	// typeErr says that the Secret was written, but has another type than the template asks for.
	typeErr error
}

// publish makes the Secret hold the plan's credential, and plans again from that.
func (e *External[T]) publish(ctx context.Context) publication {
	if e.plan.Publish == nil {
		return publication{}
	}
	rendering, err := e.write(ctx, *e.plan.Publish)
	if err != nil {
		if len(rendering.Data) == 0 {
			e.publishNextBest(ctx)
		}
		return publication{err: err, drift: drift.Report{"Secret: " + e.describeDifference(rendering)}}
	}
	e.decide(ctx)

	if err := e.removeFormerSecret(ctx); err != nil {
		return publication{err: err}
	}
	e.mg.CredentialStatus().SecretName = e.mg.SecretName()
	e.mg.SetBinding(&v1alpha1.BindingReference{Name: e.mg.SecretName()})
	return publication{typeErr: e.secret.CheckType(rendering.Content)}
}

// write renders the record's credential, and writes both to the Secret.
func (e *External[T]) write(ctx context.Context, record rotation.Record) (Rendering, error) {
	rendering, err := e.Issuer.Render(record.Published)
	if err != nil {
		return rendering, err
	}
	record.Fingerprint = digest(record.Key, rendering.Confidential)
	former, _ := rotation.ParseRecord(e.secret.Record())
	changedInPlace := former.Published == record.Published && former.Fingerprint != "" && former.Fingerprint != record.Fingerprint
	if changedInPlace && former.Key == record.Key {
		record.PublishedAt = e.now().UTC().Truncate(time.Millisecond)
	}
	dataDiffers := len(e.secret.DifferingKeys(rendering.Content)) > 0
	if dataDiffers {
		if err := e.confirmAccess(ctx); err != nil {
			return rendering, err
		}
	}
	difference := e.describeDifference(rendering)
	if err := e.secret.Write(ctx, rendering.Content, record.String()); err != nil {
		return rendering, err
	}
	switched := former.Published != record.Published || !former.InSecretSince().Equal(record.InSecretSince())
	if switched && former.Published != "" && e.mg.ConsumerSettings() != nil {
		record = e.correctTimeOfSwitch(ctx, record, rendering.Content)
	}
	if dataDiffers || former.Published != record.Published {
		e.recordPublished(record.Published, former.Published, difference)
	}
	e.record = record
	e.State.withdrawn = rotation.Record{}
	*e.mg.SecretChecksum() = e.secret.Checksum()
	e.mg.CredentialStatus().SecretHash = digest(record.Key, rendering.Hashed)
	if switched {
		e.deliver(ctx)
	}
	return rendering, nil
}

// correctTimeOfSwitch writes the record again after a slow write, since a pod that began meanwhile
// has the old credential. It returns the record that the Secret holds.
func (e *External[T]) correctTimeOfSwitch(ctx context.Context, record rotation.Record, content secret.Content) rotation.Record {
	corrected := record
	corrected.PublishedAt = e.now().UTC().Truncate(time.Millisecond)
	if wasQuick := corrected.PublishedAt.Sub(record.InSecretSince()) < rollout.Margin/2; wasQuick {
		return record
	}
	if err := e.secret.Write(ctx, content, corrected.String()); err != nil {
		return record
	}
	return corrected
}

// publishNextBest publishes another credential, while the plan's cannot be rendered.
func (e *External[T]) publishNextBest(ctx context.Context) {
	remaining := slices.Clone(e.credentials)
	failed := e.plan.Publish.Published
	for {
		remaining = slices.DeleteFunc(remaining, func(c rotation.Credential) bool { return c.ID == failed })
		next := rotation.Decide(e.want, e.record, remaining, e.now()).Publish
		if next == nil {
			return
		}
		if _, err := e.write(ctx, *next); err == nil {
			return
		}
		failed = next.Published
	}
}

// describeDifference says how the Secret differs from a rendering, without any value.
func (e *External[T]) describeDifference(rendering Rendering) string {
	switch keys := e.secret.DifferingKeys(rendering.Content); {
	case len(rendering.Data) == 0:
		return "its content cannot be worked out"
	case len(keys) == 0:
		return "only its metadata differs"
	case rendering.KeyNamesAreSecret:
		return fmt.Sprintf("%d of its keys differ", len(keys))
	default:
		return "these keys differ: " + strings.Join(keys, ", ")
	}
}

// removeFormerSecret deletes the Secret that the resource used before its spec named another.
func (e *External[T]) removeFormerSecret(ctx context.Context) error {
	name := e.mg.CredentialStatus().SecretName
	if name == "" || name == e.mg.SecretName() {
		return nil
	}
	former, err := e.openSecret(ctx, name)
	if err != nil {
		return err
	}
	return former.Remove(ctx)
}

func (e *External[T]) removeSecrets(ctx context.Context) error {
	if err := e.removeFormerSecret(ctx); err != nil {
		return err
	}
	*e.mg.SecretChecksum() = ""
	e.mg.SetBinding(nil)
	e.forgetDelivery()
	return e.secret.Remove(ctx)
}

// digest is an HMAC, so that a reader of the status cannot test guesses of a credential against it.
func digest(key string, data []byte) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}
