package lifecycle

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// withdrawWithin is the poll while credentials are being withdrawn.
const withdrawWithin = 5 * time.Second

// enforce acts on a review that granted nothing. It returns nil if the pass may go
// on, which it may only to delete.
func (c *connector[T]) enforce(ctx context.Context, mg T) error {
	n := noteOf(ctx)
	switch v := n.verdict; {
	case v.failure() == nil:
		return nil
	case v.lapsed:
		mg.SetConditions(xpv2.Unavailable())
		if !n.memory.withdrawn && c.despiteRefusal(ctx, mg, Withdrawer[T].Withdraw) {
			n.memory.withdrawn = true
			unbind(mg)
			// A lingering link is not needed any more.
			scope.From(ctx).RecheckWithin(time.Second)
		}
	case v.orphaning && !Unbound(mg):
		return fault.Queuedf("waiting for access to return before the credentials are left behind; otherwise they are revoked")
	case !meta.WasDeleted(mg) && !Unbound(mg):
		c.despiteRefusal(ctx, mg, Withdrawer[T].EndLeak)
	}
	if meta.WasDeleted(mg) {
		return nil
	}
	return n.verdict.err
}

// despiteRefusal reports whether end succeeded. It skips the checks of other passes,
// which annotations that the referrer writes can fail.
func (c *connector[T]) despiteRefusal(ctx context.Context, mg T, end func(Withdrawer[T], context.Context, T) error) bool {
	cfg, err := c.through(ctx, mg, c.target(mg))
	if err == nil {
		var inner managed.TypedExternalClient[T]
		inner, err = c.connect(ctx, mg, cfg)
		if w, ok := inner.(Withdrawer[T]); ok && err == nil {
			err = end(w, ctx, mg)
		}
	}
	if fault.Is(err, fault.Waiting) {
		scope.From(ctx).RecheckWithin(withdrawWithin)
	} else if err != nil {
		// Not in a condition, since it may describe the other namespace.
		log.FromContext(ctx).Info("Cannot end the credentials of a resource without access", "cause", err.Error())
	}
	return err == nil
}
