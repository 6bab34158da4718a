package association

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/locate"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// maxLive bounds what one Association can put on a shared cluster.
const maxLive = 64

// An issuer makes one resource's credentials, for one pass.
type issuer struct {
	finder

	claim owner.Claim
	want  v1alpha1.Credential
	// stored is the status as the API server has it.
	stored v1alpha1.AssociationObservation

	// target is nil in a pass that only ends credentials.
	target *target
	// refusal says that the target does not offer what is wanted, and young that it is too old.
	refusal, young error
	digest         string

	// The rest is what List found. stale says that it has to look again.
	held    credential.Published
	server  *server
	entries []entry
	minters map[slot]minter
	stale   bool
}

func (i *issuer) shownOnce() bool {
	t := typeOf(i.mg.Status.AtProvider.ID)
	return minted(t) && t != v1alpha1.CredentialClientCertificate
}

// Account is the target, which cannot change, or the host that a Secret names, which can.
func (i *issuer) Account(ctx context.Context) (string, error) {
	ref, key := i.mg.Spec.ForProvider.TargetRef, targetKey(i.mg)
	if ref.Kind != v1alpha1.TargetSecret {
		return string(ref.Kind) + "/" + key.String(), nil
	}
	// The pass meets the error again, and reports it.
	d, _, _ := described(ctx, locate.In(i.env.Clusters.Local, key.Namespace), key.Name)
	return cmp.Or(d.Host, i.mg.Annotations[appstack.AnnotationAccount]), nil
}

// Recognizes holds if nothing was minted, or the new address leads to what was.
func (i *issuer) Recognizes(ctx context.Context) (bool, error) {
	id := cmp.Or(i.mg.Status.AtProvider.ID, meta.GetExternalName(i.mg))
	if !minted(typeOf(id)) {
		return true, nil
	}
	probe := &issuer{finder: i.finder, claim: i.claim, want: i.want}
	all, err := probe.List(ctx, credential.Query{Published: credential.Published{Record: rotation.Record{Published: id}}})
	return slices.ContainsFunc(all, func(c rotation.Credential) bool { return c.ID == id }), err
}

func (i *issuer) Resolve(ctx context.Context) credential.Inputs {
	t, err := i.finder.target(ctx)
	if isGone(err) {
		return credential.Inputs{TargetGone: err, RevokeNow: errors.As(err, new(moved))}
	}
	if err != nil {
		return credential.Inputs{Unreachable: err}
	}
	i.target, i.refusal = t, t.offer.Check(i.want)
	if least := i.mg.Spec.ForProvider.MinVersion; least != "" && !t.serverless && !operator.Reached(t.version, least) {
		i.young = fault.Queuedf("waiting for %s to reach version %s; it runs %s", t.what, least, t.version)
	}

	// A user's rights are edited in place, and so are no input.
	inputs := []string{string(i.want.Type), i.want.ServiceAccount, i.want.CommonName}
	if i.want.Type == v1alpha1.CredentialAPIKey {
		inputs = append(inputs, operator.Translate(i.want, t.offer.Engine).String())
	}
	i.digest = owner.Digest(inputs...)
	return credential.Inputs{Digest: i.digest, NotReady: i.young}
}

// Check implements credential.Issuer.
func (i *issuer) Check(_ context.Context, next *rotation.Stamp) error {
	if err := i.checkSpec(); err != nil || next == nil {
		return err
	}
	return i.checkIssue()
}

func (i *issuer) checkSpec() error {
	annotations := i.mg.Annotations
	switch {
	case i.refusal != nil:
		return i.refusal
	case i.claim.Adopt != "":
		return fault.Invalidf("an Association adopts nothing, since passwords and keys cannot be read back; remove the annotation %s", meta.AnnotationKeyExternalName)
	case i.want.Type == v1alpha1.CredentialPassThrough && annotations[appstack.AnnotationRevoke]+annotations[appstack.AnnotationRotate] != "":
		return fault.Invalidf("a login that is passed through cannot be rotated or revoked here; change it in the target's Secret, and remove the annotations %s and %s", appstack.AnnotationRotate, appstack.AnnotationRevoke)
	default:
		return cmp.Or(i.young, i.target.incomplete, i.unrecorded())
	}
}

// unrecorded is a wait while the stored status lacks what later reviews will go by.
// Otherwise the referrer could make that write fail, and keep what is minted meanwhile.
func (i *issuer) unrecorded() error {
	shown := i.mg.Status.AtProvider
	if i.crosses() && minted(i.want.Type) && (shown.Privileged && !i.stored.Privileged || shown.Elasticsearch != i.stored.Elasticsearch) {
		return fault.Waitingf("waiting for the status to be saved before the credential is made")
	}
	return nil
}

func (i *issuer) Render(id string) (credential.Rendering, error) {
	t, e := i.target, i.entry(id)
	if err := cmp.Or(t.incomplete, e.unreadable); err != nil {
		return credential.Rendering{}, err
	}
	if i.young != nil && id != i.held.Record.Published {
		return credential.Rendering{}, i.young
	}
	data := map[string][]byte{operator.KeyURL: []byte(t.url)}
	maps.Copy(data, t.shared)
	maps.Copy(data, e.value)
	if t.ca != nil {
		data[operator.KeyCA] = t.ca
	}
	// An upgrade of the cluster is no reason to restart an application.
	hashed := canonical(data)
	data[operator.KeyVersion] = []byte(t.version)
	return credential.Rendering{Content: secret.Content{Data: data}, Hashed: hashed, Confidential: canonical(e.value)}, nil
}

// canonical is a stored format, since the Secret's record has a digest of it.
func canonical(data map[string][]byte) []byte {
	encoded, _ := json.Marshal(data) //nolint:errchkjson // Bytes always encode.
	return encoded
}

func (i *issuer) setStatus(id string) {
	shown := &i.mg.Status.AtProvider
	if id == "" {
		*shown = v1alpha1.AssociationObservation{}
		meta.RemoveAnnotations(i.mg, v1alpha1.AnnotationElasticsearch)
	} else if t := i.target; t.incomplete == nil {
		shown.URL, shown.Version, shown.Serverless = t.url, t.version, t.serverless
	}
}

func (i *issuer) own() minter { return i.minters[slot{i.want.Type, i.claim.Mark}] }

func (i *issuer) checkIssue() error {
	if i.own() == nil {
		return fault.Waitingf("waiting for the Secret to be written")
	}
	if len(i.entries) >= maxLive {
		return tooMany()
	}
	return i.own().admit()
}

func tooMany() error {
	return fault.Invalidf("an Association has at most %d credentials at once; shorten rotation.overlap, or rotate less often", maxLive)
}

func (i *issuer) Issue(ctx context.Context, stamp rotation.Stamp) (string, error) {
	// The key would outlive no Secret, since the credential is lost with it.
	stamp.Key, i.stale = "", true
	stamp.Revision = i.share()
	name, v, err := i.own().mint(ctx, stamp)
	id := idOf(i.want.Type, name)
	i.state.newest = newest{serial: stamp.Serial, id: id, value: v, at: i.env.Clock.Now()}
	return id, err
}

func (i *issuer) Revoke(ctx context.Context, id string) error {
	i.stale = true
	_, name, _ := strings.Cut(id, "/")
	return i.entry(id).minter.revoke(ctx, name)
}

// Drift looks at the users and their role. The other types cannot be edited.
func (i *issuer) Drift(rotation.Record) drift.Report {
	var marks []owner.Mark
	for _, e := range i.entries {
		marks = append(marks, e.mark)
	}
	if i.claim.CompleteTakeOver(i.mg, marks...); i.users() == nil || i.unrecorded() != nil {
		return nil
	}
	return i.users().compare()
}

func (i *issuer) Repair(ctx context.Context, _ []string) error {
	i.stale = true
	return i.users().mend(ctx)
}

// users returns nil unless they are what is wanted, and can be had.
func (i *issuer) users() *users {
	if u, ok := i.own().(*users); ok && u.want != nil {
		return u
	}
	return nil
}
