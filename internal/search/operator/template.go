package operator

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/core/secrettemplate"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// LayOut returns an Association's Secret for some default keys. Those stay unless the template,
// which may be nil, gives data.
func LayOut(template *secrettemplate.Template, defaults map[string][]byte) (secret.Content, error) {
	if template == nil {
		return secret.Content{Data: defaults}, nil
	}
	content, err := template.Render(secrettemplate.Data{"credentials": templateCredentials(defaults)})
	if len(content.Data) == 0 {
		content.Data = defaults
	}
	return content, err
}

// templateCredentials returns a template's .credentials: the default keys, and their parts.
func templateCredentials(defaults map[string][]byte) secrettemplate.Data {
	credentials := secrettemplate.Data{}
	if u, err := url.Parse(string(defaults[KeyURL])); err == nil {
		credentials["host"] = u.Hostname()
		credentials["port"] = cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	if id, key, ok := security.DecodeKey(string(defaults[KeyAPIKey])); ok {
		credentials["apiKeyID"] = id
		credentials["apiKeyPair"] = id + ":" + key
	}
	// A shared key may have one of those names.
	for key, value := range defaults {
		credentials[key] = string(value)
	}
	return credentials
}

// CheckTemplate renders placeholders, so that no credential is issued that cannot be published.
// connection has the default keys that are not the credential's own.
func CheckTemplate(template *secrettemplate.Template, t v1alpha1.CredentialType, connection map[string][]byte) error {
	if template == nil || !IsIssued(t) {
		return nil
	}
	defaults := maps.Clone(connection)
	maps.Copy(defaults, placeholder(t, "one"))
	sample, err := LayOut(template, defaults)
	if err != nil {
		return err
	}
	// A rotation changes every part, a user's name included.
	others := placeholder(t, "other")
	for _, key := range slices.Sorted(maps.Keys(others)) {
		changed := maps.Clone(defaults)
		changed[key] = others[key]
		content, err := LayOut(template, changed)
		if err != nil {
			return err
		}
		if maps.EqualFunc(sample.Data, content.Data, bytes.Equal) {
			return fault.Invalidf("secretTemplate leaves the credential's %s out of the Secret's data, and each rotation changes that; add it from .credentials, or set credential.type to None", key)
		}
	}
	return nil
}

// placeholder returns a value with the form of a real one, with a word in each of its parts.
func placeholder(t v1alpha1.CredentialType, word string) map[string][]byte {
	switch t {
	case v1alpha1.CredentialAPIKey:
		return map[string][]byte{KeyAPIKey: []byte(security.EncodeKey("id", word))}
	case v1alpha1.CredentialServiceToken:
		return map[string][]byte{KeyToken: []byte(word)}
	case v1alpha1.CredentialClientCertificate:
		const pem = "-----BEGIN %[1]s-----\n%[2]s\n-----END %[1]s-----\n"
		return map[string][]byte{KeyCertificate: fmt.Appendf(nil, pem, "CERTIFICATE", word), KeyPrivateKey: fmt.Appendf(nil, pem, "KEY", word)}
	default:
		return map[string][]byte{KeyUsername: []byte(word), KeyPassword: []byte(word)}
	}
}
