package operator

import (
	"regexp"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

const (
	maxBaseName = 80
	// TokenStem begins the name of every service token that the provider makes.
	TokenStem = "appstack-"
	// keyMetadataSince is the first version of Elasticsearch whose keys have metadata.
	keyMetadataSince = "7.13"
)

var illegalInName = regexp.MustCompile(`[^a-z0-9.]+`)

// BaseName names an owner's role, users and keys, so that they can be found from its mark
// alone. It is a stored format.
func BaseName(mark owner.Mark) string {
	_, resource, _ := strings.Cut(string(mark), "/")
	return owner.Suffixed(illegalInName.ReplaceAllString(strings.ReplaceAll(resource, "/", "."), "-"), mark.Digest(), maxBaseName)
}

// MarkOfBaseName undoes BaseName. It returns "" for a name of another ownerID, and for one
// that was cut or changed to be legal.
func MarkOfBaseName(ownerID, name string) owner.Mark {
	stem := name[:max(strings.LastIndex(name, "-"), 0)]
	namespace, resource, _ := strings.Cut(stem, ".")
	if mark := owner.NewMark(ownerID, namespace, resource); BaseName(mark) == name {
		return mark
	}
	return ""
}

// TokenPrefix begins the names of an owner's service tokens. It is a stored format.
func TokenPrefix(mark owner.Mark) string { return TokenStem + mark.Digest() + "-" }

// ServiceAccounts returns the accounts that some version of Elasticsearch has.
func ServiceAccounts() []string {
	return []string{"elastic/kibana", "elastic/fleet-server", "elastic/fleet-server-remote", "elastic/auto-ops", "elastic/enterprise-search-server"}
}

// KeysLackMetadata reports whether a server is too old to store a mark with an API key.
func KeysLackMetadata(engine Engine, version string) bool {
	return engine == Elasticsearch && !Reached(version, keyMetadataSince)
}
