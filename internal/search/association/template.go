package association

import (
	"cmp"
	"fmt"
	"net/url"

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
	for key, value := range defaults {
		credentials[key] = string(value)
	}
	if u, err := url.Parse(string(defaults[operator.KeyURL])); err == nil {
		credentials["host"] = u.Hostname()
		credentials["port"] = cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	if id, key, ok := security.DecodeKey(string(defaults[operator.KeyAPIKey])); ok {
		credentials["apiKeyID"] = id
		credentials["apiKeyPair"] = id + ":" + key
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
	one, oneErr := i.layOut(i.defaultKeys(connection, placeholder(i.want.Type, "one")))
	other, otherErr := i.layOut(i.defaultKeys(connection, placeholder(i.want.Type, "other")))
	if err := cmp.Or(oneErr, otherErr); err != nil {
		return err
	}
	if sameData(one.Data, other.Data) {
		return fault.Invalidf("secretTemplate leaves the %s's secret out of the Secret's data, so no application could log in; add it from .credentials, or set credential.type to None", i.want.Type)
	}
	return nil
}

// placeholder returns a value with the form of a real one, and the given secret.
func placeholder(t v1alpha1.CredentialType, secret string) value {
	switch t {
	case v1alpha1.CredentialAPIKey:
		return value{operator.KeyAPIKey: []byte(security.EncodeKey("id", secret))}
	case v1alpha1.CredentialServiceToken:
		return value{operator.KeyToken: []byte(secret)}
	case v1alpha1.CredentialClientCertificate:
		const pem = "-----BEGIN %[1]s-----\n%[2]s\n-----END %[1]s-----\n"
		return value{operator.KeyCertificate: fmt.Appendf(nil, pem, "CERTIFICATE", "text"), operator.KeyPrivateKey: fmt.Appendf(nil, pem, "KEY", secret)}
	default:
		return passwordValue("user", secret)
	}
}
