package controlplane

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// If another controller keeps undoing a repair, it is repeated at this rate.
const (
	repairInterval = 3 * time.Second
	repairBurst    = 30
)

func core(resource string) kube.Resource { return corev1.SchemeGroupVersion.WithResource(resource) }

func (e *external) attempt() string { return lifecycle.Attempt(e.Resource, e.plan.Drift.String()) }

// checkBackoff returns why the plan must wait, after a rejection or too many repairs, or nil.
func (e *external) checkBackoff(ctx context.Context) error {
	now := e.env.Clock.Now()
	if err := e.state.applyBackoff.LastRejection(scope.From(ctx), e.attempt(), now); err != nil {
		return err
	}
	if !slices.ContainsFunc(e.plan.Writes, func(w *install.Write) bool { return w.Repair }) {
		return nil
	}
	if e.state.repairLimiter == nil {
		e.state.repairLimiter = rate.NewLimiter(rate.Every(repairInterval), repairBurst)
	}
	if allowed := e.state.repairLimiter.AllowN(now, 1); allowed {
		return nil
	}
	missingTokens := 1 - e.state.repairLimiter.TokensAt(now)
	scope.From(ctx).RequeueAt(now.Add(time.Duration(missingTokens * float64(repairInterval))))
	return fault.Queuedf("waiting to repair the mesh again, since something keeps changing it; stop that, or make the spec agree with it")
}

// ignoreDifferences uses dry runs to find the repairs that would change nothing, as when a
// webhook mutates the object. It ignores their differences, and reports whether there were any.
func (e *external) ignoreDifferences(ctx context.Context) (found bool) {
	for _, w := range e.plan.Writes {
		if !w.OnlyUndoesEdit() {
			continue
		}
		ns, resource := e.Locate(w.Ref)
		// An error is ignored here, because the write itself will meet it and report it.
		stored, err := ns.DryRunApply(ctx, resource, w.Body, w.Live)
		if err == nil && w.DifferenceDigest(stored) == w.DifferenceDigest(w.Live) {
			e.Live.IgnoredDifferences[w.Ref] = w.DifferenceDigest(stored)
			found = true
		}
	}
	return found
}

// apply carries out the plan.
func (e *external) apply(ctx context.Context) error {
	if err := e.prepare(ctx); err != nil {
		return err
	}
	// Every component is tried, so that a rejected one does not block the repair of another.
	var firstErr error
	for writes := e.plan.Writes; len(writes) > 0; {
		end := slices.IndexFunc(writes, func(w *install.Write) bool { return w.Component != writes[0].Component })
		if end < 0 {
			end = len(writes)
		}
		err := e.writeComponent(ctx, writes[:end])
		firstErr = cmp.Or(firstErr, err)
		writes = writes[end:]
	}
	if firstErr != nil {
		return firstErr
	}
	return e.remove(ctx)
}

// prepare creates Istio's namespace, deletes adopted Helm releases and writes the inventory.
func (e *external) prepare(ctx context.Context) error {
	if e.NamespaceMissing {
		ns := &unstructured.Unstructured{Object: tree.Map{"apiVersion": "v1", "kind": "Namespace"}}
		ns.SetName(e.Target.Namespace)
		if e.Target.Network != "" {
			ns.SetLabels(map[string]string{"topology.istio.io/network": e.Target.Network})
		}
		if err := e.Cluster.Create(ctx, core("namespaces"), ns); err != nil {
			return err
		}
	}
	for _, release := range e.plan.AdoptedReleases {
		if err := e.deleteHelmRelease(ctx, release); err != nil {
			return err
		}
	}
	if w := e.plan.Inventory; w != nil {
		ns, resource := e.Locate(w.Ref)
		_, err := ns.Apply(ctx, resource, w.Body, w.Live)
		return errors.WithMessage(err, w.String())
	}
	return nil
}

// deleteHelmRelease deletes a release's Secrets, so that helm uninstall cannot delete our objects.
func (e *external) deleteHelmRelease(ctx context.Context, release install.HelmRelease) error {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": release.Name})
	if err != nil {
		return nil //nolint:nilerr // No Secret can have such a label.
	}
	ns := e.Cluster.In(release.Namespace)
	var deleteErr error
	err = ns.Scan(ctx, core("secrets"), metav1.ListOptions{LabelSelector: selector.String(), FieldSelector: "type=helm.sh/release.v1"}, func(secret *metav1.ObjectMeta) {
		err := ns.Delete(ctx, core("secrets"), secret)
		deleteErr = cmp.Or(deleteErr, err)
	})
	return cmp.Or(err, deleteErr)
}

// writeComponent dry-runs all writes before it changes live objects, because a Service can lose
// its pods if it changes and its Deployment is rejected. After a rejection it makes only repairs.
func (e *external) writeComponent(ctx context.Context, writes []*install.Write) error {
	var dryRunErr error
	if slices.ContainsFunc(writes, func(w *install.Write) bool { return w.NewRender }) {
		dryRunErr = forEach(ctx, writes, e.dryRun)
	}
	if dryRunErr != nil {
		writes = slices.DeleteFunc(slices.Clone(writes), func(w *install.Write) bool { return w.NewRender || !w.Repair })
	}
	err := forEach(ctx, writes, e.write)
	return cmp.Or(dryRunErr, err)
}

func forEach(ctx context.Context, writes []*install.Write, do func(context.Context, *install.Write) error) error {
	for _, w := range writes {
		if err := do(ctx, w); err != nil {
			return errors.WithMessage(err, w.String())
		}
	}
	return nil
}

func (e *external) dryRun(ctx context.Context, w *install.Write) error {
	if w.Body == nil {
		return nil
	}
	if err := e.inheritFields(ctx, w); err != nil {
		return err
	}
	ns, resource := e.Locate(w.Ref)
	_, err := ns.DryRunApply(ctx, resource, w.Body, w.Live)
	return err
}

// inheritFields makes us the manager of an earlier installer's fields. It changes no value.
func (e *external) inheritFields(ctx context.Context, w *install.Write) error {
	if w.Live == nil {
		return nil
	}
	fields, err := install.InheritFields(w.Live, owner.FieldManager)
	if fields == nil || err != nil {
		return err
	}
	return e.merge(ctx, w, install.MarkManager, tree.Map{"metadata": tree.Map{"managedFields": fields}})
}

func (e *external) merge(ctx context.Context, w *install.Write, manager string, patch tree.Map) error {
	ns, resource := e.Locate(w.Ref)
	stored, err := ns.Merge(ctx, resource, w.Live, manager, patch)
	if err == nil {
		w.Live = stored
	}
	return err
}

func (e *external) write(ctx context.Context, w *install.Write) error {
	if w.Body == nil {
		return e.merge(ctx, w, install.MarkManager, w.Record.Patch())
	}
	if err := e.inheritFields(ctx, w); err != nil {
		return err
	}
	ns, resource := e.Locate(w.Ref)
	stored, err := ns.Apply(ctx, resource, w.Body, w.Live)
	if fault.Is(err, fault.Invalid) && w.Repair && w.Live != nil {
		// Someone may have added a list item that conflicts with ours, such as a port with our
		// name and another number. A merge patch replaces the whole list.
		if mergeErr := e.merge(ctx, w, install.RepairManager, w.Body.Object); mergeErr == nil {
			return nil
		}
	}
	if err == nil {
		e.Live.IgnoredDifferences[w.Ref] = w.DifferenceDigest(stored)
	}
	return err
}

// remove carries out the removals. It stops at the first failure, because their order matters.
func (e *external) remove(ctx context.Context) error {
	for _, r := range e.plan.Removals {
		ref := install.RefOf(r.Live)
		var err error
		ns, resource := e.Locate(ref)
		if r.KeepWith != nil {
			_, err = ns.Merge(ctx, resource, r.Live, install.MarkManager, tree.Merge(r.Edit, r.KeepWith.Patch()))
		} else {
			// Another revision may have become a holder since the object was read.
			err = ns.DeleteUnchanged(ctx, resource, r.Live)
		}
		if err != nil {
			return errors.WithMessage(err, ref.String())
		}
	}
	return nil
}
