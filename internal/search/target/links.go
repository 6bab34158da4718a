package target

import (
	"encoding/json"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/search/grant"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// Links returns the rights that an Association needs in other namespaces: use on each link, and
// escalate on the last for a credential beyond its allowance. It returns nil without a targetRef.
func Links(env *lifecycle.Env, a *v1alpha1.Association) *access.Target {
	if a.Spec.ForProvider.TargetRef == nil {
		return nil
	}
	var t access.Target
	// An unknown kind has no links. The Association fails to connect, and so reads nothing.
	if resolver, err := For(a); err == nil {
		t = resolver.Links(env, a)
	}
	t.HoldsCredentials = true
	t.ServiceAccount = a.Spec.ForProvider.ServiceAccountName
	return &t
}

// rightsAreReviewed is false if the SearchCluster has appeared, or has lost a grant, since this reconcile's review.
func (r Request) rightsAreReviewed() bool {
	escalate := access.Link{Verb: access.Escalate, Resource: searchClusters(), Key: r.key()}
	return r.Access.Covers(r.Association.Namespace, escalate) || r.allowance().Allows(r.Credential())
}

// Credential returns the credential that the Association is to have. That is its spec's, unless an edit was refused.
func (r Request) Credential() v1alpha1.Credential {
	if r.Access.RefusedEdit == nil {
		return r.Association.Spec.ForProvider.Credential
	}
	if c, ok := grant.Permitted(r.Association, r.allowance()); ok {
		return c
	}
	return v1alpha1.Credential{Type: v1alpha1.CredentialNone}
}

// RecordPermitted remembers the credential that the Association has, if that needs no escalate.
func (r Request) RecordPermitted(c v1alpha1.Credential) {
	if !r.allowance().Allows(c) {
		meta.RemoveAnnotations(r.Association, v1alpha1.AnnotationPermitted)
		return
	}
	encoded, _ := json.Marshal(c) //nolint:errchkjson // A spec always encodes.
	meta.AddAnnotations(r.Association, map[string]string{v1alpha1.AnnotationPermitted: string(encoded)})
}

func (r Request) allowance() operator.Allowance {
	var grants []v1alpha1.Grant
	if sc, ok := r.Config.Target.(*v1alpha1.SearchCluster); ok {
		grants = sc.Spec.ForProvider.Grants
	}
	return operator.AllowanceOf(r.Association.Namespace, grants)
}
