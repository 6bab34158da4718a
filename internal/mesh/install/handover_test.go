package install

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

var validator = Ref{Kind: kindValidating, Name: defaultValidator}

func with(t *Target, component string, stage int, source string) *Target {
	o := &object{Object: parse(source)}
	t.Objects = append(t.Objects, Desired{Entry: entryOf(o, component), Object: o, stage: stage, digest: t.Revision + t.Version})
	return t
}

func workload(kind, name string) string {
	return `{apiVersion: v1, kind: ` + kind + `, metadata: {namespace: ns, name: ` + name + `}, spec: {selector: {matchLabels: {app: ` + name + `}}, template: {metadata: {labels: {app: ` + name + `}}}}}`
}

// full adds a gateway's Deployment to small.
func full(revision, version string) *Target {
	return with(small(revision, version), "IngressGateways/edge", 2, workload(kindDeployment, "gateway"))
}

// injecting adds the default injector: a tag, or with no revision istiod's own.
func injecting(t *Target) *Target {
	metadata := `{name: istio-revision-tag-default, labels: {istio.io/tag: default}}`
	if t.Revision == defaultRevision {
		metadata = `{name: injector, labels: {istio.io/rev: default}}`
	}
	return with(t, componentPilot, 1, `{apiVersion: v1, kind: MutatingWebhookConfiguration, metadata: `+metadata+`, webhooks: [{name: w, objectSelector: {matchLabels: {inject: me}}, clientConfig: {caBundle: x, service: {namespace: ns, name: istiod-`+t.Revision+`}}}]}`)
}

// defaults returns the Service that the default validator calls, and then that of each default injector.
func (c *cluster) defaults() (called []string) {
	for _, o := range slices.Backward((&LiveState{Objects: c.objects}).sorted(Ref.isWebhook)) {
		if RefOf(o) == validator || render.IsDefaultInjector(o) {
			called = append(called, services(o)[0].Name)
		}
	}
	return called
}

func (c *cluster) releaseShared(name string) { c.do(c.state(name).ReleaseShared()) }

func TestWhoIsTheDefault(t *testing.T) {
	asks := func(c *cluster, name, version string) { c.converge(name, injecting(full(name, version))) }
	declines := func(c *cluster, name, version string) { c.converge(name, without(full(name, version), validator)) }
	rollBack := func(stuck string) func(*cluster, string, string) {
		return func(c *cluster, old, canary string) {
			declines(c, old, older)
			asks(c, canary, newest)
			c.stuck = stuck
			asks(c, old, older)
			declines(c, canary, newest)
			asks(c, old, older)
		}
	}
	deleteFirst := func(c *cluster, successor, first string) {
		asks(c, first, older)
		asks(c, successor, newest)
		c.releaseShared(first)
		asks(c, successor, newest)
	}
	for name, tc := range map[string]struct {
		scenario      func(c *cluster, winner, other string)
		winner, other string
	}{
		"RollbackPastABadGateway":      {rollBack("gateway"), "a", "b"},
		"RollbackToNoRevision":         {rollBack("gateway"), "default", "b"},
		"RollbackFromABadIstiod":       {rollBack("istiod-b"), "default", "b"},
		"DeletedFirst":                 {deleteFirst, "b", "a"},
		"DeletedFirstWithNoRevision":   {deleteFirst, "b", "default"},
		"DeletedFirstForOneWithoutAny": {deleteFirst, "default", "a"},
		"DeletedWithNoSuccessorKeepsServing": {func(c *cluster, a, b string) {
			asks(c, a, older)
			declines(c, b, newest)
			c.releaseShared(a)
		}, "a", "b"},
		"NotToABadIstiod": {func(c *cluster, a, b string) {
			asks(c, a, older)
			asks(c, b, newest)
			c.stuck = "istiod-b"
			c.releaseShared(a)
			asks(c, b, newest)
		}, "a", "b"},
		"AliasDeletedByHand": {func(c *cluster, b, a string) {
			declines(c, a, older)
			asks(c, b, newest)
			asks(c, a, older)
			delete(c.objects, validator)
			asks(c, a, older)
			asks(c, b, newest)
		}, "b", "a"},
		"AliasDeletedByTeardown": {func(c *cluster, b, a string) {
			asks(c, a, older)
			asks(c, b, newest)
			c.releaseShared(a)
			removals, _ := c.state(a).Teardown()
			c.do(Plan{Removals: removals})
			asks(c, b, newest)
		}, "b", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			tc.scenario(c, tc.winner, tc.other)
			check(t, "the validator's and the injector's istiod", slices.Repeat([]string{"istiod-" + tc.winner}, 2), c.defaults())
		})
	}
}

func TestReleaseShared(t *testing.T) {
	c := newCluster()
	c.converge("a", full("a", older))
	c.stuck = "istiod-b"
	c.converge("b", full("b", newest))
	// The fixture's istiod has no selector of its own.
	c.objects[Ref{Kind: kindDeployment, Namespace: "ns", Name: "istiod-a"}].Object["spec"] = parse(`{selector: {matchLabels: {app: istiod}}}`)
	pod := &metav1.ObjectMeta{Namespace: "ns", Labels: map[string]string{"app": "gateway"}, Annotations: map[string]string{render.LabelRevision: "a"}}
	check(t, "whether a shared gateway's pod counts", true, c.state("a").Dependents()(pod))
	check(t, "the step", []string{"release crd", "release gateway", "release edge"}, c.do(c.state("a").ReleaseShared()))
	next := c.state("a").ReleaseShared()
	check(t, "whether that was all", true, next.Empty())
	check(t, "whether the pod still counts", true, c.state("a").Dependents()(pod))

	c = newCluster()
	c.converge("a", full("a", older))
	c.converge("b", full("b", newest))
	c.releaseShared("b")
	delete(c.objects, edge)
	steps, _ := c.converge("a", full("a", older))
	check(t, "the older one's steps while the canary waits to go", [][]string{{"apply edge", "apply gateway"}}, steps)
}

func TestPruneGuard(t *testing.T) {
	ambient := func(name string) *Target {
		return with(small("a", older), componentZtunnel, 2, workload(kindDeployment, name))
	}
	noPilot := ambient("ztunnel")
	renamed := without(ambient("ztunnel"), Ref{Kind: kindDeployment, Namespace: "ns", Name: "istiod-a"})
	noPilot.Objects = slices.DeleteFunc(noPilot.Objects, func(d Desired) bool { return d.Component == componentPilot })
	pods := map[string]map[string]string{"a": {render.LabelRevision: "a"}, "b": {render.LabelRevision: "b"}, "ambient": {"ambient.istio.io/redirection": "enabled"}}
	for name, tc := range map[string]struct {
		target   *Target
		takeOver owner.Mark
		want     []string
	}{
		"Gateway":        {target: without(ambient("ztunnel"), edge)},
		"PilotOff":       {target: noPilot, want: []string{"a"}},
		"ZtunnelOff":     {target: small("a", older), want: []string{"ambient"}},
		"IstiodRenamed":  {target: with(renamed, componentPilot, 1, workload(kindDeployment, "other"))},
		"ZtunnelRenamed": {target: ambient("other")},
		"TakeOver":       {target: ambient("ztunnel"), takeOver: "id/platform/b", want: []string{"b"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			c.converge("a", ambient("ztunnel"))
			c.converge("b", without(small("b", newest), edge))
			c.claim = func(claim *owner.Claim) { claim.TakeOver = tc.takeOver }
			p := c.state("a").Plan(tc.target)
			for i := 0; i < 10 && !slices.ContainsFunc(p.Removals, Removal.deletes); i++ {
				c.do(p)
				p = c.state("a").Plan(tc.target)
			}
			check(t, "whether it prunes", true, slices.ContainsFunc(p.Removals, Removal.deletes))
			check(t, "the pods that hold it up", tc.want, slices.DeleteFunc(tree.Keys(pods), func(name string) bool {
				return p.Dependents == nil || !p.Dependents(&metav1.ObjectMeta{Namespace: "shop", Annotations: pods[name]})
			}))
		})
	}
}
