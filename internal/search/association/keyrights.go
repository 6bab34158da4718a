package association

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// maxLacking bounds a list of rights in a message.
const maxLacking = 500

func listRights(gap security.Gap) string {
	return text.Shorten(strings.Join(gap.Rights, ", "), maxLacking)
}

// checkCreator returns an error if a new key would lack rights, since it gets only those that its creator has too.
func (i *issuer) checkCreator(ctx context.Context) error {
	k := i.keys()
	gap, err := k.Lacking(ctx, k.want.asked)
	if err != nil || i.tolerates(gap) {
		return err
	}
	return fault.Invalidf("an API key gets only the rights that its creator has too, and the user %q lacks %s; give that user those rights, or set credential.type to User",
		k.Username(), listRights(gap))
}

// tolerates reports whether a key with a gap may be published. An application that runs with
// a part of its rights goes on getting keys, as long as those have no fewer.
func (i *issuer) tolerates(gap security.Gap) bool {
	record := i.published.Record
	current, tested := i.state.gaps[record.Published]
	noWorse := !tested || sets.New(current.Rights...).HasAll(gap.Rights...)
	running := record.Inputs == i.digest
	return len(gap.Rights) == 0 || (running && !gap.Whole && noWorse)
}

// verifyKeyRights keeps a key that lacks rights from being published, or has it replaced.
func (i *issuer) verifyKeyRights(ctx context.Context, e *entry, published bool) {
	inputs := e.Stamp.Inputs
	if published {
		inputs = cmp.Or(inputs, i.published.Record.Inputs)
	}
	if inputs != i.digest {
		return
	}
	gap, err := i.gapOf(ctx, e)
	problem := "the API key lacks " + listRights(gap)
	switch {
	case err != nil && published:
		// An error would stop a revocation, so the next reconcile asks again.
		log.FromContext(ctx).V(1).Info("Cannot test the key's rights", "cause", err.Error())
	case err != nil:
		e.State = rotation.Pending
	case i.tolerates(gap):
	case !published:
		e.Problem = problem + "; its creator must have that too, and a system index needs allowRestrictedIndices"
		e.State = rotation.Failed
	case i.keys().willRepair(e.ID):
		e.Problem = problem
	default:
		e.Problem = problem
		e.Stamp.Inputs = outdated
	}
}

// gapOf tests a key once, and forgets the keys that are gone.
func (i *issuer) gapOf(ctx context.Context, e *entry) (security.Gap, error) {
	if gap, tested := i.state.gaps[e.ID]; tested {
		return gap, nil
	}
	gap, err := i.keys().As(e.value.login()).Lacking(ctx, i.keys().want.asked)
	if err != nil {
		return gap, err
	}
	gaps := map[string]security.Gap{e.ID: gap}
	for _, other := range i.entries {
		if earlier, tested := i.state.gaps[other.ID]; tested {
			gaps[other.ID] = earlier
		}
	}
	i.state.gaps = gaps
	return gap, nil
}

// keyWarnings names what a key lacks that is published all the same.
func (i *issuer) keyWarnings(id string) []string {
	gap := i.state.gaps[id]
	if len(gap.Rights) == 0 || gap.Whole {
		return nil
	}
	return []string{"the API key lacks " + listRights(gap) + "; give its creator that too and rotate the key, or remove it from the spec"}
}
