package association

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// anyVersion stands for the target's version in what a template gives to be hashed.
const anyVersion = "0.0.0"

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
	v, err := i.valueOf(id)
	if err != nil {
		return credential.Rendering{}, err
	}
	if err := i.checkVersion(); err != nil && id != i.published.Record.Published {
		return credential.Rendering{}, err
	}
	rendering, err := i.render(v)
	if err != nil {
		return credential.Rendering{}, err
	}
	if keys := valueKeys[operator.TypeOf(id)]; keys != nil && !maps.EqualFunc(pick(rendering.Data, keys), v, slices.Equal) {
		annotations := map[string]string{}
		maps.Copy(annotations, rendering.Annotations)
		annotations[annotationSealed] = seal(v, rendering.Data)
		rendering.Annotations = annotations
	}
	return rendering, nil
}

func (i *issuer) render(v value) (credential.Rendering, error) {
	connection, err := i.target.Connection()
	if err != nil {
		return credential.Rendering{}, err
	}
	defaults := map[string][]byte{operator.KeyURL: []byte(connection.URL), operator.KeyVersion: []byte(i.target.Version)}
	maps.Copy(defaults, connection.Shared)
	maps.Copy(defaults, v)
	if i.target.CA != nil {
		defaults[operator.KeyCA] = i.target.CA
	}
	content, err := i.layOut(defaults)
	if err != nil {
		return credential.Rendering{}, err
	}
	rendering := credential.Rendering{Content: content, Confidential: canonical(v)}

	// The hash omits the version, because an upgrade of the cluster should restart no application.
	hashed := maps.Clone(defaults)
	if maps.EqualFunc(content.Data, defaults, slices.Equal) {
		delete(hashed, operator.KeyVersion)
		rendering.Hashed = canonical(hashed)
		return rendering, nil
	}
	hashed[operator.KeyVersion] = []byte(anyVersion)
	if withoutVersion, err := i.layOut(hashed); err == nil {
		rendering.Hashed = canonical(withoutVersion.Data)
	} else {
		// The template insists on certain versions.
		rendering.Hashed = canonical(content.Data)
	}
	rendering.KeyNamesAreSecret = true
	return rendering, nil
}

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
