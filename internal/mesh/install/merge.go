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

	// The charts put their release's name in this label. istioctl uses one name for all charts.
	labelInstance    = "app.kubernetes.io/instance"
	renderedInstance = "istio"
)

// mergeLive returns what to apply: the rendered object, plus the live values that others own and
// that an apply would undo. sent holds the Record.Items of the last apply.
func (p *planner) mergeLive(d Desired, sent []string) *object {
	live := p.Objects[d.Ref]
	if d.Kind == kindCRD {
		// A CRD needs no change, and is too large to copy.
		return d.Object
	}
	body := d.Object.DeepCopy()
	switch {
	case d.Kind == kindService:
		p.followSelector(d, body, "spec.selector")
		for _, port := range tree.Maps(body.Object, "spec.ports") {
			// The API server makes the same change, so a 0 would always show as drift.
			if target := port["targetPort"]; target != nil && blank(target) {
				port["targetPort"] = port["port"]
			}
		}
	case d.Kind == kindPDB:
		p.followSelector(d, body, "spec.selector.matchLabels")
	case live == nil:
	case d.isWorkload():
		p.mergeWorkload(d.Ref, body, live)
	case d.isWebhook():
		mergeWebhooks(body, live, sent, d.Kind == kindValidating && !p.target.pinsFailurePolicy)
	case d.Kind == kindServiceAccount && (body.Object["imagePullSecrets"] != nil || len(sent) > 0):
		// OpenShift appends its own pull secrets.
		body.Object["imagePullSecrets"] = withOthers(body.Object, live.Object, "imagePullSecrets", "name", func(name string) bool { return slices.Contains(sent, name) })
	}
	return body
}

func (p *planner) mergeWorkload(ref Ref, body, live *object) {
	spec := tree.Get[tree.Map](body.Object, "spec")
	current := tree.Get[tree.Map](live.Object, "spec")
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
		// An apply that omits the count resets it to 1. An HPA that is not yet pruned still scales.
		spec["replicas"] = count
	}
	// Changing the label would restart the pods of an adopted Helm release.
	ours := tree.Get[tree.Map](body.Object, podLabels)
	instance := tree.Get[tree.Map](live.Object, podLabels)[labelInstance]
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

// followSelector gives a Service or a PodDisruptionBudget its workload's live selector. A new
// label then goes on pods only, and the Service keeps the old pods while they are replaced.
func (p *planner) followSelector(d Desired, body *object, path string) {
	selector := tree.Get[tree.Map](body.Object, path)
	if selector == nil {
		return
	}
	for _, w := range p.target.Objects {
		live := p.Objects[w.Ref]
		ownWorkload := w.isWorkload() && w.Component == d.Component
		if live != nil && ownWorkload && reflect.DeepEqual(selector, matchLabels(w.Object)) {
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

// checkSelector returns an error if the live workload's selector would not match the rendered pods.
func checkSelector(d Desired, live *object) error {
	if live == nil || !d.isWorkload() || Selector(live).AsSelector().Matches(asLabels(tree.Get[tree.Map](d.Object.Object, podLabels))) {
		return nil
	}
	return fault.Invalidf("%s selects its pods by %s, which cannot change; keep those labels, give the gateway a new name, or delete the %s to have it made anew", d.Ref, Selector(live), d.Kind)
}

// mergeWebhooks keeps what istiod and AKS write.
func mergeWebhooks(body, live *object, sent []string, istiodSetsPolicy bool) {
	for _, hook := range tree.Maps(body.Object, "webhooks") {
		for _, current := range tree.Maps(live.Object, "webhooks") {
			if current["name"] == hook["name"] {
				mergeWebhook(hook, current, sent, istiodSetsPolicy)
			}
		}
	}
}

func mergeWebhook(hook, current tree.Map, sent []string, istiodSetsPolicy bool) {
	// A render has Fail only from a pinned CA bundle or an overlay, and that value wins.
	if istiodSetsPolicy && hook["failurePolicy"] != "Fail" {
		hook["failurePolicy"] = current["failurePolicy"]
	}
	// Adoption makes istioctl's fields ours, so an apply without the CA bundle could remove it.
	config := tree.Get[tree.Map](hook, "clientConfig")
	bundle := tree.Get[string](current, "clientConfig.caBundle")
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

// withOthers returns want's list, plus the items that others added to have's list. If have's
// list has all of want's items, its order is kept.
func withOthers(want, have tree.Map, path, key string, wasOurs func(string) bool) []any {
	ours := tree.Get[[]any](want, path)
	kept := []any{}
	var foreign []any
	for _, item := range tree.Maps(have, path) {
		id := tree.Get[string](item, key)
		switch {
		case slices.ContainsFunc(ours, func(o any) bool { return reflect.DeepEqual(o, item) }):
			kept = append(kept, item)
		case !wasOurs(id) && !slices.Contains(ids(want, path, key), id):
			kept = append(kept, item)
			foreign = append(foreign, item)
		}
	}
	if len(kept) == len(ours)+len(foreign) {
		return kept
	}
	return append(slices.Clone(ours), foreign...)
}

// sharedListKeys returns a rendered object's Record.Items.
func sharedListKeys(o *object) []string {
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
