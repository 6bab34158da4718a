package install

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func TestCanonicalTextIsNoDifference(t *testing.T) {
	const canonical, spelt = `a: "*"`, `a: '*'`
	target := func(text string, canonicalText map[string]string) *Target {
		config := &object{Object: parse(`{apiVersion: v1, kind: ConfigMap, metadata: {name: istio}}`)}
		config.Object["data"] = tree.Map{"mesh": text}
		mesh := &render.Mesh{Namespace: "ns", CanonicalText: canonicalText}
		mesh.Components = []render.Component{{Label: componentPilot, Namespace: "ns", Objects: []*object{config}}}
		return NewTarget(mesh, newest, func(schema.GroupKind) bool { return true })
	}
	c := newCluster()
	c.converge("a", target(canonical, nil))

	respelt := target(spelt, map[string]string{spelt: canonical})
	steps, last := c.converge("a", respelt)
	check(t, "steps after an upgrade", nil, steps)
	check(t, "drift", "", last.Drift.String())

	c.objects[respelt.Objects[0].Ref].Object["data"] = tree.Map{"mesh": "a: b"}
	steps, _ = c.converge("a", respelt)
	check(t, "steps after an edit", [][]string{{"apply istio"}}, steps)
}

func TestRunsOn(t *testing.T) {
	c := newCluster()
	applied := small("a", older)
	check(t, "with no objects", false, c.state("a").RunsOn(applied))

	c.converge("a", applied)
	check(t, "the applied render", true, c.state("a").RunsOn(applied))
	check(t, "another render", false, c.state("a").RunsOn(small("a", newest)))
	check(t, "one more object", false, c.state("a").RunsOn(full("a", older)))
	check(t, "another ControlPlane", false, c.state("b").RunsOn(applied))

	delete(c.objects, Ref{Kind: kindService, Namespace: "ns", Name: "edge"})
	check(t, "with an object to repair", true, c.state("a").RunsOn(applied))
}
