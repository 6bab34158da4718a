package payload

import (
	"bytes"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/expiry"
)

// Validity returns that of the client certificate in a binding's credentials, at their top or one
// level down. Of several it returns the first to end.
func Validity(credentials []byte) rotation.Validity {
	// This spares most bindings the decoding.
	if !bytes.Contains(credentials, []byte("BEGIN CERTIFICATE")) {
		return rotation.Validity{}
	}
	// Apply reports credentials that do not decode.
	top, _ := decodeObject(credentials)
	first := validityIn(top)
	for _, value := range top {
		inner, _ := value.(object)
		v := validityIn(inner)
		if first.Until.IsZero() || (!v.Until.IsZero() && v.Until.Before(first.Until)) {
			first = v
		}
	}
	return first
}

func validityIn(credentials object) rotation.Validity {
	chain, _ := credentials["certificate"].(string)
	credentialType, _ := credentials["credential-type"].(string)
	// Some services write the line ends as \n.
	leaf := expiry.Leaf([]byte(strings.ReplaceAll(chain, `\n`, "\n")))
	// Others, such as databases, give the server's CA under this key.
	isClients := credentials["key"] != nil || strings.HasPrefix(strings.ToLower(credentialType), "x509")
	if leaf != nil && leaf.IsCA && !isClients {
		return rotation.Validity{}
	}
	return rotation.ValidityOf(leaf)
}
