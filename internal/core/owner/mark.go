// Package owner decides which resource owns an external object. It defines the owner
// mark, the rules for adoption, and the digests that go into names.
package owner

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// maxMark fits an AWS tag's value and a Service Manager label's.
const maxMark = 255

// FieldManager owns the fields that the provider sets on Kubernetes objects. It is a stored format.
const FieldManager = "provider-appstack"

// HashLength is the length of what Hash returns.
const HashLength = 8

// A Mark is <ownerID>/<namespace>/<name>, shortened if it must be. It is stored
// on external objects, so its format may never change.
type Mark string

// NewMark returns the mark of a resource.
func NewMark(ownerID, namespace, name string) Mark {
	return ParseMark(ownerID + "/" + namespace + "/" + name)
}

// ParseMark returns the mark that s stands for, whether s is shortened or not.
func ParseMark(s string) Mark {
	s = strings.TrimSpace(s)
	if len(s) <= maxMark {
		return Mark(s)
	}
	// No Kubernetes name has a colon, so no other resource can have this mark.
	sum := sha256.Sum256([]byte(s))
	suffix := ":" + hex.EncodeToString(sum[:16])
	return Mark(s[:maxMark-len(suffix)] + suffix)
}

// Hash returns a short digest of parts, for use in names. Names are stored in
// external systems, so its result may never change.
func Hash(parts ...string) string { return Digest(parts...)[:HashLength] }

// Suffixed returns stem-suffix, with stem cut so that the whole fits in limit bytes.
func Suffixed(stem, suffix string, limit int) string {
	stem = stem[:min(len(stem), limit-len(suffix)-1)]
	return strings.TrimRight(stem, "-_.") + "-" + suffix
}

// Digest is a longer Hash, for when a tenant must not be able to find a collision.
// Its result may never change either.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// Digest returns the mark's digest, for use in a label or a name.
func (m Mark) Digest() string { return Digest(string(m)) }

// Split returns a mark's parts. If the mark is shortened, name is only how the name begins.
func (m Mark) Split() (ownerID, namespace, name string) {
	ownerID, rest, _ := strings.Cut(string(m), "/")
	namespace, name, _ = strings.Cut(rest, "/")
	name, _, _ = strings.Cut(name, ":")
	return ownerID, namespace, name
}
