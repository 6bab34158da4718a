package operator

import (
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
)

// IssuedTypes returns the types of credential that the provider creates on a cluster.
func IssuedTypes() []v1alpha1.CredentialType {
	return []v1alpha1.CredentialType{v1alpha1.CredentialUser, v1alpha1.CredentialAPIKey, v1alpha1.CredentialServiceToken, v1alpha1.CredentialClientCertificate}
}

// IsIssued reports whether t is one of IssuedTypes. None and PassThrough are not.
func IsIssued(t v1alpha1.CredentialType) bool { return slices.Contains(IssuedTypes(), t) }

// CredentialID returns <type>/<name>, which is a stored format.
func CredentialID(t v1alpha1.CredentialType, name string) string { return string(t) + "/" + name }

// TypeOf returns the type in a credential's ID.
func TypeOf(id string) v1alpha1.CredentialType {
	t, _, _ := strings.Cut(id, "/")
	return v1alpha1.CredentialType(t)
}
