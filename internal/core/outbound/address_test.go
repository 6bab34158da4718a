package outbound

import (
	"net/netip"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCheckAddress(t *testing.T) {
	type allowed struct{ ByDefault, WithLoopback bool }
	for want, addresses := range map[allowed][]string{
		{true, true}:  {"203.0.113.7", "10.0.0.1", "2001:db8::1", "fd12::1", "64:ff9b::203.0.113.7"},
		{false, true}: {"127.0.0.1", "127.8.9.1", "::1", "::ffff:127.0.0.1", "0.0.0.0", "::"},
		{false, false}: {
			"169.254.169.254", "169.254.170.23", "::ffff:169.254.169.254", "64:ff9b::169.254.169.254", "fe80::1%eth0", "224.0.0.1",
			"fd00:ec2::254", "fd00:ec2::254%eth0", "fd20:ce::254", "168.63.129.16", "100.100.100.200",
			"fd00:a9fe:a9fe::1", "fd00:42::42",
		},
	} {
		for _, address := range addresses {
			addr := netip.MustParseAddr(address)
			if diff := cmp.Diff(want, allowed{CheckAddress(addr, false) == nil, CheckAddress(addr, true) == nil}); diff != "" {
				t.Errorf("%s (-want +got):\n%s", address, diff)
			}
		}
	}
}
