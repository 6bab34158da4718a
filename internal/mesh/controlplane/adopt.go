package controlplane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// keepHelmGateways gives the target what its gateways keep from Helm's chart.
func (e *external) keepHelmGateways(ctx context.Context) error {
	for _, account := range e.live.HelmAccounts(e.target) {
		if err := e.read(ctx, account); err != nil {
			return err
		}
	}
	kept := e.live.KeepHelmGateways(e.target)
	if kept == e.target {
		return nil
	}
	e.target = kept
	return e.readUnmarked(ctx)
}

// warnOfLeftovers adds to a dry run's warnings the objects that an adoption would leave behind.
func (e *external) warnOfLeftovers(ctx context.Context) error {
	if !e.claim.ReadOnly || e.claim.Adopt == "" || e.live.Exists() {
		return nil
	}
	candidates := map[install.Ref]*metav1.ObjectMeta{}
	for _, kind := range install.Kinds() {
		mapping, served := e.kinds[kind.GroupKind()]
		if !served {
			continue
		}
		err := e.cluster.Scan(ctx, mapping.Resource, metav1.ListOptions{LabelSelector: install.LeftoverSelector}, func(o *metav1.ObjectMeta) {
			candidates[install.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Namespace, Name: o.Name}] = o
		})
		if ignoreNotServed(err) != nil {
			return err
		}
	}
	status := &e.mg.Status.AtProvider
	status.Warnings = append(status.Warnings, e.live.Leftovers(e.target, candidates)...)
	return nil
}
