package credentials

import (
	"cmp"
	"context"
	"fmt"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

const (
	pollInterval = time.Second
	// listFrom is how many resources of a namespace are cheaper to list than to get.
	listFrom = 4
)

// Wait follows each resource until its status confirms the request, and reports each change as a
// line. What is left after the timeout has failed, though the provider goes on with it.
func (r *Request) Wait(ctx context.Context, timeout time.Duration, progress func(string)) {
	r.waited = true
	total := len(r.in(Requested))
	// The entries tell how it has ended.
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, timeout, true, func(ctx context.Context) (bool, error) {
		pending := r.in(Requested)
		v := r.readTogether(ctx, pending)
		done := total - len(pending)
		for _, e := range pending {
			before := e.outlook
			r.follow(ctx, v, e)
			if e.state != Requested {
				done++
			}
			if e.outlook != before {
				progress(fmt.Sprintf("[%d/%d] %s: %s", done, total, e.key, e.text))
			}
		}
		return done == total, nil
	})

	end := "after " + timeout.String()
	if ctx.Err() != nil {
		end = "when interrupted"
	}
	for _, e := range r.in(Requested) {
		e.set(Failed, fmt.Sprintf("not confirmed %s, and the request stands: %s", end, e.text))
	}
}

// readTogether returns an inventory that has listed the namespaces with many of the entries.
func (r *Request) readTogether(ctx context.Context, entries []*entry) *inventory.Inventory {
	v := inventory.New(r.cluster)
	counts := map[live.Key]int{}
	for _, e := range entries {
		group := live.Key{Kind: e.key.Kind, Namespace: e.key.Namespace}
		counts[group]++
		if counts[group] == listFrom {
			// After a failure, each is read alone.
			_, _ = v.List(ctx, inventory.Scope{Namespace: group.Namespace}, group.Kind)
		}
	}
	return v
}

func (r *Request) follow(ctx context.Context, v *inventory.Inventory, e *entry) {
	o, err := v.Get(ctx, e.key)
	switch holder, exists := o.(inventory.Holder); {
	case ctx.Err() != nil:
		return
	case live.IsForbidden(err):
		e.set(Unconfirmed, "requested, but not visible to you: "+err.Error())
	case err != nil:
		e.set(Requested, err.Error())
	case !exists:
		e.set(Failed, "was deleted before it confirmed the request; see appstack orphans")
	default:
		e.set(r.action.judge(holder, e.sent, e.replaces))
	}
	if e.state != Requested {
		return
	}
	annotated, _ := v.Get(ctx, e.sent.on)
	if annotated != nil && e.sent.annotation == r.action.before && cutoffIn(annotated, e.sent.annotation).Before(e.sent.cutoff) {
		e.set(Failed, fmt.Sprintf("something has undone %s on %s; if a sync has, set it in the manifest", e.sent.annotation, e.sent.on))
	}
}

// judge says how far a status confirms a request. replaces says that a new credential is expected.
func (a Action) judge(holder inventory.Holder, request sent, replaces bool) (State, string) {
	status := holder.CredentialStatus().Rotation
	seen := holder.ManagedStatus().ObservedGeneration > 0
	switch {
	case status == nil && !seen && !inventory.IsPaused(holder):
		return Requested, "waiting for a provider to see it"
	case status == nil && !replaces:
		return Skipped, "shows no credential"
	case a == Revoke && !a.isRevoked(holder, request):
		return Requested, cmp.Or(holder.GetCondition(v1alpha1.TypeRevocationPending).Message, "waiting for the revocation")
	case a == Revoke && !replaces:
		return Confirmed, "revoked"
	case !isReplaced(status, request):
		return Requested, a.awaitingSuccessor(holder)
	}

	rotated := holder.GetCondition(v1alpha1.TypeRotated)
	switch {
	case a == Revoke && rotated.Reason == v1alpha1.ReasonSameSecret:
		return Failed, "revoked, but " + rotated.Message
	case a == Revoke && typeOf(holder) == searchv1alpha1.CredentialClientCertificate:
		return Confirmed, "the Secret has a new certificate; " + certificateStays
	case rotated.Status == corev1.ConditionFalse:
		return Confirmed, a.verb + "d, but " + rotated.Message
	default:
		return Confirmed, a.verb + "d; the Secret has a new credential"
	}
}

func (a Action) isRevoked(holder inventory.Holder, request sent) bool {
	status := holder.CredentialStatus().Rotation
	if status == nil || holder.GetCondition(v1alpha1.TypeRevocationPending).Status == corev1.ConditionTrue {
		return false
	}
	if request.annotation == a.once {
		return status.HandledRevoke == request.cutoff.Format(time.RFC3339)
	}
	return !rotation.Unconfirmed(request.cutoff, status)
}

func isReplaced(status *v1alpha1.RotationStatus, request sent) bool {
	switch {
	case status == nil:
		return false
	case request.annotation == Rotate.once:
		return status.HandledRotate == request.cutoff.Format(time.RFC3339)
	case request.annotation == Revoke.once:
		// The status drops this with the revoked credential, and the next may be from before the cutoff.
		return status.Issued != nil
	default:
		return rotation.Replaced(request.cutoff, status)
	}
}

func (a Action) awaitingSuccessor(holder inventory.Holder) string {
	text := "waiting for a new credential"
	if a == Revoke {
		text = "revoked, and " + text
	}
	if synced := holder.GetCondition(xpv2.TypeSynced); synced.Status == corev1.ConditionFalse {
		text += ": " + synced.Message
	}
	return text
}
