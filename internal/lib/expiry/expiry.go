// Package expiry reads when a credential ends. The zero time stands for one that does not say.
package expiry

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"
	"time"
)

// lastSecond ends the year 9999. No later time can be written in RFC 3339.
const lastSecond = 253402300799

// Leaf returns the first certificate in a PEM chain, or nil if there is none.
func Leaf(chain []byte) *x509.Certificate {
	for block, rest := pem.Decode(chain); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			return certificate
		}
	}
	return nil
}

// OfCertificate returns the end of a chain's Leaf.
func OfCertificate(chain []byte) time.Time {
	if leaf := Leaf(chain); leaf != nil {
		return leaf.NotAfter
	}
	return time.Time{}
}

// OfToken returns the end of a JSON Web Token. It does not check the signature.
func OfToken(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	document, _ := base64.RawURLEncoding.DecodeString(parts[1])
	if json.Unmarshal(document, &claims) != nil || claims.Expiry <= 0 || claims.Expiry > lastSecond {
		return time.Time{}
	}
	return time.Unix(int64(claims.Expiry), 0).UTC()
}

// First returns the earlier of two ends.
func First(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
