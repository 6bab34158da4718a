package operator

import (
	"bytes"
	"crypto/tls"
	"encoding/pem"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// The keys of an Association's Secret, and of one that describes a cluster.
const (
	KeyURL         = "url"
	KeyCA          = "ca.crt"
	KeyVersion     = "version"
	KeyUsername    = "username"
	KeyPassword    = "password"
	KeyAPIKey      = "api-key"
	KeyToken       = "token"
	KeyCertificate = "tls.crt"
	KeyPrivateKey  = "tls.key"
)

// Certificates returns the certificates in a PEM file, and nothing else that it holds,
// such as their key. It returns nil if there are none.
func Certificates(file []byte) []byte {
	var out bytes.Buffer
	for block, rest := pem.Decode([]byte(text.Decode(file))); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			out.Write(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes}))
		}
	}
	return out.Bytes()
}

// Described is a cluster that is run elsewhere, as a Secret describes it.
type Described struct {
	URL string
	// Host is the URL's host and port.
	Host                       string
	CA                         []byte
	Username, Password, APIKey string
	// ClientCertificate and ClientKey are PEM, and either both set or both empty.
	ClientCertificate, ClientKey string
	// UnusableKey says that the Secret has a tls.key that is not the client certificate's. That
	// matters only if the server demands one.
	UnusableKey bool
}

// ParseDescribed reads a Secret's data. Its errors quote no value.
func ParseDescribed(data map[string][]byte) (Described, error) {
	values := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(data)) {
		if lower := strings.ToLower(key); key == lower || data[lower] == nil {
			// Spaces may belong to a password, and a line end cannot.
			values[lower] = strings.Trim(text.Decode(data[key]), "\n")
		}
	}
	trimmed := func(key string) string { return strings.TrimSpace(values[key]) }
	d := Described{
		URL: strings.TrimRight(trimmed(KeyURL), "/"), CA: Certificates([]byte(values[KeyCA])),
		Username: trimmed(KeyUsername), Password: values[KeyPassword], APIKey: trimmed(KeyAPIKey),
	}
	u, err := url.Parse(d.URL)
	switch {
	case d.URL == "":
		return d, errors.New("url is missing or empty; add it")
	case err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Hostname() == "" || strings.ContainsAny(d.URL, "?#"):
		return d, errors.New("url is not a plain http or https URL; correct it")
	case u.User != nil:
		return d, errors.New("url holds a login, which every Association would publish; move that to username and password")
	case d.CA == nil && trimmed(KeyCA) != "":
		return d, errors.New("ca.crt holds no certificate in PEM; correct or remove it")
	case (d.Username == "") != (d.Password == ""):
		return d, errors.New("it has only one of username and password; add the other")
	case strings.Contains(d.Username, ":"):
		return d, errors.New("username holds a colon, where a server would take it to end; put the password in password")
	case strings.ContainsFunc(d.APIKey, func(r rune) bool { return r <= ' ' || r == ':' || r > '~' }):
		return d, errors.New("api-key is not one word of base64; use the key's encoded form")
	}
	d.Host = strings.ToLower(u.Host)

	// A certificate without a key is the server's, as in a copy of ECK's public Secret.
	if _, err := tls.X509KeyPair([]byte(trimmed(KeyCertificate)), []byte(trimmed(KeyPrivateKey))); err != nil {
		d.UnusableKey = trimmed(KeyPrivateKey) != ""
		return d, nil //nolint:nilerr // The description works without a client certificate.
	}
	d.ClientCertificate = trimmed(KeyCertificate)
	d.ClientKey = trimmed(KeyPrivateKey)
	return d, nil
}

// Login returns the login in the Secret. With both kinds, a client uses the user's, because an API key cannot create other keys.
func (d Described) Login() security.Login {
	return security.Login{Username: d.Username, Password: d.Password, APIKey: d.APIKey}
}
