package credentials

import (
	"context"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

const (
	parallelWrites = 8
	// maxSkew is how long a request may be put off for a provider whose clock is ahead.
	maxSkew = time.Minute
)

// onConflict outlasts the provider's writes of a status.
var onConflict = wait.Backoff{Steps: 8, Duration: 20 * time.Millisecond, Factor: 2, Jitter: 0.5}

// Send writes the annotations. It returns an error only if it has written nothing; Err has the
// failures of single resources.
func (r *Request) Send(ctx context.Context, reason string) error {
	now, err := r.cluster.Now(ctx)
	if err != nil {
		return err
	}
	planned := r.in(Planned)
	if r.owner != nil {
		written, err := r.annotate(ctx, live.KeyOf(r.owner), cutoffFor(now, planned...), reason)
		if err != nil {
			return err
		}
		for _, e := range planned {
			e.markSent(written)
		}
		return nil
	}

	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, e := range planned {
		group.Go(func() error {
			written, err := r.annotate(ctx, e.key, cutoffFor(now, e), reason)
			if err != nil {
				e.set(Failed, err.Error())
				return nil
			}
			e.markSent(written)
			return nil
		})
	}
	return group.Wait()
}

// cutoffFor returns the first whole second after all that has been issued. Both the API
// server's time and a status's are rounded down, and the provider's clock may be a little ahead.
func cutoffFor(now time.Time, entries ...*entry) time.Time {
	latest := now
	for _, e := range entries {
		if at := e.issued(); at.After(latest) && at.Sub(now) <= maxSkew {
			latest = at
		}
	}
	return latest.Add(time.Second).UTC()
}

// issued returns the zero time if that is unknown.
func (e *entry) issued() time.Time {
	if e.holder == nil || issued(e.holder) == nil {
		return time.Time{}
	}
	return issued(e.holder).Time
}

func (e *entry) markSent(written sent) {
	e.sent = written
	if !e.issued().Before(written.cutoff) {
		e.set(Failed, "is not covered: its time of issue is ahead of the API server's clock; correct the clocks, or set the annotation rotate or revoke")
		return
	}
	e.set(Requested, "requested, for all issued before "+written.cutoff.Format(time.RFC3339))
}

// annotate reads the object again, and writes only if that has not changed since, so that it overwrites no later time.
func (r *Request) annotate(ctx context.Context, key live.Key, cutoff time.Time, reason string) (sent, error) {
	written := sent{on: key, cutoff: cutoff}
	err := retry.OnError(onConflict, kerrors.IsConflict, func() error {
		o, err := r.cluster.Object(ctx, key)
		if err != nil {
			return err
		}
		if o == nil {
			return errors.Errorf("%s has been deleted", key)
		}
		before, _ := o.DeepCopyObject().(client.Object)
		written.annotation, err = r.action.mark(o, cutoff, reason)
		if err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
		if err := r.cluster.Patch(ctx, o, patch, client.FieldOwner(fieldManager)); err != nil {
			return r.explainPatch(err, key)
		}
		if cutoffIn(o, written.annotation).Before(cutoff) {
			return errors.Errorf("the API server did not keep %s on %s; look for an admission webhook or policy that removes it", written.annotation, key)
		}
		return nil
	})
	return written, err
}

// explainPatch keeps the words of an admission policy, whose refusal is no missing right.
func (r *Request) explainPatch(err error, key live.Key) error {
	if kerrors.IsForbidden(err) && !strings.Contains(err.Error(), "cannot patch resource") {
		return errors.Wrapf(err, "cannot annotate %s", key)
	}
	return r.cluster.Explain(err, live.Right{Verb: "patch", Resource: key.Kind.Resource(), Namespace: key.Namespace})
}

// mark sets the annotations in o, and returns the one that makes the request. A later time that is
// there already is someone's deadline. It stays, and the annotation that acts once is used instead.
func (a Action) mark(o client.Object, cutoff time.Time, reason string) (string, error) {
	annotation := a.before
	if deadline := cutoffIn(o, a.before); deadline.After(cutoff) {
		if _, isHolder := o.(inventory.Holder); !isHolder || isInManifest(o, a.once) {
			return "", errors.Errorf("%s has the later time %s in %s, which this would cancel; remove that annotation first",
				live.KeyOf(o), deadline.Format(time.RFC3339), a.before)
		}
		annotation = a.once
	}
	value := cutoff.Format(time.RFC3339)
	meta.AddAnnotations(o, map[string]string{annotation: value})
	meta.RemoveAnnotations(o, a.reason)
	if reason != "" {
		meta.AddAnnotations(o, map[string]string{a.reason: rotation.Justification{Request: value, Text: reason}.String()})
	}
	return annotation, nil
}

// cutoffIn returns the zero time if the annotation is absent, or is no time.
func cutoffIn(o client.Object, annotation string) time.Time {
	cutoffs, _ := rotation.ParseCutoff(o.GetAnnotations(), annotation, "")
	return cutoffs.Next(time.Time{})
}
