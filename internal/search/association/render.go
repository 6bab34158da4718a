package association

import (
	"encoding/json"
	"maps"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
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
	connection, err := i.target.Connection()
	if err != nil {
		return credential.Rendering{}, err
	}
	v, err := i.valueOf(id)
	if err != nil {
		return credential.Rendering{}, err
	}
	if err := i.checkVersion(); err != nil && id != i.published.Record.Published {
		return credential.Rendering{}, err
	}

	data := map[string][]byte{operator.KeyURL: []byte(connection.URL)}
	maps.Copy(data, connection.Shared)
	maps.Copy(data, v)
	if i.target.CA != nil {
		data[operator.KeyCA] = i.target.CA
	}
	// The hash omits the version, because an upgrade of the cluster should restart no application.
	hashed := canonical(data)
	data[operator.KeyVersion] = []byte(i.target.Version)
	return credential.Rendering{Content: secret.Content{Data: data}, Hashed: hashed, Confidential: canonical(v)}, nil
}

// valueOf returns the value of a listed credential, or the target's own login for PassThrough.
func (i *issuer) valueOf(id string) (value, error) {
	switch login := i.target.Described; {
	case id != string(v1alpha1.CredentialPassThrough):
		return i.entry(id).value, nil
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
	for _, v := range []value{i.published.Data, i.state.lastIssue.value} {
		login := v.login()
		all = append(all, login.Password, login.APIKey, login.Token)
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
	v := value{}
	for _, key := range valueKeys[operator.TypeOf(published.Record.Published)] {
		v[key] = published.Data[key]
	}
	if !published.Intact(canonical(v)) {
		return nil
	}
	return v
}
