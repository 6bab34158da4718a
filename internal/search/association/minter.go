package association

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

const (
	maxStem = 80
	// outdated, as a stamp's inputs, matches no spec.
	outdated = "outdated"
)

// A minter makes and ends the credentials of one type and one owner. Its IDs have no type.
type minter interface {
	// list calls a credential Lost if it cannot be read back.
	list(ctx context.Context) ([]entry, error)
	// admit returns what can be foreseen to keep mint from working.
	admit() error
	// mint returns as much as it knows even with an error, since the credential may exist.
	mint(ctx context.Context, stamp rotation.Stamp) (name string, v value, err error)
	revoke(ctx context.Context, name string) error
}

type slot struct {
	kind v1alpha1.CredentialType
	mark owner.Mark
}

// An entry is one credential.
type entry struct {
	rotation.Credential

	// value is nil if it is not in hand, and unreadable may say why.
	value      value
	unreadable error
	minter     minter
	mark       owner.Mark
}

func lost(name, stamp string) entry {
	return entry{Credential: rotation.Credential{ID: name, State: rotation.Lost, Stamp: rotation.ParseStamp(stamp)}}
}

// A value is a credential's own keys of the Secret.
type value map[string][]byte

func password(user, password string) value {
	return value{operator.KeyUsername: []byte(user), operator.KeyPassword: []byte(password)}
}

func (v value) login() api.Login {
	return api.Login{Username: string(v[operator.KeyUsername]), Password: string(v[operator.KeyPassword]), APIKey: string(v[operator.KeyAPIKey]), Token: string(v[operator.KeyToken])}
}

func keysOf(t v1alpha1.CredentialType) []string {
	return map[v1alpha1.CredentialType][]string{
		v1alpha1.CredentialUser:         {operator.KeyUsername, operator.KeyPassword},
		v1alpha1.CredentialAPIKey:       {operator.KeyAPIKey},
		v1alpha1.CredentialServiceToken: {operator.KeyToken},
	}[t]
}

func mintedTypes() []v1alpha1.CredentialType {
	return []v1alpha1.CredentialType{v1alpha1.CredentialUser, v1alpha1.CredentialAPIKey, v1alpha1.CredentialServiceToken, v1alpha1.CredentialClientCertificate}
}

func minted(t v1alpha1.CredentialType) bool { return slices.Contains(mintedTypes(), t) }

// idOf returns <type>/<name>, which is a stored format.
func idOf(t v1alpha1.CredentialType, name string) string { return string(t) + "/" + name }

func typeOf(id string) v1alpha1.CredentialType {
	t, _, _ := strings.Cut(id, "/")
	return v1alpha1.CredentialType(t)
}

// namesOf returns the names in those IDs that are of a type.
func namesOf(t v1alpha1.CredentialType, ids []string) []string {
	var names []string
	for _, id := range ids {
		if name, ok := strings.CutPrefix(id, idOf(t, "")); ok {
			names = append(names, name)
		}
	}
	return names
}

var notInStem = regexp.MustCompile(`[^a-z0-9.]+`)

// stem names an owner's role, users and keys, so that they can be found from its mark
// alone. It is a stored format.
func stem(mark owner.Mark) string {
	_, resource, _ := strings.Cut(string(mark), "/")
	return owner.Suffixed(notInStem.ReplaceAllString(strings.ReplaceAll(resource, "/", "."), "-"), mark.Digest(), maxStem)
}

// minter returns a slot's minter. With sweep it is to look beyond what is expected.
func (i *issuer) minter(s slot, sweep, final bool) minter {
	elastic, wanted := api.Elastic{Client: i.server.client}, s == slot{i.want.Type, i.claim.Mark}
	switch s.kind {
	case v1alpha1.CredentialAPIKey:
		return &keys{Elastic: elastic, mark: s.mark, rights: operator.Translate(i.want, i.server.offer.Engine)}
	case v1alpha1.CredentialServiceToken:
		return newTokens(elastic, s.mark, i.want.ServiceAccount, namesOf(s.kind, i.held.Record.IDs()), sweep)
	case v1alpha1.CredentialClientCertificate:
		return &certificates{clock: i.env.Clock, cluster: i.server.cluster, mark: s.mark, commonName: i.want.CommonName}
	default:
		u := &users{realm: i.server.realm(), mark: s.mark, held: i.held, keepRole: wanted && !final, final: final, unused: &i.state.unused}
		// Without a target, the spec's rights have not been reviewed.
		if u.keepRole && i.target != nil && i.refusal == nil {
			u.want = &userWant{rights: operator.Translate(i.want, i.server.offer.Engine), roles: i.want.Roles, inputs: i.digest, value: i.heldValue(), shown: i.stored.ID == i.held.Record.Published}
		}
		return u
	}
}
