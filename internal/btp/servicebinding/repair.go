package servicebinding

import (
	"context"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/btp/payload"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// Drift compares the labels of the published binding, and of any other that lacks the resource's mark.
func (i *issuer) Drift(published rotation.Record) drift.Report {
	var report drift.Report
	var marks []owner.Mark
	i.repairs = map[string][]sm.LabelChange{}
	for _, o := range i.sorted() {
		mark := o.Mark(i.claim)
		marks = append(marks, mark)
		idle := o.Ready && !o.Busy()
		relevant := o.ID == published.Published || mark != i.claim.Mark
		if !idle || !relevant {
			continue
		}
		plan := payload.PlanLabels(i.desiredLabels(o, published), o.Labels)
		report = append(report, plan.Drift...)
		if policy.Allows(i.mg, policy.Update) && len(plan.Changes) > 0 {
			report = append(report, plan.Upkeep...)
			i.repairs[o.ID] = plan.Changes
		}
	}
	i.claim.CompleteTakeOver(i.mg, marks...)
	return slices.Compact(report)
}

// desiredLabels keeps a binding's stamp, and gives the published binding one if it has none.
func (i *issuer) desiredLabels(o *sm.Object, published rotation.Record) sm.Labels {
	labels := payload.Labels(i.mg.Spec.ForProvider.Labels, i.claim.Mark)
	bound, err := i.instance()
	switch {
	case o.Labels[payload.LabelStamp] != nil:
		labels[payload.LabelStamp] = o.Labels[payload.LabelStamp]
	case o.ID == published.Published && err == nil && published.Key != "":
		stamp := published.Stamp()
		stamp.Revision = bound.revision()
		labels[payload.LabelStamp] = []string{stamp.String()}
	}
	return labels
}

func (i *issuer) Repair(ctx context.Context, except []string) error {
	for _, o := range i.sorted() {
		changes := i.repairs[o.ID]
		if changes == nil || slices.Contains(except, o.ID) {
			continue
		}
		if err := i.bindings.Patch(ctx, o, sm.Patch{Labels: changes}); err != nil {
			return err
		}
	}
	return nil
}
