package association

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/core/secrettemplate"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

var (
	_ credential.Issuer   = (*issuer)(nil)
	_ credential.Repairer = (*issuer)(nil)
)

// An issuer issues one Association's credentials, for one reconcile.
type issuer struct {
	mg   *resource
	want v1alpha1.Credential
	// template returns nil if the spec has none.
	template func() (*secrettemplate.Template, error)
	// templateErr calls checkTemplate once. It needs a resolved target.
	templateErr func() error
	// savedStatus is the status as the API server has it.
	savedStatus v1alpha1.AssociationObservation
	claim       owner.Claim
	state       *state
	resolver    target.Resolver
	request     target.Request
	// reads may reuse earlier answers, so they are confirmed before each write.
	reads *security.Reads

	// Resolve sets these. target is nil in a reconcile that only revokes.
	target *target.Target
	digest string

	// List sets these. listed says that they are still current.
	listed    bool
	published credential.Published
	server    *target.Server
	// serverGone is the wait for a server that was looked for, and not found.
	serverGone error
	entries    []entry
	// own is the backend for the wanted type and the resource's own mark, if that was listed.
	own backend
}

func (i *issuer) Account(ctx context.Context) (string, error) {
	return i.resolver.Account(ctx, i.request), nil
}

// Recognizes is true if no credential was issued, or if the new address has the published one.
// After a change to a type such as None, any retired one stands in for that.
func (i *issuer) Recognizes(ctx context.Context) (bool, error) {
	notIssued := func(id string) bool { return !operator.IsIssued(operator.TypeOf(id)) }
	ids := []string{cmp.Or(i.mg.Status.AtProvider.ID, meta.GetExternalName(i.mg))}
	if notIssued(ids[0]) {
		ids = slices.DeleteFunc(i.retiredIDs(), notIssued)
	}
	if len(ids) == 0 {
		return true, nil
	}
	// A second issuer lists them, so that this one does not keep a list made without the Secret.
	probe := &issuer{mg: i.mg, want: i.want, claim: i.claim, state: i.state, resolver: i.resolver, request: i.request, reads: i.reads}
	probe.savedStatus.Rotation = i.savedStatus.Rotation
	all, err := probe.List(ctx, credential.Query{Published: credential.Published{Record: rotation.Record{Published: ids[0]}}})
	return slices.ContainsFunc(all, func(c rotation.Credential) bool { return slices.Contains(ids, c.ID) }), err
}

func (i *issuer) retiredIDs() []string {
	var ids []string
	for _, retired := range cmp.Or(i.savedStatus.Rotation, &appstack.RotationStatus{}).Retired {
		ids = append(ids, retired.ID)
	}
	return ids
}

func (i *issuer) Resolve(ctx context.Context) credential.Inputs {
	t, err := i.resolver.Resolve(ctx, i.request)
	if target.IsGone(err) {
		return credential.Inputs{TargetGone: err, RevokeNow: target.HasMoved(err)}
	}
	if err != nil {
		return credential.Inputs{Unreachable: err}
	}
	i.target = t

	i.digest = operator.Inputs(i.want, t.Offer.Engine)
	return credential.Inputs{Digest: i.digest, NotReady: i.checkVersion()}
}

func (i *issuer) Check(ctx context.Context, next *rotation.Stamp) error {
	_, connectionErr := i.target.Connection()
	err := cmp.Or(i.target.Offer.Check(i.want), operator.CheckAnnotations(i.mg, i.claim, i.want.Type), i.checkVersion(), connectionErr, i.templateErr(), i.checkStatusSaved())
	switch {
	case err != nil:
		return err
	case next == nil && i.users() != nil:
		// This stops no rotation, since the user's other rights still work.
		return i.users().unknownRoles
	case next == nil:
		return nil
	}

	if err := i.reads.Confirm(ctx); err != nil {
		return err
	}
	outOfNumbers := i.users() != nil && i.users().nextRange().tooLarge()
	switch {
	case i.own == nil:
		return fault.Waitingf("waiting for the Secret to be written")
	case len(i.entries) >= operator.MaxCredentials || outOfNumbers:
		return operator.ErrTooManyCredentials
	case i.want.Type == v1alpha1.CredentialClientCertificate:
		return checkCertManagement(i.server.Cluster)
	case i.keys() != nil:
		return i.checkCreator(ctx)
	default:
		return nil
	}
}

// checkVersion returns a wait while the target is below minVersion.
func (i *issuer) checkVersion() error {
	t := i.target
	minVersion := i.mg.Spec.ForProvider.MinVersion
	if minVersion == "" || t.Serverless || operator.Reached(t.Version, minVersion) {
		return nil
	}
	return fault.Queuedf("waiting for %s to reach version %s; it runs %s", t.Name, minVersion, t.Version)
}

// offered reports whether the target is resolved, and can give the wanted credential.
func (i *issuer) offered() bool { return i.target != nil && i.target.Offer.Check(i.want) == nil }

// reserveUser records the number of the next user. The annotation is saved only if no other
// provider has changed the resource meanwhile, so no two create that user with different passwords.
func (i *issuer) reserveUser() {
	if u := i.users(); u != nil {
		meta.AddAnnotations(i.mg, map[string]string{v1alpha1.AnnotationLastUser: strconv.Itoa(u.nextRange().to)})
	}
}

func (i *issuer) Issue(ctx context.Context, stamp rotation.Stamp) (string, error) {
	i.listed = false
	// The stamp's key is of use only after the Secret is lost, and the credential is lost with it.
	stamp.Key = ""
	stamp.Revision = revisionOf(i.want, i.mg.Namespace)
	stamp.Attempt = owner.Hash(rand.Text())
	name, v, err := i.own.issue(ctx, stamp)
	id := operator.CredentialID(i.want.Type, name)
	i.state.lastIssue = lastIssue{stamp: stamp, name: name, id: id, value: v, at: i.request.Env.Clock.Now()}
	return id, err
}

func (i *issuer) Revoke(ctx context.Context, id string) error {
	if err := i.reads.Confirm(ctx); err != nil {
		return err
	}
	i.listed = false
	_, name, _ := strings.Cut(id, "/")
	return i.entry(id).backend.revoke(ctx, name)
}

// Drift compares users and keys, since the other types cannot be edited. It also records a
// take-over that is complete.
func (i *issuer) Drift(rotation.Record) drift.Report {
	var marks []owner.Mark
	for _, e := range i.entries {
		marks = append(marks, e.mark)
	}
	i.claim.CompleteTakeOver(i.mg, marks...)
	if i.repairer() == nil || i.checkStatusSaved() != nil {
		return nil
	}
	return i.repairer().drift()
}

func (i *issuer) Repair(ctx context.Context, except []string) error {
	if err := i.reads.Confirm(ctx); err != nil {
		return err
	}
	i.listed = false
	i.state.gaps = nil
	return i.repairer().repair(ctx, except)
}

// repairer returns nil unless the spec asks for a User or an APIKey, and the target offers it.
func (i *issuer) repairer() repairer {
	switch {
	case i.users() != nil:
		return i.users()
	case i.keys() != nil:
		return i.keys()
	default:
		return nil
	}
}

// keys returns nil unless the spec asks for an APIKey, and the target offers one.
func (i *issuer) keys() *keys {
	if k, ok := i.own.(*keys); ok && k.want != nil {
		return k
	}
	return nil
}

// users returns nil unless the spec asks for a User, and the target offers one.
func (i *issuer) users() *users {
	if u, ok := i.own.(*users); ok && u.want != nil {
		return u
	}
	return nil
}

func (i *issuer) setStatus(id string) {
	status := &i.mg.Status.AtProvider
	if id == "" {
		*status = v1alpha1.AssociationObservation{}
		meta.RemoveAnnotations(i.mg, v1alpha1.AnnotationElasticsearch, v1alpha1.AnnotationPermitted, v1alpha1.AnnotationLastUser)
		return
	}
	if i.mayCrossNamespaces() && i.offered() {
		i.request.RecordPermitted(i.want)
	}
	if connection, err := i.target.Connection(); err == nil {
		status.URL = connection.URL
		status.Version = i.target.Version
		status.Serverless = i.target.Serverless
		status.Warnings = appstack.NewWarnings(slices.Concat(i.request.Config.CredentialWarnings(i.mg), i.target.Warnings(), i.keyWarnings(id)))
	}
}
