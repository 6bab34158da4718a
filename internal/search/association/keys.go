package association

import (
	"context"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

const (
	// keyMetadataSince is the first version of Elasticsearch whose keys have metadata.
	keyMetadataSince = "7.13"
	// maxLacking bounds a list of rights in a message.
	maxLacking = 500
)

// keys are an owner's API keys, which all have one name.
type keys struct {
	security.Elastic

	mark owner.Mark
	// beforeMetadata says that the server is older than keyMetadataSince.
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
	all, err := k.Keys(ctx, baseName(k.mark))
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
		if err := k.compareRights(ctx, key, &e); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// compareRights has a key of the present spec updated if its rights differ, or else replaced.
func (k *keys) compareRights(ctx context.Context, key security.Key, e *entry) error {
	have, shown := key.Rights()
	if !shown || k.want == nil || e.Stamp.Inputs != k.want.inputs || have == k.want.rights.String() {
		return nil
	}
	// An update limits the key to what its creator has by now, which may be less than it had.
	lacking, err := k.Lacking(ctx, k.want.rights)
	switch {
	case err != nil:
		return err
	case key.Username == k.Username() && len(lacking) == 0:
		k.drifted = append(k.drifted, key)
	case have != k.want.asked.String():
		e.Stamp.Inputs = outdated
	}
	return nil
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

// checkCreator returns an error if a new key would lack rights, since it gets only those that its creator has too.
func (k *keys) checkCreator(ctx context.Context) error {
	lacking, err := k.Lacking(ctx, k.want.asked)
	if err != nil || len(lacking) == 0 {
		return err
	}
	return fault.Invalidf("an API key gets only the rights that its creator has too, and the user %q lacks %s; give that user those rights, or set credential.type to User",
		k.Username(), listRights(lacking))
}

func listRights(rights []string) string { return text.Shorten(strings.Join(rights, ", "), maxLacking) }

func (k *keys) issue(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	var marks security.Marks
	if !k.beforeMetadata {
		marks = security.Marks{Owner: security.Text(k.mark), Stamp: security.Text(stamp.String())}
	}
	id, encoded, err := k.CreateKey(ctx, baseName(k.mark), k.want.rights, marks)
	if err != nil {
		return "", nil, err
	}
	return id, value{operator.KeyAPIKey: []byte(encoded)}, nil
}

func (k *keys) revoke(ctx context.Context, id string) error {
	return k.InvalidateKey(ctx, id, k.beforeMetadata)
}
