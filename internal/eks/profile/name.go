package profile

import (
	"regexp"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

const (
	// maxGenerated is below EKS's 100, because a name becomes a pod label's value.
	maxGenerated = 63
	// maxStem leaves room for a successor's suffix.
	maxStem = maxGenerated - len("-") - owner.HashLength

	reservedPrefix = "eks-"
)

var (
	legalName       = regexp.MustCompile(`^[0-9A-Za-z][A-Za-z0-9_-]{0,99}$`)
	successorSuffix = regexp.MustCompile(`^-[0-9a-f]{8}$`)
)

// Legal reports whether EKS accepts name for a profile.
func Legal(name string) bool {
	return legalName.MatchString(name) && !strings.HasPrefix(name, reservedPrefix)
}

// DefaultName returns a legal profile name for any namespace and name. The hash
// separates pairs that give the same text, such as a-b/c and a/b.c.
func DefaultName(namespace, name string) string {
	readable := unreserved(namespace + "-" + strings.ReplaceAll(name, ".", "-"))
	return owner.Suffixed(readable, owner.Hash(namespace, name), maxStem)
}

// SuccessorName returns the name of a profile that replaces an earlier one.
// It depends only on d, so a successor is found again after a crash.
func (d *Desired) SuccessorName() string {
	return stem(d.Name) + "-" + owner.Hash(d.Region, d.Cluster, d.Role, asSet(d.Subnets), selectorSet(d.Selectors))
}

// matchesName reports whether p has d's name, or the name of a successor with p's settings.
// It checks the hash, because a user's suffix such as a date also looks like one.
func (d *Desired) matchesName(p *Profile) bool {
	withSubnets := Desired{Name: d.Name, Settings: p.Settings}
	withoutSubnets := withSubnets
	withoutSubnets.Subnets = nil
	return p.Name == d.Name || p.Name == withSubnets.SuccessorName() || p.Name == withoutSubnets.SuccessorName()
}

// InFamily reports whether name is base, or has the form of its successors' names.
func InFamily(name, base string) bool {
	suffix, ok := strings.CutPrefix(name, stem(base))
	return name == base || (ok && successorSuffix.MatchString(suffix))
}

func stem(base string) string {
	s := unreserved(base)
	if len(s) > maxStem {
		return owner.Suffixed(s, owner.Hash(base), maxStem)
	}
	return s
}

// unreserved prefixes a name that EKS reserves. That includes "eks", to which a suffix may be added.
func unreserved(name string) string {
	if strings.HasPrefix(strings.TrimRight(name, "_")+"-", reservedPrefix) {
		return "x-" + name
	}
	return name
}
