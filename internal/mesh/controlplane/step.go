package controlplane

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// A controller that undoes each repair gets one this often, after the first few.
const (
	repairEvery = 3 * time.Second
	repairBurst = 30
)

func (e *external) attempt() string { return lifecycle.Attempt(e.mg, e.plan.Drift.String()) }

// holdOff returns why the planned step must wait, if it must.
func (e *external) holdOff(ctx context.Context) error {
	p := e.state
	now := e.env.Clock.Now()
	if err := p.applyBackoff.LastRejection(scope.From(ctx), e.attempt(), now); err != nil {
		return err
	}
	if p.repairs == nil {
		p.repairs = rate.NewLimiter(rate.Every(repairEvery), repairBurst)
	}
	if slices.ContainsFunc(e.plan.Writes, func(w *install.Write) bool { return w.Repair }) && !p.repairs.AllowN(now, 1) {
		scope.From(ctx).RequeueAt(now.Add(time.Duration((1 - p.repairs.TokensAt(now)) * float64(repairEvery))))
		return fault.Queuedf("waiting to repair the mesh again, since something keeps changing it; stop that, or make the spec agree with it")
	}
	return nil
}

// excuse asks, by dry runs, which repairs would change nothing, and reports whether it found any.
func (e *external) excuse(ctx context.Context) (found bool) {
	for _, w := range e.plan.Writes {
		if !w.Repair || w.NewRender || w.Live == nil || !w.Record.IsOn(w.Live) {
			continue
		}
		ns, resource := e.at(w.Ref)
		// The write itself will meet any fault again, and report it.
		if stored, err := ns.DryRunApply(ctx, resource, w.Body, w.Live); err == nil && w.DifferenceDigest(stored) == w.DifferenceDigest(w.Live) {
			e.world.IgnoredDifferences[w.Ref], found = w.DifferenceDigest(stored), true
		}
	}
	return found
}

// step carries out the plan.
func (e *external) step(ctx context.Context) (err error) {
	defer func() { e.state.applyBackoff.Tried(e.attempt(), err) }()
	if err := e.prepare(ctx); err != nil {
		return err
	}
	// A component that is refused does not keep another from being repaired.
	for writes := e.plan.Writes; len(writes) > 0; {
		end := slices.IndexFunc(writes, func(w *install.Write) bool { return w.Component != writes[0].Component })
		if end < 0 {
			end = len(writes)
		}
		err, writes = cmp.Or(err, e.writeComponent(ctx, writes[:end])), writes[end:]
	}
	if err != nil {
		return err
	}
	return e.remove(ctx)
}

// prepare does what must precede the objects.
func (e *external) prepare(ctx context.Context) error {
	if e.homeless {
		ns := &unstructured.Unstructured{Object: tree.Map{"apiVersion": "v1", "kind": "Namespace"}}
		if ns.SetName(e.target.Namespace); e.target.Network != "" {
			ns.SetLabels(map[string]string{"topology.istio.io/network": e.target.Network})
		}
		if err := e.cluster.Create(ctx, core("namespaces"), ns); err != nil {
			return err
		}
	}
	for _, release := range e.plan.AdoptedReleases {
		if err := e.forget(ctx, release); err != nil {
			return err
		}
	}
	if w := e.plan.Inventory; w != nil {
		ns, resource := e.at(w.Ref)
		_, err := ns.Apply(ctx, resource, w.Body, w.Live)
		return errors.WithMessage(err, w.String())
	}
	return nil
}

// forget deletes a release's Secrets, by which helm uninstall would delete our objects.
func (e *external) forget(ctx context.Context, release install.HelmRelease) error {
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": release.Name})
	if err != nil {
		return nil //nolint:nilerr // No Secret can have such a label.
	}
	ns := e.cluster.In(release.Namespace)
	var failed error
	err = ns.Scan(ctx, core("secrets"), metav1.ListOptions{LabelSelector: selector.String(), FieldSelector: "type=helm.sh/release.v1"}, func(secret *metav1.ObjectMeta) {
		failed = cmp.Or(failed, ns.Delete(ctx, core("secrets"), secret))
	})
	return cmp.Or(err, failed)
}

// writeComponent tries a change to live objects in full before it makes it, since a
// Service that is changed while its Deployment is refused can lose its pods.
func (e *external) writeComponent(ctx context.Context, writes []*install.Write) error {
	var refused error
	if slices.ContainsFunc(writes, func(w *install.Write) bool { return w.NewRender }) {
		if refused = e.each(ctx, writes, e.rehearse); refused != nil {
			writes = slices.DeleteFunc(slices.Clone(writes), func(w *install.Write) bool { return w.NewRender || !w.Repair })
		}
	}
	return cmp.Or(refused, e.each(ctx, writes, e.write))
}

func (e *external) each(ctx context.Context, writes []*install.Write, do func(context.Context, *install.Write) error) error {
	for _, w := range writes {
		if err := do(ctx, w); err != nil {
			return errors.WithMessage(err, w.String())
		}
	}
	return nil
}

func (e *external) rehearse(ctx context.Context, w *install.Write) error {
	if w.Body == nil {
		return nil
	}
	if err := e.inherit(ctx, w); err != nil {
		return err
	}
	ns, resource := e.at(w.Ref)
	_, err := ns.DryRunApply(ctx, resource, w.Body, w.Live)
	return err
}

// inherit makes an earlier installer's fields ours, which changes no value.
func (e *external) inherit(ctx context.Context, w *install.Write) error {
	if w.Live == nil {
		return nil
	}
	fields, err := install.InheritFields(w.Live, kube.FieldManager)
	if fields == nil || err != nil {
		return err
	}
	return e.merge(ctx, w, install.MarkManager, tree.Map{"metadata": tree.Map{"managedFields": fields}})
}

func (e *external) merge(ctx context.Context, w *install.Write, manager string, patch tree.Map) error {
	ns, resource := e.at(w.Ref)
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
	if err := e.inherit(ctx, w); err != nil {
		return err
	}
	ns, resource := e.at(w.Ref)
	stored, err := ns.Apply(ctx, resource, w.Body, w.Live)
	if fault.Is(err, fault.Invalid) && w.Repair && w.Live != nil && e.merge(ctx, w, install.RepairManager, w.Body.Object) == nil {
		// An edit can make an item that ours cannot stand beside, such as a port with our
		// name and another number. A merge patch replaces the list.
		return nil
	}
	if err == nil {
		e.world.IgnoredDifferences[w.Ref] = w.DifferenceDigest(stored)
	}
	return err
}

// remove stops at the first failure, since the order matters.
func (e *external) remove(ctx context.Context) error {
	for _, r := range e.plan.Removals {
		ref := install.RefOf(r.Live)
		var err error
		if ns, resource := e.at(ref); r.KeepWith != nil {
			_, err = ns.Merge(ctx, resource, r.Live, install.MarkManager, r.KeepWith.Patch())
		} else {
			// Another revision may have come to hold it since it was read.
			err = ns.DeleteUnchanged(ctx, resource, r.Live)
		}
		if err != nil {
			return errors.WithMessage(err, ref.String())
		}
	}
	return nil
}
