package install

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/istio"
	"github.com/providerappstack/provider-appstack/internal/istio/tree"
)

// A Removal ends a ControlPlane's hold on an object.
type Removal struct {
	Live *object
	// Leave is the mark with which the object stays. If it is nil, the object is deleted.
	Leave *Record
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
		} else {
			doomed = append(doomed, e.Ref)
		}
		switch {
		case live == nil, r.Leave != nil && !marked:
		case r.Leave == nil && live.GetDeletionTimestamp() != nil:
			lingering = append(lingering, live)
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

// Dependents returns a test for the pods that would lose their control plane, or their
// ztunnel, with this ControlPlane. It returns nil if none could.
func (w *World) Dependents() func(pod *metav1.ObjectMeta) bool {
	var revision string
	var ambient bool
	own := map[string][]labels.Selector{}
	for _, e := range w.Held() {
		live := w.Objects[e.Ref]
		if live == nil || !e.isWorkload() {
			continue
		}
		own[e.Namespace] = append(own[e.Namespace], Selector(live).AsSelector())
		r, _ := w.record(e.Ref)
		ambient = ambient || e.Component == componentZtunnel && len(r.without(w.Claim).Holders) == 0
		if runsIstiod(e) {
			revision = live.GetLabels()[istio.LabelRevision]
		}
	}
	if revision == "" && !ambient {
		return nil
	}
	return func(pod *metav1.ObjectMeta) bool {
		attached := revision != "" && pod.Annotations[istio.LabelRevision] == revision || ambient && pod.Annotations["ambient.istio.io/redirection"] == "enabled"
		return attached && pod.DeletionTimestamp == nil &&
			!slices.ContainsFunc(own[pod.Namespace], func(s labels.Selector) bool { return s.Matches(labels.Set(pod.Labels)) })
	}
}
