package outbound

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"syscall"

	"github.com/pkg/errors"
)

// A guard applies CheckAddress to the address that is really dialled, so DNS
// rebinding cannot get around it.
type guard struct {
	allowLoopback   bool
	direct, proxied http.RoundTripper
}

func (c *Clients) guard(settings *tls.Config) *guard {
	checked := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		addr, err := netip.ParseAddrPort(address)
		if err != nil {
			return errors.Wrap(err, "cannot check the address")
		}
		return CheckAddress(addr.Addr(), c.allowLoopback)
	}}
	return &guard{
		allowLoopback: c.allowLoopback,
		direct:        c.transport(checked, nil, settings),
		proxied:       c.transport(&net.Dialer{}, proxyFor, settings),
	}
}

func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if proxy, err := proxyFor(r); err == nil && proxy == nil {
		return g.direct.RoundTrip(r)
	}
	// The proxy does the dialling, so the best we can check is what the name resolves to here.
	// A name that only the proxy can resolve is left to the proxy's own rules.
	addrs, _ := net.DefaultResolver.LookupNetIP(r.Context(), "ip", r.URL.Hostname())
	for _, addr := range addrs {
		if err := CheckAddress(addr, g.allowLoopback); err != nil {
			return nil, err
		}
	}
	return g.proxied.RoundTrip(r)
}
