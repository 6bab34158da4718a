// Package credential is the lifecycle.External of every kind that publishes a rotating
// credential. A kind supplies an Issuer. This package asks package rotation what to do,
// does it through the Issuer, and writes the Secret and the status.
package credential

import (
	"context"
	"time"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// A Resource is a managed resource with a credential.
type Resource interface {
	lifecycle.Managed

	SecretName() string
	RotationPolicy() *v1alpha1.Rotation
	ConsumerSettings() *v1alpha1.ConsumerSettings
	SetBinding(secret *v1alpha1.BindingReference)
	CredentialStatus() *v1alpha1.CredentialObservation
}

// A Revoker finds and revokes one resource's credentials. Deletion and forced revocation
// call only these methods, so they must work without Resolve.
type Revoker interface {
	// List returns the resource's credentials. It omits an ID of the Secret's record only
	// if it has proved that the credential does not exist.
	List(ctx context.Context, query Query) ([]rotation.Credential, error)
	// Revoke revokes a credential that List has returned.
	Revoke(ctx context.Context, id string) error
}

// An Issuer issues one resource's credentials, for one reconcile.
type Issuer interface {
	Revoker
	lifecycle.AccountReporter
	lifecycle.Recognizer

	// Resolve reads the target and the other inputs. A failure that need not stop a
	// revocation is reported by Check and Render.
	Resolve(ctx context.Context) Inputs
	// Check returns what would keep Issue from issuing the next credential. With a nil stamp it
	// returns what is wrong with the spec or the target now, even if that stops no rotation.
	Check(ctx context.Context, next *rotation.Stamp) error
	// Issue starts to create a credential. Where names are unique, a repeat with the same serial creates no second one.
	Issue(ctx context.Context, stamp rotation.Stamp) (id string, err error)
	// Render returns the Secret for a credential that List returned as Ready.
	Render(id string) (Rendering, error)
}

// A Repairer is an Issuer whose credentials can be corrected in place, such as their labels.
type Repairer interface {
	Drift(published rotation.Record) drift.Report
	// Repair removes the drift, except from the credentials that are being revoked.
	Repair(ctx context.Context, except []string) error
}

// Inputs are what Resolve found.
type Inputs struct {
	// Digest, Revision and Rebind are the Issuer's part of rotation.Want.
	Digest, Revision string
	Rebind           bool

	// NotReady is a wait that makes the resource not Ready, whatever its Secret holds.
	NotReady error
	// Unreachable says that the target cannot be read. Only revocation goes on.
	Unreachable error
	// TargetGone is a wait for a target that has vanished. When that has lasted the
	// revocation delay, all credentials are revoked.
	TargetGone error
	// RevokeNow skips that delay, for a target that will not come back.
	RevokeNow bool
}

// A Query is a request to list credentials.
type Query struct {
	Published Published
	// MaxAge is how old a cached list may be. With zero, the poll interval decides.
	MaxAge time.Duration
	// Final says that the finalizer is removed if the list is empty, so it must miss nothing.
	Final bool
	// ConfirmsRevocation says that what the list lacks counts as revoked. A target that cannot be found is then an error.
	ConfirmsRevocation bool
}

// Published is what the Secret holds. Whoever can edit the Secret can have written it.
type Published struct {
	Record      rotation.Record
	Data        map[string][]byte
	Annotations map[string]string
}

// Intact reports whether a Rendering's Confidential is the one that was published.
func (p Published) Intact(confidential []byte) bool {
	return p.Record.Fingerprint == digest(p.Record.Key, confidential)
}

// A Rendering is a credential as its Secret holds it.
type Rendering struct {
	secret.Content

	// Hashed is the part of the content whose change should restart an application.
	Hashed []byte
	// Confidential is the part of the credential that a rotation ought to change.
	Confidential []byte
	// KeyNamesAreSecret says that the names of the keys may hold credentials.
	KeyNamesAreSecret bool
}
