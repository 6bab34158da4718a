package lifecycle

import (
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

// The reasons of Reconciling, and then of Stalled, while something that the user has named is missing.
const (
	reasonMissing      xpv2.ConditionReason = "Missing"
	reasonWaitTimedOut xpv2.ConditionReason = "WaitTimedOut"
)

// A namedWait is a wait for something that the user has named. The zero value is none.
type namedWait struct {
	missing  *fault.MissingError
	timedOut bool
	// err is what Synced is to say: the wait, or once that has timed out, a failure.
	err error
}

// A suggestion is remembered for a wait, because finding it takes a list.
type suggestion struct{ wait, text string }

// timeWait turns a wait for something that is missing into a failure, after Env.StalledAfter.
// The conditions keep its start, so that a restart does not extend it. An edit does.
func (r *Reconciler[T, S]) timeWait(ctx context.Context, rec *reconciliation) namedWait {
	wait := rec.err
	if rec.awaitsFirstGrant() {
		wait = fault.MissingTarget(fault.Waitingf("waiting for access: %w", wait))
	}
	missing := fault.AsMissing(wait)
	if missing == nil || meta.WasDeleted(rec.mg) {
		return namedWait{}
	}

	since := rec.now()
	if c := rec.before.GetCondition(v1alpha1.TypeReconciling); c.Reason == reasonMissing && c.ObservedGeneration == rec.mg.GetGeneration() {
		since = c.LastTransitionTime.Time
	}
	stalled := rec.before.GetCondition(v1alpha1.TypeStalled)
	timedOutBefore := stalled.Reason == reasonWaitTimedOut && stalled.ObservedGeneration == rec.mg.GetGeneration()
	// A condition's time is rounded down to a second.
	if deadline := since.Add(r.env.StalledAfter + time.Second); !timedOutBefore && rec.now().Before(deadline) {
		scope.From(ctx).RequeueAt(deadline)
		return namedWait{missing: missing, err: wait}
	}

	if rec.state.suggestion.wait != wait.Error() {
		rec.state.suggestion = suggestion{wait: wait.Error(), text: r.suggest(ctx, rec, missing)}
	}
	advice := "create it, or correct the spec"
	if text := rec.state.suggestion.text; text != "" {
		advice = fmt.Sprintf("did you mean %s?", text)
	}
	return namedWait{missing: missing, timedOut: true, err: fault.Invalidf("%w, and this has lasted over %s; %s", wait, r.env.StalledAfter, advice)}
}

// awaitsFirstGrant reports whether a consumer is denied access that it has never had. A sync may
// be about to bring its RoleBinding. To one that has lost its access, the denial is a failure at once.
func (rec *reconciliation) awaitsFirstGrant() bool {
	denied := rec.access.Denied && rec.err == rec.access.Err //nolint:errorlint // It must be that very error.
	wasInvalid := rec.before.GetCondition(xpv2.TypeSynced).Reason == xpv2.ConditionReason(fault.Invalid)
	failedAtOnce := wasInvalid && rec.before.GetCondition(v1alpha1.TypeStalled).Reason != reasonWaitTimedOut
	return denied && Unbound(rec.before) && !failedAtOnce
}

func (r *Reconciler[T, S]) suggest(ctx context.Context, rec *reconciliation, missing *fault.MissingError) string {
	switch {
	case missing.Target:
		return r.suggestTarget(ctx, rec)
	case missing.Suggest != nil:
		return missing.Suggest(ctx)
	default:
		return ""
	}
}

// suggestTarget returns a near name of the target's kind and namespace, if the consumer may use that.
func (r *Reconciler[T, S]) suggestTarget(ctx context.Context, rec *reconciliation) string {
	target := r.target(r.typed(rec))
	if target == nil || target.Object == nil {
		return ""
	}
	mayUse := func(name string) bool {
		links := []access.Link{}
		for _, link := range target.Links {
			link.Key.Name = name
			links = append(links, link)
		}
		review := r.env.Access.Review(ctx, rec.mg.GetNamespace(), &access.Target{ServiceAccount: target.ServiceAccount, Links: links})
		return review.Denial == nil && review.Err == nil
	}
	name := target.Object.GetName()
	if rec.access.Denied && mayUse(name) {
		// The name is right, and another verb is missing.
		return ""
	}
	if similar := near.Name(name, r.namesBeside(ctx, target.Object)); similar != "" && mayUse(similar) {
		return fmt.Sprintf("%q", similar)
	}
	return ""
}

// namesBeside returns the names of the resources with o's kind and namespace, or none if they cannot be listed.
func (r *Reconciler[T, S]) namesBeside(ctx context.Context, o client.Object) []string {
	gvk := o.GetObjectKind().GroupVersionKind()
	empty, _ := r.client.Scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	list, ok := empty.(client.ObjectList)
	if !ok || r.client.List(ctx, list, client.InNamespace(o.GetNamespace()), client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	var names []string
	_ = apimeta.EachListItem(list, func(item runtime.Object) error {
		if named, ok := item.(client.Object); ok {
			names = append(names, named.GetName())
		}
		return nil
	})
	return names
}
