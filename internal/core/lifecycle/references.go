package lifecycle

import (
	"context"
	"maps"
	"strings"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// resolveReferences fills the fields that refer to other resources, and saves them with a
// merge patch. Crossplane's own resolver applies each field under one field manager, so
// fields that are resolved at different times evict each other.
func (r *Reconciler[T, S]) resolveReferences(ctx context.Context, rec *reconciliation) error {
	if r.kind.References == nil {
		return nil
	}
	return rec.run(ctx, stepResolve, func(ctx context.Context) error {
		mg := r.typed(rec)
		annotations := maps.Clone(mg.GetAnnotations())
		resolveErr := r.env.References.Resolve(ctx, mg, r.kind.References(mg))
		if err := rec.saveSpec(ctx); err != nil {
			// The annotation that lists what was resolved must not be saved without the values.
			mg.SetAnnotations(annotations)
			return explainRejectedReferences(err)
		}
		return resolveErr
	})
}

func explainRejectedReferences(err error) error {
	var rejection *kerrors.StatusError
	if !kerrors.IsInvalid(err) || !errors.As(err, &rejection) || rejection.ErrStatus.Details == nil {
		return errors.Wrap(err, "cannot save resolved references")
	}
	var causes []string
	for _, cause := range rejection.ErrStatus.Details.Causes {
		causes = append(causes, cause.Field+": "+cause.Message)
	}
	return fault.Invalidf("a reference resolves to a value that the resource refuses: %s", strings.Join(causes, "; "))
}
