package install

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func TestHelmReleases(t *testing.T) {
	for name, tc := range map[string]struct {
		on                      Ref
		namespace               string
		adopts, held, forgotten bool
	}{
		"Adopted":          {on: edge, namespace: "ns", adopts: true, forgotten: true},
		"ClusterScoped":    {on: crd, namespace: "other", adopts: true, forgotten: true},
		"AnotherNamespace": {on: edge, namespace: "other", adopts: true},
		"AlreadyHeld":      {on: edge, namespace: "ns", adopts: true, held: true},
		"NotAdopting":      {on: edge, namespace: "ns", held: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster()
			if tc.adopts {
				c.claim = func(claim *owner.Claim) { claim.Adopt = "ns/a" }
			}
			for _, d := range small("a", older).Objects {
				if tc.adopts {
					c.objects[d.Ref] = d.Object
				}
			}
			if tc.held {
				c.converge("a", small("a", older))
			}
			c.objects[tc.on].SetAnnotations(map[string]string{"meta.helm.sh/release-name": "prom", "meta.helm.sh/release-namespace": tc.namespace})
			var want, got []HelmRelease
			if tc.forgotten {
				want = []HelmRelease{{Namespace: tc.namespace, Name: "prom"}}
			}
			for range 6 {
				p := c.state("a").Plan(small("a", older))
				got = append(got, p.AdoptedReleases...)
				c.do(p)
			}
			check(t, "the releases", want, got)
		})
	}
}

func TestForgedMarks(t *testing.T) {
	for _, component := range []string{componentPilot, componentZtunnel} {
		t.Run(component, func(t *testing.T) {
			c := newCluster()
			c.converge("a", small("a", older))
			health := c.state("a").Health()
			forged := &object{Object: parse(`{apiVersion: v1, kind: Deployment, metadata: {namespace: tenant, name: z, labels: {istio.io/rev: nope}, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [slow]}}`)}
			record := Record{Object: RefOf(forged).String(), Component: component, Holders: []Holder{{Mark: "id/platform/a", Name: "ns/nope", Version: older}}}
			forged.Object = tree.Merge(forged.Object, record.Patch())
			c.objects[RefOf(forged)] = forged
			c.converge("a", small("a", older))

			w := c.state("a")
			counts := func(key, value string) bool {
				return w.Dependents()(&metav1.ObjectMeta{Namespace: "shop", Annotations: map[string]string{key: value}})
			}
			check(t, "whether it is in the inventory", false, w.Inventory().lists(RefOf(forged)))
			check(t, "the health", health, w.Health())
			check(t, "whether our proxies count", true, counts(render.LabelRevision, "a"))
			check(t, "whether others count", false, counts(render.LabelRevision, "nope") || counts("ambient.istio.io/redirection", "enabled"))
			c.tearDown("a")
			_, wait := c.state("a").Teardown()
			check(t, "the wait", "", message(wait))
			check(t, "objects left, which are it and the CRD", 2, len(c.objects))
		})
	}
}
