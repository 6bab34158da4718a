package install

import (
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A Removal ends a ControlPlane's hold on an object.
type Removal struct {
	Live *object
	// Leave is the mark with which the object stays. If it is nil, the object is deleted.
	Leave *Record
}

// Withdraw returns the step of a deletion that does not wait for proxies: it leaves to
// other revisions what they hold too. Until then, pods that restart would come back to this one.
func (w *World) Withdraw() Plan {
	var p Plan
	for _, o := range w.ownInventories() {
		// Others go by a completed inventory when an object is missing, and would wait for us to restore it.
		if i, _ := inventoryOf(o); i.Completed != "" && o.GetNamespace() == w.home && len(w.inventories) > 1 {
			i.Completed = ""
			body := i.configMap(w.home)
			p.Inventory = &Write{Entry: entryOf(body, ""), Live: o, Body: body}
		}
	}
	for _, e := range w.Held() {
		live := w.Objects[e.Ref]
		r, _ := recordOf(live)
		switch left := r.without(w.Claim); {
		case live == nil, !w.credible(e.Ref):
		case len(left.Holders) > 0:
			p.Removals = append(p.Removals, Removal{Live: live, Leave: &left})
		case e.Kind == kindMutating && render.IsDefaultInjector(live) && live.GetDeletionTimestamp() == nil && w.hasSuccessor():
			// With no revision on one side, the two injectors are different objects.
			p.Removals = append(p.Removals, Removal{Live: live})
		}
	}
	return p
}

// hasSuccessor reports whether another revision, whose istiod has worked, asks to be the default.
func (w *World) hasSuccessor() bool {
	return slices.ContainsFunc(w.sorted(func(ref Ref) bool { return ref.Kind == kindValidating && ref.isPointer() }), func(validator *object) bool {
		r, _ := recordOf(validator)
		return slices.ContainsFunc(r.without(w.Claim).Holders, func(h Holder) bool { return h.revision() != w.Revision })
	})
}

// Teardown returns the next step of a deletion, or what that waits for. With neither,
// nothing is left.
func (w *World) Teardown() ([]Removal, error) {
	removals, lingering := w.removals(w.Held(), func(Ref) bool { return false })
	if len(removals) > 0 {
		return removals, nil
	}
	if len(lingering) > 0 {
		return nil, fault.Waitingf("waiting for %s to go, which has the finalizers %s", RefOf(lingering[0]), strings.Join(lingering[0].GetFinalizers(), ", "))
	}
	for _, o := range w.ownInventories() {
		removals = append(removals, Removal{Live: o})
	}
	return removals, nil
}

// removals gives gateways, then webhooks, and the rest only once no webhook is left: one
// whose Service is gone blocks new pods or config. It also returns what is slow to go.
func (w *World) removals(entries []Entry, wanted func(Ref) bool) (next []Removal, lingering []*object) {
	var gateways, webhooks, rest []Removal
	var doomed []Ref
	for _, e := range entries {
		live := w.Objects[e.Ref]
		before, marked := w.record(e.Ref)
		r, left := Removal{Live: live}, before.without(w.Claim)
		if len(left.Holders) > 0 || e.Kind == kindCRD {
			r.Leave = &left
		} else if w.credible(e.Ref) {
			doomed = append(doomed, e.Ref)
		}
		switch {
		case live == nil, r.Leave != nil && !marked:
		case r.Leave == nil && live.GetDeletionTimestamp() != nil:
			if w.vouched(e.Ref) {
				lingering = append(lingering, live)
			}
		case e.isWebhook():
			webhooks = append(webhooks, r)
		case strings.Contains(e.Component, "Gateways/"):
			gateways = append(gateways, r)
		default:
			rest = append(rest, r)
		}
	}

	// Tags that istioctl made, or that a successor has yet to turn, would lead nowhere too.
	for _, o := range w.sorted(Ref.isWebhook) {
		switch {
		case !w.Claim.Trusted, wanted(RefOf(o)), slices.Contains(doomed, RefOf(o)), !slices.ContainsFunc(services(o), func(s Ref) bool { return slices.Contains(doomed, s) }):
		case o.GetDeletionTimestamp() != nil:
			lingering = append(lingering, o)
		default:
			webhooks = append(slices.DeleteFunc(webhooks, func(r Removal) bool { return r.Live == o }), Removal{Live: o})
		}
	}
	if len(webhooks) > 0 || slices.ContainsFunc(lingering, func(o *object) bool { return RefOf(o).isWebhook() }) {
		rest = nil
	}
	return slices.Concat(gateways, webhooks, rest), lingering
}

// services returns those that a webhook configuration calls.
func services(o *object) []Ref {
	var all []Ref
	for _, hook := range tree.Maps(o.Object, "webhooks") {
		if s := tree.Get[tree.Map](hook, "clientConfig.service"); s != nil {
			all = append(all, Ref{Kind: kindService, Namespace: tree.Get[string](s, "namespace"), Name: tree.Get[string](s, "name")})
		}
	}
	return all
}
