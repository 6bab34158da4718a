package searchsim

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// An Authority is a certificate authority.
type Authority struct {
	// CertPEM and KeyPEM are the authority's own.
	CertPEM, KeyPEM string

	pair tls.Certificate
}

// NewAuthority returns a self-signed Authority.
func NewAuthority() *Authority {
	a := &Authority{}
	a.CertPEM, a.KeyPEM = a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: "simulated-ca-" + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.pair = must(tls.X509KeyPair([]byte(a.CertPEM), []byte(a.KeyPEM)))
	return a
}

// Issue returns a certificate for a client, or for a server at 127.0.0.1 and names.
func (a *Authority) Issue(cn string, names ...string) (certPEM, keyPEM string) {
	return a.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: cn}, DNSNames: names, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	})
}

func (a *Authority) sign(template *x509.Certificate) (certPEM, keyPEM string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	signer, parent := a.pair.PrivateKey, a.pair.Leaf
	if parent == nil {
		signer, parent = key, template
	}
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return encode("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer))),
		encode("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))
}

// must is for steps that only a mistake in this package can fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Authority returns the Server's current authority.
func (s *Server) Authority() *Authority {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.authority
}

// CA returns the authority's certificate as PEM.
func (s *Server) CA() string { return s.Authority().CertPEM }

// CAKey returns the authority's private key as PEM.
func (s *Server) CAKey() string { return s.Authority().KeyPEM }

// IssueClientCertificate returns a certificate of the current authority.
func (s *Server) IssueClientCertificate(cn string) (certPEM, keyPEM string) {
	return s.Authority().Issue(cn)
}

// RotateCA replaces the authority and the serving certificate, and closes open connections.
func (s *Server) RotateCA() {
	s.newAuthority()
	s.http.CloseClientConnections()
}

// SetCertificate serves another certificate, and closes open connections if it is new.
func (s *Server) SetCertificate(certPEM, keyPEM string) error {
	pair, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	if err != nil {
		return err
	}
	s.mu.Lock()
	same := bytes.Equal(s.serving.Certificate[0], pair.Certificate[0])
	s.serving = pair
	s.mu.Unlock()
	if !same {
		s.http.CloseClientConnections()
	}
	return nil
}

// DemandClientCertificates refuses every connection without a certificate from an authority, and closes those that are open.
func (s *Server) DemandClientCertificates(from *Authority) {
	s.mu.Lock()
	s.clients = from
	s.mu.Unlock()
	s.http.CloseClientConnections()
}

func (s *Server) newAuthority() {
	authority := NewAuthority()
	certificate, key := authority.Issue("search", s.names...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.authority, s.serving = authority, must(tls.X509KeyPair([]byte(certificate), []byte(key)))
}

func (s *Server) tlsConfig(*tls.ClientHelloInfo) (*tls.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A resumed session would outlive a rotation.
	config := &tls.Config{Certificates: []tls.Certificate{s.serving}, SessionTicketsDisabled: true, MinVersion: tls.VersionTLS12}
	if s.flavor == OpenShift {
		config.ClientAuth, config.ClientCAs = tls.VerifyClientCertIfGiven, x509.NewCertPool()
		config.ClientCAs.AddCert(s.authority.pair.Leaf)
	}
	if s.clients != nil {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs = x509.NewCertPool()
		config.ClientCAs.AddCert(s.clients.pair.Leaf)
	}
	return config, nil
}
