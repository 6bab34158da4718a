package association

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// A value is a credential's own keys of the Secret.
type value map[string][]byte

func passwordValue(user, password string) value {
	return value{operator.KeyUsername: []byte(user), operator.KeyPassword: []byte(password)}
}

func (v value) login() security.Login {
	return security.Login{
		Username: string(v[operator.KeyUsername]),
		Password: string(v[operator.KeyPassword]),
		APIKey:   string(v[operator.KeyAPIKey]),
		Token:    string(v[operator.KeyToken]),
	}
}

// canonical is a stored format, because the Secret's record has a digest of it.
func canonical(data map[string][]byte) []byte {
	encoded, _ := json.Marshal(data) //nolint:errchkjson // Bytes always encode.
	return encoded
}

func (i *issuer) Render(id string) (credential.Rendering, error) {
	connection, connectionErr := i.target.Connection()
	v, valueErr := i.valueOf(id)
	if err := cmp.Or(connectionErr, valueErr, i.templateErr()); err != nil {
		return credential.Rendering{}, err
	}
	if err := i.checkVersion(); err != nil && id != i.published.Record.Published {
		return credential.Rendering{}, err
	}

	defaults := i.defaultKeys(connection, v)
	content, err := i.layOut(defaults)
	if err != nil {
		return credential.Rendering{}, err
	}
	templated := !sameData(content.Data, defaults)
	if keys := valueKeys[operator.TypeOf(id)]; keys != nil && !sameData(pick(content.Data, keys), v) {
		content.Annotations = labels.Merge(content.Annotations, map[string]string{annotationSealed: seal(v, content.Data)})
	}
	return credential.Rendering{Content: content, Hashed: i.hashed(defaults, templated), Confidential: canonical(v), KeyNamesAreSecret: templated}, nil
}

// defaultKeys returns the Secret's data as it is without a template.
func (i *issuer) defaultKeys(connection target.Connection, v value) map[string][]byte {
	data := map[string][]byte{operator.KeyURL: []byte(connection.URL), operator.KeyVersion: []byte(i.target.Version)}
	maps.Copy(data, connection.Shared)
	maps.Copy(data, v)
	if i.target.CA != nil {
		data[operator.KeyCA] = i.target.CA
	}
	return data
}

// hashed omits the version, because an upgrade of the cluster should restart no application.
func (i *issuer) hashed(defaults map[string][]byte, templated bool) []byte {
	data := maps.Clone(defaults)
	if templated {
		data[operator.KeyVersion] = []byte("0.0.0")
		// This fails for a template that insists on certain versions.
		if content, err := i.layOut(data); err == nil {
			return canonical(content.Data)
		}
	}
	delete(data, operator.KeyVersion)
	return canonical(data)
}

func sameData(a, b map[string][]byte) bool { return maps.EqualFunc(a, b, bytes.Equal) }

// valueOf returns the value of a listed credential, or the target's own login for PassThrough.
func (i *issuer) valueOf(id string) (value, error) {
	switch login := i.target.Login; {
	case id != string(v1alpha1.CredentialPassThrough):
		return i.entry(id).value, nil
	case login.Token != "":
		return value{operator.KeyToken: []byte(login.Token)}, nil
	case login.APIKey != "":
		return value{operator.KeyAPIKey: []byte(login.APIKey)}, nil
	case login.Username != "":
		return passwordValue(login.Username, login.Password), nil
	default:
		return nil, fault.Invalidf("the target's Secret has no login to pass through; add username and password or api-key, or set credential.type to None")
	}
}

// secrets returns the published credential and the last one that was issued.
func (i *issuer) secrets() []string {
	var all []string
	for _, v := range []value{i.published.Data, publishedValue(i.published), i.state.lastIssue.value} {
		login := v.login()
		_, keySecret, _ := security.DecodeKey(login.APIKey)
		all = append(all, login.Password, login.APIKey, keySecret, login.Token)
	}
	return all
}

// valueKeys are the Secret's keys for each type of credential that cannot be read back.
var valueKeys = map[v1alpha1.CredentialType][]string{
	v1alpha1.CredentialUser:         {operator.KeyUsername, operator.KeyPassword},
	v1alpha1.CredentialAPIKey:       {operator.KeyAPIKey},
	v1alpha1.CredentialServiceToken: {operator.KeyToken},
}

// publishedValue returns the credential in the Secret, or nil if it was removed or edited.
func publishedValue(published credential.Published) value {
	if v := pick(published.Data, valueKeys[operator.TypeOf(published.Record.Published)]); published.Intact(canonical(v)) {
		return v
	}
	if v := unseal(published.Annotations[annotationSealed], published.Data); published.Intact(canonical(v)) {
		return v
	}
	return nil
}

func pick(data map[string][]byte, keys []string) value {
	v := value{}
	for _, key := range keys {
		v[key] = data[key]
	}
	return v
}
