// Package credential is the ExternalClient of every kind that publishes a
// rotating credential. A kind supplies an Issuer; this package carries out the
// planner's decisions, and writes the Secret and the status.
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
	CredentialStatus() *v1alpha1.CredentialObservation
}

// An Issuer makes and ends one resource's credentials, for one pass.
type Issuer interface {
	lifecycle.Accountable
	lifecycle.Recognizer

	// Prepare reads what minting and rendering need. What it cannot read is reported
	// by Admit and Render, so that revocation goes on. Deletion does not call it.
	Prepare(ctx context.Context) Inputs
	// ShowsOnce says that a credential cannot be read back. Deleting its Secret then
	// replaces it, and is not undone.
	ShowsOnce() bool
	// List returns the resource's credentials. It proves the absence of the record's IDs.
	List(ctx context.Context, held Held, look Look) ([]rotation.Credential, error)
	// Render returns the Secret for a credential that List called Ready.
	Render(id string) (Rendering, error)
	// Show puts the kind's own facts about the published credential in the status. With
	// no ID it takes them out.
	Show(id string)

	// Obstacle returns what is wrong with the spec or the target, if anything is.
	Obstacle() error
	// Admit returns what else can be foreseen to keep Mint from working.
	Admit(ctx context.Context, stamp rotation.Stamp) error
	// Mint starts making a credential. A repeat with the same serial makes no second one.
	Mint(ctx context.Context, stamp rotation.Stamp) (id string, err error)
	Revoke(ctx context.Context, id string) error

	// Compare names what can be put right in place, such as marks, and Mend does that.
	Compare(published rotation.Record) drift.Report
	Mend(ctx context.Context, except []string) error
}

// An Announcer is an Issuer that leaves a note on the resource before it issues. Announce
// is called from Observe, so the note is saved first.
type Announcer interface {
	Announce(stamp rotation.Stamp)
}

// Inputs are the Issuer's part of rotation.Want.
type Inputs struct {
	Digest, Revision string
	Rebind           bool

	// Unready is a wait that makes the resource not Ready, whatever its Secret holds.
	Unready error
	// Unreached keeps all from being done but what List and Revoke can do alone.
	Unreached error
	// Gone is a wait for a target that has vanished. When that has lasted the revocation
	// delay, or at once with ForGood, the credentials are withdrawn.
	Gone    error
	ForGood bool
}

// Held is what the Secret holds. Whoever can edit the Secret can have written it.
type Held struct {
	rotation.Record

	Data map[string][]byte
}

// Intact reports whether a Rendering's Confidential is the one that was published.
func (h Held) Intact(confidential []byte) bool { return h.Fingerprint == keyed(h.Key, confidential) }

// A Look says how current a list must be.
type Look struct {
	// Within is the oldest that it may be. With zero, the poll interval decides.
	Within time.Duration
	// Final says that an empty list ends the resource, so it must leave no doubt.
	Final bool
}

// A Rendering is a credential as its Secret holds it.
type Rendering struct {
	secret.Content

	// Hashed is the part of the content whose change should restart an application.
	Hashed []byte
	// Confidential is the part of the credential that a rotation ought to change.
	Confidential []byte
	// PrivateKeys says that the keys' names may hold credentials.
	PrivateKeys bool
}
