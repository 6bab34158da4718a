package association

import (
	"context"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

const (
	// outdated, as a stamp's inputs, matches no spec.
	outdated = "outdated"
)

// A backend manages the credentials of one type and one owner mark. It knows them by their
// names, which are their IDs without the type.
type backend interface {
	// list returns a credential as Lost if its value cannot be read back.
	list(ctx context.Context) ([]entry, error)
	// issue returns what it knows even with an error, because the credential may exist.
	issue(ctx context.Context, stamp rotation.Stamp) (name string, v value, err error)
	revoke(ctx context.Context, name string) error
}

// A repairer is a backend whose credentials can be corrected in place.
type repairer interface {
	drift() drift.Report
	// repair may leave out the credentials with some IDs, which are being revoked.
	repair(ctx context.Context, except []string) error
}

// An entry is one listed credential.
type entry struct {
	rotation.Credential

	// value is nil if it is not known.
	value   value
	backend backend
	mark    owner.Mark
}

func lostEntry(name, stamp string) entry {
	return entry{Credential: rotation.Credential{ID: name, State: rotation.Lost, Stamp: rotation.ParseStamp(stamp)}}
}

// markUnused has a credential revoked at once, and without counting as a failure of the present spec.
func (e *entry) markUnused() {
	e.State = rotation.Failed
	e.Stamp.Inputs = outdated
}

// recordedNames returns the names of the record's credentials of one type.
func recordedNames(record rotation.Record, t v1alpha1.CredentialType) []string {
	var names []string
	for _, id := range record.IDs() {
		if name, ok := strings.CutPrefix(id, operator.CredentialID(t, "")); ok {
			names = append(names, name)
		}
	}
	return names
}

// isOwn reports whether new credentials get this type and mark.
func (i *issuer) isOwn(t v1alpha1.CredentialType, mark owner.Mark) bool {
	return t == i.want.Type && mark == i.claim.Mark
}

func (i *issuer) newBackend(t v1alpha1.CredentialType, mark owner.Mark, o listOptions) backend {
	elastic := security.Elastic{Client: i.server.Client}
	rights := operator.Translate(i.want, i.server.Engine)
	// Without a resolved target, the spec's rights have not been reviewed.
	wanted := i.isOwn(t, mark) && !o.final && i.offered()
	record := i.published.Record
	switch t {
	case v1alpha1.CredentialAPIKey:
		k := &keys{Elastic: elastic, mark: mark, last: i.state.lastIssue}
		k.beforeMetadata = operator.KeysLackMetadata(i.server.Engine, i.server.Version)
		if wanted {
			k.want = &wantedKeys{asked: operator.Asked(i.want, i.server.Engine), rights: rights, inputs: i.digest}
		}
		return k
	case v1alpha1.CredentialServiceToken:
		return newTokens(elastic, mark, i.want.ServiceAccount, recordedNames(record, t), o.everything)
	case v1alpha1.CredentialClientCertificate:
		return &certificates{clock: i.request.Env.Clock, cluster: i.server.Cluster, mark: mark, commonName: i.want.CommonName, recorded: recordedNames(record, t)}
	default:
		u := &users{realm: i.server.Realm(), mark: mark, record: record, keepRole: i.isOwn(t, mark) && !o.final, final: o.final, unusedNumber: &i.state.unusedNumber}
		if mark == i.claim.Mark {
			u.reserved, _ = strconv.Atoi(i.mg.Annotations[v1alpha1.AnnotationLastUser])
		}
		if wanted {
			u.want = &wantedUsers{rights: rights, roles: i.want.Roles, inputs: i.digest, published: publishedValue(i.published), inStatus: i.savedStatus.ID == record.Published}
		}
		return u
	}
}
