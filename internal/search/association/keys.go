package association

import (
	"context"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// keys are an owner's API keys, which all have one name.
type keys struct {
	security.Elastic

	mark   owner.Mark
	rights security.Rights
}

func (k *keys) list(ctx context.Context) ([]entry, error) {
	all, err := k.Keys(ctx, baseName(k.mark))
	var entries []entry
	for _, key := range all {
		// The name has a digest of the mark, so it identifies a key that has lost its metadata.
		if mark := owner.Mark(key.Metadata.Owner); mark == k.mark || mark == "" {
			entries = append(entries, lostEntry(key.ID, string(key.Metadata.Stamp)))
		}
	}
	return entries, err
}

func (k *keys) issue(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	id, encoded, err := k.CreateKey(ctx, baseName(k.mark), k.rights, security.Marks{Owner: security.Text(k.mark), Stamp: security.Text(stamp.String())})
	if err != nil {
		return "", nil, err
	}
	return id, value{operator.KeyAPIKey: []byte(encoded)}, nil
}

func (k *keys) revoke(ctx context.Context, id string) error { return k.InvalidateKey(ctx, id) }
