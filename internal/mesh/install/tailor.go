package install

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	expressions = "namespaceSelector.matchExpressions"
	podLabels   = "spec.template.metadata.labels"

	// The charts put their release's name in this label, and istioctl has one name for all.
	labelInstance, renderedInstance = "app.kubernetes.io/instance", "istio"
)

// tailor returns what to apply over the live object: the render, with what is rightly
// others' and an apply would undo. sent are the Items of the last apply.
func (p *planner) tailor(d Desired, sent []string) *object {
	live := p.Objects[d.Ref]
	if d.Kind == kindCRD {
		// It is large, and needs no change.
		return d.Object
	}
	body := d.Object.DeepCopy()
	switch {
	case d.Kind == kindService:
		p.followSelector(d, body, "spec.selector")
		for _, port := range tree.Maps(body.Object, "spec.ports") {
			// The API server would do the same, and the 0 would differ for ever.
			if target := port["targetPort"]; target != nil && blank(target) {
				port["targetPort"] = port["port"]
			}
		}
	case d.Kind == kindPDB:
		p.followSelector(d, body, "spec.selector.matchLabels")
	case live == nil:
	case d.isWorkload():
		p.tailorWorkload(d.Ref, body, live)
	case d.isWebhook():
		tailorWebhooks(body, live, sent, d.Kind == kindValidating && !p.target.pinsFailurePolicy)
	case d.Kind == kindServiceAccount && (body.Object["imagePullSecrets"] != nil || len(sent) > 0):
		// OpenShift appends its own.
		body.Object["imagePullSecrets"] = withOthers(body.Object, live.Object, "imagePullSecrets", "name", func(name string) bool { return slices.Contains(sent, name) })
	}
	return body
}

func (p *planner) tailorWorkload(ref Ref, body, live *object) {
	spec, current := tree.Get[tree.Map](body.Object, "spec"), tree.Get[tree.Map](live.Object, "spec")
	if spec == nil {
		return
	}
	spec["selector"] = current["selector"]
	switch count := current["replicas"]; {
	case scaledToZero(live):
		// An HPA does not scale up from 0.
		if spec["replicas"] == nil {
			spec["replicas"] = int64(1)
		}
	case count != nil && (spec["replicas"] == nil || p.autoscaled.Has(ref)):
		// A count that is no longer sent falls to 1. An HPA that is yet to be pruned still scales.
		spec["replicas"] = count
	}
	// Another name would restart the pods of an adopted Helm release.
	ours, instance := tree.Get[tree.Map](body.Object, podLabels), tree.Get[tree.Map](live.Object, podLabels)[labelInstance]
	if instance != nil && ours[labelInstance] == renderedInstance {
		ours[labelInstance] = instance
	}
}

func scaledToZero(o *object) bool {
	if o == nil {
		return false
	}
	count := tree.Get[any](o.Object, "spec.replicas")
	return count != nil && blank(count)
}

// followSelector gives a Service or a budget its workload's live selector. A new label
// thus goes on pods only, and the Service keeps the old pods while they are replaced.
func (p *planner) followSelector(d Desired, body *object, path string) {
	selector := tree.Get[tree.Map](body.Object, path)
	for _, w := range p.target.Objects {
		if live := p.Objects[w.Ref]; live != nil && w.isWorkload() && w.Component == d.Component && selector != nil && reflect.DeepEqual(selector, matchLabels(w.Object)) {
			clear(selector)
			maps.Copy(selector, matchLabels(live))
		}
	}
}

func matchLabels(workload *object) tree.Map {
	return tree.Get[tree.Map](workload.Object, "spec.selector.matchLabels")
}

// Selector returns the labels by which a workload finds its pods.
func Selector(workload *object) labels.Set { return asLabels(matchLabels(workload)) }

func asLabels(m tree.Map) labels.Set {
	set := labels.Set{}
	for key, value := range m {
		set[key], _ = value.(string)
	}
	return set
}

// checkSelector refuses pods that the live workload could not select.
func checkSelector(d Desired, live *object) error {
	if live == nil || !d.isWorkload() || Selector(live).AsSelector().Matches(asLabels(tree.Get[tree.Map](d.Object.Object, podLabels))) {
		return nil
	}
	return fault.Invalidf("%s selects its pods by %s, which cannot change; keep those labels, give the gateway a new name, or delete the %s to have it made anew", d.Ref, Selector(live), d.Kind)
}

// tailorWebhooks keeps what istiod and AKS write.
func tailorWebhooks(body, live *object, sent []string, istiodSetsPolicy bool) {
	for _, hook := range tree.Maps(body.Object, "webhooks") {
		for _, current := range tree.Maps(live.Object, "webhooks") {
			if current["name"] == hook["name"] {
				tailorWebhook(hook, current, sent, istiodSetsPolicy)
			}
		}
	}
}

func tailorWebhook(hook, current tree.Map, sent []string, istiodSetsPolicy bool) {
	// A pinned bundle or an overlay gives Fail.
	if istiodSetsPolicy && hook["failurePolicy"] != "Fail" {
		hook["failurePolicy"] = current["failurePolicy"]
	}
	// istioctl's fields, which adoption makes ours, can include the bundle.
	config, bundle := tree.Get[tree.Map](hook, "clientConfig"), tree.Get[string](current, "clientConfig.caBundle")
	if config["service"] != nil && config["caBundle"] == nil && bundle != "" {
		config["caBundle"] = bundle
	}
	if selector := tree.Get[tree.Map](hook, "namespaceSelector"); selector != nil {
		all := withOthers(hook, current, expressions, "key", func(key string) bool { return slices.Contains(sent, key) || strings.Contains(key, "istio") })
		if len(all) > 0 {
			selector["matchExpressions"] = all
		}
	}
}

// withOthers returns want's list with the items that others added to have's. If that
// has all of want's, it keeps its order.
func withOthers(want, have tree.Map, path, key string, wasOurs func(string) bool) []any {
	ours, foreign, kept := tree.Get[[]any](want, path), []any{}, []any{}
	for _, item := range tree.Maps(have, path) {
		id := tree.Get[string](item, key)
		switch {
		case slices.ContainsFunc(ours, func(o any) bool { return reflect.DeepEqual(o, item) }):
			kept = append(kept, item)
		case !wasOurs(id) && !slices.Contains(ids(want, path, key), id):
			kept, foreign = append(kept, item), append(foreign, item)
		}
	}
	if len(kept) == len(ours)+len(foreign) {
		return kept
	}
	return append(slices.Clone(ours), foreign...)
}

// items returns a rendered object's Record.Items.
func items(o *object) []string {
	all := ids(o.Object, "imagePullSecrets", "name")
	for _, hook := range tree.Maps(o.Object, "webhooks") {
		all = append(all, ids(hook, expressions, "key")...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func ids(m tree.Map, path, key string) []string {
	var all []string
	for _, item := range tree.Maps(m, path) {
		all = append(all, tree.Get[string](item, key))
	}
	return all
}
