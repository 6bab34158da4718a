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
	// KeepWith is the mark with which the object stays. If it is nil, the object is deleted.
	KeepWith *Record
	// Edit is a merge patch that is made along with KeepWith.
	Edit tree.Map
}

// ReleaseShared returns the first step of a deletion, which does not wait for proxies. It leaves
// shared objects to the other revisions, so that pods that restart no longer attach to this one.
func (s *LiveState) ReleaseShared() Plan {
	var p Plan
	for _, o := range s.ownInventories() {
		// Other revisions would wait for us to restore a missing object that a completed inventory lists.
		if i, _ := InventoryOf(o); i.Completed != "" && o.GetNamespace() == s.istioNamespace && len(s.inventories) > 1 {
			i.Completed = ""
			body := i.configMap(s.istioNamespace)
			p.Inventory = &Write{Entry: entryOf(body, ""), Live: o, Body: body}
		}
	}
	for _, e := range s.Held() {
		live := s.Objects[e.Ref]
		r, _ := recordOf(live)
		switch left := r.without(s.Claim); {
		case live == nil, !s.plausible(e.Ref):
		case len(left.Holders) > 0:
			p.Removals = append(p.Removals, Removal{Live: live, KeepWith: &left})
		case live.GetDeletionTimestamp() == nil && s.hasSuccessor():
			p.Removals = append(p.Removals, s.releaseToSuccessor(live, r)...)
		}
	}
	return p
}

// hasSuccessor reports whether another revision, whose istiod has worked, asks to be the default.
func (s *LiveState) hasSuccessor() bool {
	return slices.ContainsFunc(s.sorted(func(ref Ref) bool { return ref.Kind == kindValidating && ref.isAlias() }), func(validator *object) bool {
		r, _ := recordOf(validator)
		return slices.ContainsFunc(r.without(s.Claim).Holders, func(h Holder) bool { return h.revision() != s.Revision })
	})
}

// Teardown returns the next step of a deletion, or an error that says what it waits for. If it
// returns neither, nothing is left.
func (s *LiveState) Teardown() ([]Removal, error) {
	removals, terminating := s.removals(s.Held(), func(Ref) bool { return false })
	if len(removals) > 0 {
		return removals, nil
	}
	if len(terminating) > 0 {
		return nil, fault.Waitingf("waiting for %s to go, which has the finalizers %s", RefOf(terminating[0]), strings.Join(terminating[0].GetFinalizers(), ", "))
	}
	for _, o := range s.ownInventories() {
		removals = append(removals, Removal{Live: o})
	}
	return removals, nil
}

// removals returns gateways, then webhooks, and the rest only once no webhook is left, because a
// webhook without its Service blocks new pods or config. It also returns the terminating objects.
func (s *LiveState) removals(entries []Entry, wanted func(Ref) bool) (next []Removal, terminating []*object) {
	var gateways, webhooks, rest []Removal
	var toDelete []Ref
	for _, e := range entries {
		live := s.Objects[e.Ref]
		before, marked := s.record(e.Ref)
		r := Removal{Live: live}
		left := before.without(s.Claim)
		if len(left.Holders) > 0 || e.Kind == kindCRD {
			r.KeepWith = &left
		} else if s.plausible(e.Ref) {
			toDelete = append(toDelete, e.Ref)
		}
		switch {
		case live == nil, r.KeepWith != nil && !marked:
		case r.KeepWith == nil && live.GetDeletionTimestamp() != nil:
			if s.verified(e.Ref) {
				terminating = append(terminating, live)
			}
		case e.isWebhook():
			webhooks = append(webhooks, r)
		case strings.Contains(e.Component, "Gateways/"):
			gateways = append(gateways, r)
		default:
			rest = append(rest, r)
		}
	}

	// Also remove what others made to reach an istiod that is being deleted, such as istioctl's tags.
	for _, o := range s.sorted(func(ref Ref) bool { return ref.isWebhook() || s.isUnownedTagService(ref) }) {
		losesService := slices.ContainsFunc(reaches(o), func(service Ref) bool { return slices.Contains(toDelete, service) })
		switch {
		case !losesService, !s.Claim.Trusted, wanted(RefOf(o)), slices.Contains(toDelete, RefOf(o)):
		case o.GetDeletionTimestamp() != nil:
			terminating = append(terminating, o)
		default:
			webhooks = append(slices.DeleteFunc(webhooks, func(r Removal) bool { return r.Live == o }), Removal{Live: o})
		}
	}
	if len(webhooks) > 0 || slices.ContainsFunc(terminating, func(o *object) bool { return RefOf(o).isWebhook() }) {
		rest = nil
	}
	return slices.Concat(gateways, webhooks, rest), terminating
}

func (s *LiveState) isUnownedTagService(ref Ref) bool {
	if ref.Kind != kindService || !ref.isAlias() {
		return false
	}
	r, _ := s.record(ref)
	return len(r.Holders) == 0
}

// reaches returns the Services that a webhook configuration calls, or that of the istiod whose
// pods a tag's Service selects.
func reaches(o *object) []Ref {
	if o.GetKind() != kindService {
		return services(o)
	}
	istiod := Ref{Kind: kindService, Namespace: o.GetNamespace(), Name: "istiod"}
	if revision := o.GetLabels()[render.LabelRevision]; revision != defaultRevision {
		istiod.Name += "-" + revision
	}
	return []Ref{istiod}
}

// services returns the Services that a webhook configuration calls.
func services(o *object) []Ref {
	var all []Ref
	for _, hook := range tree.Maps(o.Object, "webhooks") {
		if s := tree.Get[tree.Map](hook, "clientConfig.service"); s != nil {
			all = append(all, Ref{Kind: kindService, Namespace: tree.Get[string](s, "namespace"), Name: tree.Get[string](s, "name")})
		}
	}
	return all
}
