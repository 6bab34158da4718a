package association

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// tokens are an owner's service tokens, named <account>/<token>. A token has no
// metadata, so its name carries the mark and the stamp.
type tokens struct {
	security.Elastic

	prefix, account string
	accounts        []string
}

var accountName = regexp.MustCompile(`^[a-z0-9][-a-z0-9_]{0,63}/[a-z0-9][-a-z0-9_]{0,63}`)

// newTokens lists the wanted account and those of the known tokens. With everything, it also
// lists all of the accounts that Elasticsearch has.
func newTokens(elastic security.Elastic, mark owner.Mark, account string, known []string, everything bool) *tokens {
	accounts := []string{account}
	for _, name := range known[:min(len(known), operator.MaxCredentials)] {
		accounts = append(accounts, accountName.FindString(name))
	}
	if everything {
		accounts = append(accounts, operator.ServiceAccounts()...)
	}
	accounts = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(accounts))), func(a string) bool { return a == "" })
	return &tokens{Elastic: elastic, prefix: operator.TokenPrefix(mark), account: account, accounts: accounts}
}

func (t *tokens) list(ctx context.Context) ([]entry, error) {
	var entries []entry
	for _, account := range t.accounts {
		names, err := t.TokensWithPrefix(ctx, account, t.prefix)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			stamp := strings.TrimPrefix(name, t.prefix)
			entries = append(entries, lostEntry(account+"/"+name, strings.ReplaceAll(stamp, "_", ".")))
		}
	}
	return entries, nil
}

func (t *tokens) issue(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	// A token's name must not contain a dot.
	name := t.prefix + strings.ReplaceAll(stamp.String(), ".", "_")
	token, err := t.CreateToken(ctx, t.account, name)
	if err != nil {
		return "", nil, err
	}
	return t.account + "/" + name, value{operator.KeyToken: []byte(token)}, nil
}

func (t *tokens) revoke(ctx context.Context, name string) error {
	at := strings.LastIndex(name, "/")
	return t.DeleteToken(ctx, name[:at], name[at+1:])
}
