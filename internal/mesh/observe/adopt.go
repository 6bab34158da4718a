package observe

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// keepHelmGateways gives the target what its gateways keep from Helm's chart.
func (ob *Observer) keepHelmGateways(ctx context.Context) error {
	for _, account := range ob.Live.HelmAccounts(ob.Target) {
		if err := ob.read(ctx, account); err != nil {
			return err
		}
	}
	kept := ob.Live.KeepHelmGateways(ob.Target)
	if kept == ob.Target {
		return nil
	}
	ob.Target = kept
	return ob.readUnmarked(ctx)
}

// warnOfLeftovers adds to a dry run's warnings the objects that an adoption would leave behind.
func (ob *Observer) warnOfLeftovers(ctx context.Context) error {
	if !ob.Claim.ReadOnly || ob.Claim.Adopt == "" || ob.Live.Exists() {
		return nil
	}
	candidates := map[install.Ref]*metav1.ObjectMeta{}
	for _, kind := range install.Kinds() {
		mapping, served := ob.kinds[kind.GroupKind()]
		if !served {
			continue
		}
		err := ob.Cluster.Scan(ctx, mapping.Resource, metav1.ListOptions{LabelSelector: install.LeftoverSelector}, func(o *metav1.ObjectMeta) {
			candidates[install.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: o.Namespace, Name: o.Name}] = o
		})
		if ignoreNotServed(err) != nil {
			return err
		}
	}
	status := &ob.Resource.Status.AtProvider
	status.Warnings = append(status.Warnings, ob.Live.Leftovers(ob.Target, candidates)...)
	return nil
}
