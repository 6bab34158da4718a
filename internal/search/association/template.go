package association

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/core/secrettemplate"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// layOut returns the Secret for some default keys. Those stay unless the template gives data.
func (i *issuer) layOut(defaults map[string][]byte) (secret.Content, error) {
	template, err := i.template()
	if template == nil {
		return secret.Content{Data: defaults}, err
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
	if u, err := url.Parse(string(defaults[operator.KeyURL])); err == nil {
		credentials["host"] = u.Hostname()
		credentials["port"] = cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	if id, key, ok := security.DecodeKey(string(defaults[operator.KeyAPIKey])); ok {
		credentials["apiKeyID"] = id
		credentials["apiKeyPair"] = id + ":" + key
	}
	// A shared key may have one of those names.
	for key, value := range defaults {
		credentials[key] = string(value)
	}
	return credentials
}

// checkTemplate renders placeholders, so that no credential is issued that cannot be published.
func (i *issuer) checkTemplate() error {
	template, err := i.template()
	if template == nil || !operator.IsIssued(i.want.Type) {
		return err
	}
	connection, err := i.target.Connection()
	if err != nil {
		return err
	}
	sample, err := i.layOut(i.defaultKeys(connection, placeholder(i.want.Type, "one")))
	if err != nil {
		return err
	}
	// A rotation changes every part, a user's name included.
	others := placeholder(i.want.Type, "other")
	for _, key := range slices.Sorted(maps.Keys(others)) {
		changed := placeholder(i.want.Type, "one")
		changed[key] = others[key]
		content, err := i.layOut(i.defaultKeys(connection, changed))
		if err != nil {
			return err
		}
		if sameData(sample.Data, content.Data) {
			return fault.Invalidf("secretTemplate leaves the credential's %s out of the Secret's data, and each rotation changes that; add it from .credentials, or set credential.type to None", key)
		}
	}
	return nil
}

// placeholder returns a value with the form of a real one, with a word in each of its parts.
func placeholder(t v1alpha1.CredentialType, word string) value {
	switch t {
	case v1alpha1.CredentialAPIKey:
		return value{operator.KeyAPIKey: []byte(security.EncodeKey("id", word))}
	case v1alpha1.CredentialServiceToken:
		return value{operator.KeyToken: []byte(word)}
	case v1alpha1.CredentialClientCertificate:
		const pem = "-----BEGIN %[1]s-----\n%[2]s\n-----END %[1]s-----\n"
		return value{operator.KeyCertificate: fmt.Appendf(nil, pem, "CERTIFICATE", word), operator.KeyPrivateKey: fmt.Appendf(nil, pem, "KEY", word)}
	default:
		return passwordValue(word, word)
	}
}
