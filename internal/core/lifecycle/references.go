package lifecycle

import (
	"context"
	"maps"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A resolver saves resolved references by merge patch. The runtime's own applies
// each field under one manager, so fields resolved at different times evict each other.
type resolver[T Managed] struct {
	fields func(T) []reference.Field
	kube   *passClient
	env    *Env
}

func (r *resolver[T]) ResolveReferences(ctx context.Context, obj resource.Managed) error {
	mg, ok := obj.(T)
	if !ok || r.fields == nil || noteOf(ctx).verdict.hasLapsed() {
		return nil
	}
	_, err := run(ctx, r.env, stepResolve, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, r.resolve(ctx, mg)
	})
	return err
}

func (r *resolver[T]) resolve(ctx context.Context, mg T) error {
	annotations := maps.Clone(mg.GetAnnotations())
	unresolved := r.env.References.Resolve(ctx, mg, r.fields(mg))

	err := r.kube.Update(ctx, mg)
	if err == nil {
		return unresolved
	}
	// The record of what was resolved must not be saved without the values.
	mg.SetAnnotations(annotations)
	refusal := new(kerrors.StatusError)
	if !kerrors.IsInvalid(err) || !errors.As(err, &refusal) || refusal.ErrStatus.Details == nil {
		return errors.Wrap(err, "cannot save resolved references")
	}
	var causes []string
	for _, cause := range refusal.ErrStatus.Details.Causes {
		causes = append(causes, cause.Field+": "+cause.Message)
	}
	return fault.Invalidf("a reference resolves to a value that the resource refuses: %s", strings.Join(causes, "; "))
}
