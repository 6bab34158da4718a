package outbound

import (
	"net/netip"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// CheckAddress decides whether the provider may dial an address that a tenant
// supplied. It rejects those that would give the tenant the pod's or the node's
// identity.
func CheckAddress(addr netip.Addr, allowLoopback bool) error {
	addr = embeddedIPv4(addr.WithZone("").Unmap())
	// The unspecified address reaches the local host too.
	local := addr.IsLoopback() || addr.IsUnspecified()
	switch {
	case addr.IsLinkLocalUnicast() || addr.IsMulticast() || isMetadata(addr):
		return fault.Invalidf("%s is a link-local, multicast or metadata address, which a namespaced resource may not use; correct the URL", addr)
	case local && !allowLoopback:
		return fault.Invalidf("a namespaced resource may use a loopback address only when the provider runs with --allow-loopback; correct the URL")
	default:
		return nil
	}
}

// isMetadata reports whether addr is a cloud metadata service that is not link-local.
func isMetadata(addr netip.Addr) bool {
	return slices.ContainsFunc([]string{
		"fd00:ec2::/32",         // AWS, including EKS Pod Identity
		"fd20:ce::254/128",      // Google Cloud
		"fd00:c1::/32",          // Oracle Cloud
		"fd00:a9fe:a9fe::1/128", // Akamai
		"fd00:42::42/128",       // Scaleway
		"192.0.0.192/32",        // Oracle Cloud Classic
		"168.63.129.16/32",      // Azure's WireServer
		"100.100.100.200/32",    // Alibaba Cloud
	}, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) })
}

// embeddedIPv4 returns the address that a NAT64 gateway would deliver to.
func embeddedIPv4(addr netip.Addr) netip.Addr {
	if !netip.MustParsePrefix("64:ff9b::/96").Contains(addr) {
		return addr
	}
	b := addr.As16()
	return netip.AddrFrom4([4]byte(b[12:]))
}
