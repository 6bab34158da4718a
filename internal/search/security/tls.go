package security

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"slices"
	"strings"
)

// An Endpoint is a server's address, and what a TLS connection to it needs.
type Endpoint struct {
	URL string
	// CA is PEM. Without it, or with Public, the system's authorities are trusted.
	CA     string
	Public bool
	// OwnCA says that CA is the operator's. Without Names, it then vouches for any name.
	OwnCA bool
	// Names are those that the server's certificate is known to have, joined by spaces. Each stands in for the URL's host.
	Names string
	// ClientCertificate and ClientKey are PEM. They are presented if the server asks for them.
	ClientCertificate, ClientKey string
}

// tls returns nil if the defaults will do.
func (e Endpoint) tls() *tls.Config {
	if e == (Endpoint{URL: e.URL, Public: e.Public}) {
		return nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: e.roots(e.Public)}
	if pair, err := tls.X509KeyPair([]byte(e.ClientCertificate), []byte(e.ClientKey)); err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	if e.OwnCA || e.Names != "" {
		// Go cannot check the chain without the URL's host, so verify does both.
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(c tls.ConnectionState) error {
			if err := e.verify(c.PeerCertificates, config.RootCAs); err != nil {
				return &tls.CertificateVerificationError{UnverifiedCertificates: c.PeerCertificates, Err: err}
			}
			return nil
		}
	}
	return config
}

// roots returns nil for the system's authorities alone.
func (e Endpoint) roots(withSystem bool) *x509.CertPool {
	if e.CA == "" {
		return nil
	}
	roots := x509.NewCertPool()
	if withSystem {
		if system, err := x509.SystemCertPool(); err == nil {
			roots = system
		}
	}
	roots.AppendCertsFromPEM([]byte(e.CA))
	return roots
}

// verify always checks the chain, of which Go guarantees the first certificate.
func (e Endpoint) verify(chain []*x509.Certificate, roots *x509.CertPool) error {
	leaf := chain[0]
	intermediates := x509.NewCertPool()
	for _, certificate := range chain[1:] {
		intermediates.AddCert(certificate)
	}
	signedBy := func(roots *x509.CertPool) error {
		_, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates})
		return err
	}

	// ECK can be told to use one CA for all its objects, so known names still count.
	if e.OwnCA && e.CA != "" && e.Names == "" && signedBy(e.roots(false)) == nil {
		return nil
	}
	if err := signedBy(roots); err != nil {
		return err
	}
	if slices.ContainsFunc(strings.Fields(e.Names), func(name string) bool { return slices.Contains(leaf.DNSNames, name) }) {
		return nil
	}
	u, err := url.Parse(e.URL)
	if err != nil {
		return err
	}
	return leaf.VerifyHostname(u.Hostname())
}
