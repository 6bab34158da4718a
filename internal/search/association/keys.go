package association

import (
	"cmp"
	"context"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// keys are an owner's API keys, which all have one name.
type keys struct {
	security.Elastic

	mark owner.Mark
	// beforeMetadata says that the server is too old to store a key's metadata.
	beforeMetadata bool
	// last has the stamp of a new key that could not store it. Once that is published, the record has it.
	last lastIssue
	// want is nil if no key is to be issued or repaired.
	want *wantedKeys

	// drifted are the keys that list found with other rights than wanted, and that can be updated.
	drifted []security.Key
}

type wantedKeys struct {
	// asked are the spec's rights, and rights those that a key gets.
	asked, rights security.Rights
	inputs        string
}

func (k *keys) list(ctx context.Context) ([]entry, error) {
	all, err := k.Keys(ctx, operator.BaseName(k.mark))
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, key := range all {
		// The name has a digest of the mark, so it identifies a key that has lost its metadata.
		if mark := owner.Mark(key.Metadata.Owner); mark != k.mark && mark != "" {
			continue
		}
		e := lostEntry(key.ID, string(key.Metadata.Stamp))
		if key.Metadata.Stamp == "" && key.ID == k.last.name {
			e.Stamp = k.last.stamp
		}
		k.compareRights(ctx, key, &e)
		entries = append(entries, e)
	}
	return entries, nil
}

// compareRights has a key of the present spec updated if its rights differ, or else replaced.
func (k *keys) compareRights(ctx context.Context, key security.Key, e *entry) {
	have, shown := key.Rights()
	if !shown || k.want == nil || e.Stamp.Inputs != k.want.inputs || have == k.want.rights.String() {
		return
	}
	// An update limits the key to what its creator has by now, which may be less than it had.
	gap, gapErr := k.Lacking(ctx, k.want.rights)
	created, createdErr := k.CreatedKey(ctx, key.ID)
	switch {
	case fault.IsOutage(cmp.Or(gapErr, createdErr)):
		// The next reconcile asks again. An error would stop a revocation.
	case gapErr == nil && created && len(gap.Rights) == 0:
		k.drifted = append(k.drifted, key)
	case have != k.want.asked.String():
		e.Stamp.Inputs = outdated
	}
}

func (k *keys) willRepair(id string) bool {
	return slices.ContainsFunc(k.drifted, func(key security.Key) bool { return idOf(key) == id })
}

func idOf(key security.Key) string { return operator.CredentialID(v1alpha1.CredentialAPIKey, key.ID) }

func (k *keys) drift() drift.Report {
	var report drift.Report
	for _, key := range k.drifted {
		have, _ := key.Rights()
		report.Add("API key "+key.ID, k.want.rights.String(), have)
	}
	return report
}

func (k *keys) repair(ctx context.Context, except []string) error {
	for _, key := range k.drifted {
		if slices.Contains(except, idOf(key)) {
			continue
		}
		if err := k.UpdateKey(ctx, key.ID, k.want.rights); err != nil {
			return err
		}
	}
	return nil
}

func (k *keys) issue(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	var marks security.Marks
	if !k.beforeMetadata {
		marks = security.Marks{Owner: security.Text(k.mark), Stamp: security.Text(stamp.String())}
	}
	id, encoded, err := k.CreateKey(ctx, operator.BaseName(k.mark), k.want.rights, marks)
	if err != nil {
		return "", nil, err
	}
	return id, value{operator.KeyAPIKey: []byte(encoded)}, nil
}

func (k *keys) revoke(ctx context.Context, id string) error {
	return k.InvalidateKey(ctx, id, k.beforeMetadata)
}
