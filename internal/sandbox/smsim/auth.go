package smsim

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	tokenLasts = 43199 * time.Second
	// tokenPadding makes a token as long as SAP's, which counts towards the limit on headers.
	tokenPadding = 1760
)

// A Limit caps one OAuth client's calls that match On.
type Limit struct {
	On     sim.Call
	Calls  int
	Window time.Duration
}

// PublishedLimits returns SAP's rate limits.
func PublishedLimits() []Limit {
	limits := []Limit{{sim.Call{Op: "Create", Scope: Instances}, 50, time.Minute}}
	for on, perMinute := range map[sim.Call]int{
		{}: 1000, {Scope: Bindings}: 600, {Scope: Offerings}: 100, {Scope: Plans}: 100,
		{Op: "Update", Scope: Instances}: 600, {Op: "Delete", Scope: Instances}: 600,
	} {
		limits = append(limits, Limit{on, perMinute, time.Minute}, Limit{on, 10 * perMinute, time.Hour})
	}
	return limits
}

// Credentials are an OAuth client's.
type Credentials struct {
	ClientID, Secret, URL string
	// Certificate, Key and CA are PEM, and set only for mutual TLS.
	Certificate, Key, CA string
}

// Data returns the credentials as the data of the Secret that SAP's operator reads.
func (c Credentials) Data() map[string]string {
	data := map[string]string{"clientid": c.ClientID, "sm_url": c.URL, "tokenurl": c.URL, "tokenurlsuffix": "/oauth/token", "clientsecret": c.Secret} //nolint:gosec // Only the keys are fixed.
	if c.Certificate != "" {
		delete(data, "clientsecret")
		data["tls.crt"], data["tls.key"], data["ca.crt"] = c.Certificate, c.Key, c.CA
	}
	return data
}

type client struct {
	account     *Subaccount
	secret      string
	certificate []byte
	// windows has one for each limit that has counted a call.
	windows map[Limit]*window
}

type window struct {
	ends  time.Time
	calls int
}

type token struct {
	client  *client
	expires time.Time
}

// AddClient creates an OAuth client with a secret.
func (a *Subaccount) AddClient() Credentials {
	defer a.lock()()
	// Real IDs and secrets hold these signs, which must survive a form.
	c := Credentials{ClientID: "sb-" + rand.Text()[:8] + "!b1|service-manager!b2", Secret: rand.Text() + "$+/=", URL: a.server.URL}
	a.server.clients[c.ClientID] = &client{account: a, secret: c.Secret, windows: map[Limit]*window{}}
	return c
}

// AddCertificateClient creates an OAuth client for mutual TLS, on a Server from StartTLS.
func (a *Subaccount) AddCertificateClient() (Credentials, error) {
	c := a.AddClient()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return c, errors.Wrap(err, "cannot make a key")
	}
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return c, errors.Wrap(err, "cannot make a certificate")
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	c.Secret, c.Certificate, c.Key, c.CA = "", encode("CERTIFICATE", certificate), encode("PRIVATE KEY", private), encode("CERTIFICATE", a.server.http.Certificate().Raw)

	defer a.lock()()
	a.server.clients[c.ClientID].secret, a.server.clients[c.ClientID].certificate = "", certificate
	return c, errors.Wrap(err, "cannot encode a key")
}

// RevokeTokens makes every token so far invalid.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	_ = r.ParseForm()
	s.Serve(w, r, sim.Call{Op: "Token"}, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		var presented []byte
		if r.TLS != nil && len(r.TLS.PeerCertificates) > 0 {
			presented = r.TLS.PeerCertificates[0].Raw
		}
		c := s.clients[r.PostForm.Get("client_id")]
		if c == nil || r.PostForm.Get("grant_type") != "client_credentials" || c.secret != r.PostForm.Get("client_secret") || !bytes.Equal(c.certificate, presented) {
			respond(http.StatusUnauthorized, map[string]string{"error": "invalid_client", "error_description": "Bad credentials"}).write(w)
			return
		}
		// SAP's tokens are JWTs, in which zid is the subaccount's identity zone.
		claims := base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"zid":%q}`, c.account.ID))
		signature := strings.Repeat("x", tokenPadding-len(claims)-len(".."))
		issued := struct {
			Token   string `json:"access_token"`
			Type    string `json:"token_type"`
			Expires int    `json:"expires_in"`
		}{"simulated-token-" + rand.Text() + "." + claims + "." + signature, "bearer", int(tokenLasts.Seconds())}
		s.tokens[issued.Token] = &token{client: c, expires: time.Now().Add(tokenLasts)}
		respond(http.StatusOK, issued).write(w)
	})
}

// limited reports whether a limit refuses a call, and until when. Otherwise it counts the call.
func (c *client) limited(op, collection string, now time.Time) (time.Time, bool) {
	limits := slices.DeleteFunc(slices.Clone(c.account.conditions.Limits), func(l Limit) bool {
		otherOp := l.On.Op != "" && l.On.Op != op
		otherCollection := l.On.Scope != "" && l.On.Scope != collection
		return otherOp || otherCollection
	})
	for _, l := range limits {
		if w := c.windows[l]; w == nil || !now.Before(w.ends) {
			c.windows[l] = &window{ends: now.Add(l.Window).Truncate(time.Second)}
		} else if w.calls >= l.Calls {
			return w.ends, true
		}
	}
	for _, l := range limits {
		c.windows[l].calls++
	}
	return time.Time{}, false
}
