package operator

import (
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// IssuedTypes returns the types of credential that the provider creates on a cluster.
func IssuedTypes() []v1alpha1.CredentialType {
	return []v1alpha1.CredentialType{v1alpha1.CredentialUser, v1alpha1.CredentialAPIKey, v1alpha1.CredentialServiceToken, v1alpha1.CredentialClientCertificate}
}

// IsIssued reports whether t is one of IssuedTypes. None and PassThrough are not.
func IsIssued(t v1alpha1.CredentialType) bool { return slices.Contains(IssuedTypes(), t) }

// IsShownOnce reports whether the cluster gives out a credential's value only as it is issued.
func IsShownOnce(t v1alpha1.CredentialType) bool {
	return IsIssued(t) && t != v1alpha1.CredentialClientCertificate
}

// CredentialID returns <type>/<name>, which is a stored format.
func CredentialID(t v1alpha1.CredentialType, name string) string { return string(t) + "/" + name }

// TypeOf returns the type in a credential's ID.
func TypeOf(id string) v1alpha1.CredentialType {
	t, _, _ := strings.Cut(id, "/")
	return v1alpha1.CredentialType(t)
}

// Inputs returns a digest that changes with whatever calls for a new credential. Stamps store it.
func Inputs(c v1alpha1.Credential, engine Engine) string {
	inputs := []string{string(c.Type), c.ServiceAccount, c.CommonName}
	// A user's rights are edited in place, so only a key's rights are an input.
	if c.Type == v1alpha1.CredentialAPIKey {
		inputs = append(inputs, Asked(c, engine).String())
	}
	return owner.Digest(inputs...)
}
