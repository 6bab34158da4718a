package target

import (
	"encoding/json"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// Links returns the rights that an Association needs in other namespaces: use on each
// link, and escalate on the last for a privileged credential. It returns nil without a targetRef.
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

// credentialLinks returns the rights that are needed on the object that holds the credentials.
func credentialLinks(a *v1alpha1.Association, resource schema.GroupResource, key client.ObjectKey) []access.Link {
	links := []access.Link{{Verb: access.Use, Resource: resource, Key: key}}
	// A privileged credential outlives the spec that asked for it, so the status counts too.
	wanted := operator.Privileged(a.Spec.ForProvider.Credential, a.Namespace)
	if wanted || a.Status.AtProvider.Privileged {
		_, hasPermitted := permitted(a)
		forEdit := hasPermitted && !a.Status.AtProvider.Privileged
		links = append(links, access.Link{Verb: access.Escalate, Resource: resource, Key: key, ForOldCredential: !wanted, ForEdit: forEdit})
	}
	return links
}

// Credential returns the credential that an Association is to have. That is its spec's, unless an edit was refused.
func Credential(a *v1alpha1.Association, d access.Decision) v1alpha1.Credential {
	if d.RefusedEdit == nil {
		return a.Spec.ForProvider.Credential
	}
	if c, ok := permitted(a); ok {
		return c
	}
	return v1alpha1.Credential{Type: v1alpha1.CredentialNone}
}

// RecordPermitted remembers the credential that an Association has, if that needs no escalate.
func RecordPermitted(a *v1alpha1.Association, c v1alpha1.Credential) {
	if operator.Privileged(c, a.Namespace) {
		meta.RemoveAnnotations(a, v1alpha1.AnnotationPermitted)
		return
	}
	encoded, _ := json.Marshal(c) //nolint:errchkjson // A spec always encodes.
	meta.AddAnnotations(a, map[string]string{v1alpha1.AnnotationPermitted: string(encoded)})
}

// permitted checks the recorded credential again, since the consumer can edit the annotation.
func permitted(a *v1alpha1.Association) (v1alpha1.Credential, bool) {
	var c v1alpha1.Credential
	err := json.Unmarshal([]byte(a.Annotations[v1alpha1.AnnotationPermitted]), &c)
	return c, err == nil && !operator.Privileged(c, a.Namespace)
}
