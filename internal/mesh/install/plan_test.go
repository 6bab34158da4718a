package install

import (
	"slices"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var (
	crd  = Ref{Kind: kindCRD, Name: "crd"}
	edge = Ref{Kind: kindService, Namespace: "ns", Name: "edge"}
)

func without(t *Target, ref Ref) *Target {
	t.Objects = slices.DeleteFunc(t.Objects, func(d Desired) bool { return d.Ref == ref })
	return t
}

func TestSteps(t *testing.T) {
	pilot := func(revision string) []string { return slices.Repeat([]string{"apply istiod-" + revision}, 3) }
	installed := func(c *cluster) { c.converge("a", small("a", older)) }
	both := func(c *cluster) {
		installed(c)
		c.converge("b", small("b", newest))
	}
	const waitsFor = "waiting for id/platform/a to release ValidatingWebhookConfiguration istiod-default-validator"
	for name, tc := range map[string]struct {
		reason  string
		before  func(*cluster)
		who     string
		target  *Target
		steps   [][]string
		wait    string
		refused bool
	}{
		"Install": {
			reason: "Stages go one at a time.", before: func(*cluster) {}, who: "a", target: small("a", older),
			steps: [][]string{{"apply crd", "apply istiod-default-validator"}, pilot("a"), {"apply edge"}},
		},
		"AtRest": {reason: "Nothing is written.", before: installed, who: "a", target: small("a", older)},
		"RepairWhileUnhealthy": {
			reason: "A repair waits for no stage.", who: "a", target: small("a", older),
			before: func(c *cluster) { installed(c); c.stuck = "istiod-a"; delete(c.objects, edge) },
			steps:  [][]string{{"apply edge"}}, wait: "waiting for Pilot to be healthy",
		},
		"ScaledToZero": {
			reason: "No HPA would bring istiod back.", who: "a", target: small("a", older),
			before: func(c *cluster) {
				installed(c)
				tree.Get[tree.Map](c.objects[Ref{Kind: kindDeployment, Namespace: "ns", Name: "istiod-a"}].Object, "spec")["replicas"] = int64(0)
			},
			steps: [][]string{{"apply istiod-a"}}, wait: "waiting for Pilot to be healthy",
		},
		"LostMark": {
			reason: "The inventory still knows the object.", who: "a", target: small("a", older),
			before: func(c *cluster) { installed(c); c.objects[edge].SetAnnotations(nil) },
			steps:  [][]string{{"apply edge"}},
		},
		"NoPruneWhileUnhealthy": {
			reason: "What is no longer rendered may be all that works.", who: "a", target: without(small("a", older), edge),
			before: func(c *cluster) { installed(c); c.stuck = "istiod-a" }, wait: "waiting for Pilot to be healthy",
		},
		"PruneWithNoInventory": {
			reason: "Marks are enough.", who: "a", target: without(small("a", older), edge),
			before: func(c *cluster) { installed(c); delete(c.objects, inventoryRef("ns", "id/platform/a")) },
			steps:  [][]string{{"delete Service edge"}},
		},
		"CopyIsNotPruned": {
			reason: "A copy under another name has the mark, and is not ours.", who: "a", target: small("a", older),
			before: func(c *cluster) {
				installed(c)
				copied := c.objects[edge].DeepCopy()
				copied.SetName("copy")
				c.objects[RefOf(copied)] = copied
			},
		},
		"Canary": {
			reason: "It holds the gateway at once, writes it after its istiod, and leaves the validator.", before: installed, who: "b", target: small("b", newest),
			steps: [][]string{{"apply crd", "mark edge"}, pilot("b"), {"mark istiod-default-validator", "apply edge"}}, wait: waitsFor,
		},
		"CanaryOfTheSameVersion": {
			reason: "The first holder goes on writing.", before: installed, who: "b", target: small("b", older),
			steps: [][]string{{"mark crd", "mark edge"}, pilot("b"), {"mark istiod-default-validator", "mark edge"}}, wait: waitsFor,
		},
		"OlderDoesNotRevert": {reason: "The newest writes.", before: both, who: "a", target: small("a", older)},
		"OlderDoesNotRestore": {
			reason: "It would bring back its own version.", who: "a", target: small("a", older),
			before: func(c *cluster) { both(c); delete(c.objects, edge) }, wait: "waiting for IngressGateways/edge to be healthy",
		},
		"UnreadyCanaryDoesNotRestore": {
			reason: "The gateway would depend on an istiod that does not run.", who: "b", target: small("b", newest), wait: "waiting for Pilot to be healthy",
			before: func(c *cluster) {
				installed(c)
				c.stuck = "istiod-b"
				c.converge("b", small("b", newest))
				delete(c.objects, edge)
			},
		},
		"BrokenDefaultReleasesAlias": {
			reason: "That is when the other is needed most.", who: "a", target: without(small("a", older), Ref{Kind: kindValidating, Name: defaultValidator}),
			before: func(c *cluster) { both(c); c.stuck = "istiod-a" },
			steps:  [][]string{{"release istiod-default-validator"}}, wait: "waiting for Pilot to be healthy",
		},
		"RenderedWebhookOutlivesItsService": {
			reason: "Removing and restoring it would never end.", before: installed, who: "a",
			target: without(small("a", older), Ref{Kind: kindService, Namespace: "ns", Name: "istiod-a"}), steps: [][]string{{"delete Service istiod-a"}},
		},
		"Rollback": {
			reason: "The gateway goes back, and the CRDs do not.", who: "a", target: small("a", older),
			before: func(c *cluster) { both(c); c.tearDown("b") }, steps: [][]string{{"apply edge"}},
		},
		"SameRevision": {reason: "Two specs would undo each other.", before: installed, who: "b", target: small("a", newest), refused: true},
		"Unmarked": {
			reason: "Nothing is adopted by accident.", who: "a", target: small("a", older), refused: true,
			before: func(c *cluster) { c.objects[edge] = small("a", older).Objects[5].Object },
		},
		"LaterFormat": {
			reason: "A later release's mark is not rewritten.", who: "a", target: small("a", older), refused: true,
			before: func(c *cluster) {
				installed(c)
				c.objects[edge].SetAnnotations(map[string]string{annotationRecord: `{"format":2}`})
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			tc.before(c)
			steps, last := c.converge(tc.who, tc.target)
			check(t, tc.reason, tc.steps, steps)
			check(t, "refused", tc.refused, last.Blocked != nil)
			if !tc.refused {
				check(t, "the wait", tc.wait, message(last.Wait))
			}
		})
	}
}

func TestTeardown(t *testing.T) {
	c := newCluster()
	c.converge("a", small("a", older))
	c.converge("b", small("b", newest))
	inventory := func(name string) []string {
		return []string{"delete ConfigMap " + inventoryRef("", c.state(name).Claim.Mark).Name}
	}
	check(t, "the first holder's steps", [][]string{
		{"release edge", "delete MutatingWebhookConfiguration istiod-a", "delete ValidatingWebhookConfiguration istiod-default-validator"},
		{"release crd", "delete Deployment istiod-a", "delete Service istiod-a"}, inventory("a"),
	}, c.tearDown("a"))
	check(t, "the gateway's holders", []string{"b"}, c.holders(edge))

	hook := c.objects[Ref{Kind: kindMutating, Name: "istiod-b"}]
	hook.Object = tree.Merge(hook.Object, parse(`{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [slow]}}`))
	check(t, "the steps while a webhook terminates", [][]string{{"delete Service edge"}}, c.tearDown("b"))
	_, wait := c.state("b").Teardown()
	check(t, "the wait", "waiting for MutatingWebhookConfiguration istiod-b to go, which has the finalizers slow", message(wait))
	delete(c.objects, RefOf(hook))
	check(t, "the last steps", [][]string{{"release crd", "delete Deployment istiod-b", "delete Service istiod-b"}, inventory("b")}, c.tearDown("b"))
	check(t, "objects left", 1, len(c.objects))
	check(t, "the CRD's holders", nil, c.holders(crd))
}

func TestStoredFormats(t *testing.T) {
	c, target := newCluster(), small("a", older)
	target.Objects = target.Objects[5:]
	c.converge("mesh", target)
	check(t, "the mark", parse(`
name: edge
namespace: ns
labels: {mesh.appstack.crossplane.io/role: object}
annotations:
  mesh.appstack.crossplane.io/record: '{"format":1,"object":"Service ns/edge","holders":[{"mark":"id/platform/mesh","name":"ns/a","version":"1.29.6"}],"component":"IngressGateways/edge","writer":"id/platform/mesh","version":"1.29.6","digest":"a9c7588f0ef13bac61ccec9c"}'
`), tree.Get[tree.Map](c.objects[edge].Object, "metadata"))
	inventory := c.objects[inventoryRef("ns", "id/platform/mesh")].Object
	delete(inventory, "status")
	check(t, "the inventory", parse(`
apiVersion: v1
kind: ConfigMap
metadata: {namespace: ns, name: appstack-mesh-cc394fc67f42276c93725b97, labels: {mesh.appstack.crossplane.io/role: inventory}}
data:
  inventory.json: '{"format":1,"holder":{"mark":"id/platform/mesh","name":"ns/a","version":"1.29.6"},"completed":"1.29.6","objects":[{"kind":"Service","namespace":"ns","name":"edge","version":"v1","component":"IngressGateways/edge"}]}'
`), inventory)
}

func TestInventoriesThatDoNotCount(t *testing.T) {
	forged := Inventory{Holder: Holder{Mark: "id/platform/a"}, Objects: []Entry{{Ref: edge}}}
	for name, tc := range map[string]struct {
		namespace string
		trusted   bool
		held      int
	}{
		"InIstiosNamespace": {"ns", true, 1},
		"Elsewhere":         {"tenant", true, 0},
		"Untrusted":         {"ns", false, 0},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			stored := forged.configMap(tc.namespace)
			c.objects[RefOf(stored)] = stored
			w := c.state("a")
			w.Claim.Trusted = tc.trusted
			check(t, "the error", nil, w.ReadInventories("ns"))
			check(t, "objects held", tc.held, len(w.Held()))
		})
	}
}
