// Package grant says which target an Association has, and which rights it needs there.
package grant

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

// maxAllowance bounds the list of allowed rights in a refusal.
const maxAllowance = 1500

// Links returns the rights that are needed on the object that holds the credentials, which may have grants.
func Links(a *v1alpha1.Association, resource schema.GroupResource, key client.ObjectKey, grants []v1alpha1.Grant) []access.Link {
	use := access.Link{Verb: access.Use, Resource: resource, Key: key}
	escalate := access.Link{Verb: access.Escalate, Resource: resource, Key: key}
	allowance := operator.AllowanceOf(a.Namespace, grants)
	excess := allowance.Excess(a.Spec.ForProvider.Credential)
	// A privileged credential outlives the spec that asked for it, so the status counts too.
	status := a.Status.AtProvider
	hasExcess := status.Privileged && !allowance.Covers(status.PrivilegedRights)

	switch {
	case excess != "":
		_, hasPermitted := Permitted(a, allowance)
		escalate.ForEdit = hasPermitted && !hasExcess
		escalate.Advice = adviseOnExcess(a, excess, allowance)
	case hasExcess:
		escalate.ForOldCredential = true
	default:
		return []access.Link{use}
	}
	return []access.Link{use, escalate}
}

// MayRestOnOne reports whether a grant could lend all that the Association has and asks for.
func MayRestOnOne(a *v1alpha1.Association) bool {
	status := a.Status.AtProvider
	hasOnlyGrantable := !status.Privileged || status.PrivilegedRights != nil
	return hasOnlyGrantable && operator.GrantableRights(a.Spec.ForProvider.Credential) != nil
}

// adviseOnExcess says why escalate is needed, and how to do without it.
func adviseOnExcess(a *v1alpha1.Association, excess string, allowance operator.Allowance) string {
	advice := fmt.Sprintf("this namespace may not have %s; ask for less, and keep to its own indices, which begin with %q or %q",
		excess, a.Namespace+".", a.Namespace+"_")
	spec := a.Spec.ForProvider
	grantable := operator.GrantableRights(spec.Credential) != nil
	if grantable && spec.TargetRef.Kind == v1alpha1.TargetSearchCluster {
		advice += ", or ask the cluster's owner for a grant in spec.forProvider.grants"
	}
	return advice + "; it may have only " + text.Shorten(allowance.String(), maxAllowance)
}

// Permitted returns the last credential that needed no escalate. It checks that again, since the consumer can edit the annotation.
func Permitted(a *v1alpha1.Association, allowance operator.Allowance) (v1alpha1.Credential, bool) {
	var c v1alpha1.Credential
	err := json.Unmarshal([]byte(a.Annotations[v1alpha1.AnnotationPermitted]), &c)
	return c, err == nil && allowance.Allows(c)
}
