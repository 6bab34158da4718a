package target

import (
	"encoding/json"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// maxAllowance bounds the list of allowed rights in a refusal.
const maxAllowance = 1500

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

// credentialLinks returns the rights that are needed on the object that holds the credentials, which may have grants.
func credentialLinks(a *v1alpha1.Association, resource schema.GroupResource, key client.ObjectKey, grants []v1alpha1.Grant) []access.Link {
	use := access.Link{Verb: access.Use, Resource: resource, Key: key}
	escalate := access.Link{Verb: access.Escalate, Resource: resource, Key: key}
	allowance := operator.AllowanceOf(a.Namespace, grants)
	excess := allowance.Excess(a.Spec.ForProvider.Credential)
	// A privileged credential outlives the spec that asked for it, so the status counts too.
	status := a.Status.AtProvider
	hasExcess := status.Privileged && !allowance.Covers(status.PrivilegedRights)

	switch {
	case excess != "":
		_, hasPermitted := permitted(a, allowance)
		escalate.ForEdit = hasPermitted && !hasExcess
		escalate.Advice = adviseOnExcess(a, excess, allowance)
	case hasExcess:
		escalate.ForOldCredential = true
	default:
		return []access.Link{use}
	}
	return []access.Link{use, escalate}
}

// mayRestOnAGrant reports whether a grant could lend all that the Association has and asks for.
func mayRestOnAGrant(a *v1alpha1.Association) bool {
	status := a.Status.AtProvider
	hasOnlyGrantable := !status.Privileged || status.PrivilegedRights != nil
	return hasOnlyGrantable && operator.GrantableRights(a.Spec.ForProvider.Credential) != nil
}

// rightsAreReviewed is false if the SearchCluster has appeared, or has lost a grant, since this reconcile's review.
func (r Request) rightsAreReviewed() bool {
	escalate := access.Link{Verb: access.Escalate, Resource: searchClusters(), Key: r.key()}
	return r.Access.Covers(r.Association.Namespace, escalate) || r.allowance().Allows(r.Credential())
}

// adviseOnExcess says why escalate is needed, and how to do without it.
func adviseOnExcess(a *v1alpha1.Association, excess string, allowance operator.Allowance) string {
	advice := fmt.Sprintf("that is needed for %s, since this namespace may have only %s", excess, text.Shorten(allowance.String(), maxAllowance))
	spec := a.Spec.ForProvider
	grantable := operator.GrantableRights(spec.Credential) != nil
	if grantable && spec.TargetRef.Kind == v1alpha1.TargetSearchCluster {
		advice += "; the cluster's owner can lend more in spec.forProvider.grants instead"
	}
	return advice
}

// Credential returns the credential that the Association is to have. That is its spec's, unless an edit was refused.
func (r Request) Credential() v1alpha1.Credential {
	if r.Access.RefusedEdit == nil {
		return r.Association.Spec.ForProvider.Credential
	}
	if c, ok := permitted(r.Association, r.allowance()); ok {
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

// permitted checks the recorded credential again, since the consumer can edit the annotation.
func permitted(a *v1alpha1.Association, allowance operator.Allowance) (v1alpha1.Credential, bool) {
	var c v1alpha1.Credential
	err := json.Unmarshal([]byte(a.Annotations[v1alpha1.AnnotationPermitted]), &c)
	return c, err == nil && allowance.Allows(c)
}
