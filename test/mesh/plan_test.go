package mesh

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestPlan(t *testing.T) {
	t.Parallel()
	f := shared(t)
	f.start()
	f.Tenant(f.Namespace)
	// A tenant cannot read the config's releaseURL.
	asTenant := []string{"--as=tenant-of-" + f.Namespace, "--release=" + f.mirror.URL + "/{version}"}
	var requests atomic.Int32
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(broken.Close)
	noRelease := "--release=" + broken.URL + "/{version}"
	manifest := func(version, spec, label string) string {
		return fmt.Sprintf(`
apiVersion: mesh.appstack.crossplane.io/v1alpha1
kind: ControlPlane
metadata: {namespace: $NS, name: mesh, labels: {%s: $NS, note: %s}}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: $NS}
  forProvider: {version: %s, istioOperator: %s}`, harness.Label, label, version, spec)
	}
	cp := &v1alpha1.ControlPlane{ObjectMeta: f.Meta("mesh")}

	const firstSpec = `{values: {pilot: {env: {OLD: a}}}}`
	first := manifest(older, firstSpec, "a")
	f.CheckPlan(f.PlanOf("mesh", first), "Create", "It creates", "It takes the default revision")
	f.checkAbsent(deployment("istiod"))
	f.Must(f.Apply(first))
	f.AwaitSettled(cp)

	f.CheckPlan(f.PlanOf("mesh", manifest(older, firstSpec, "b"), noRelease), "None")
	f.Check(harness.Diff("downloads for a mesh that does not change", 0, requests.Load()))
	f.CheckPlan(f.PlanOf("mesh", manifest(older, `{components: {pilot: {k8s: {priorityClassName: Not_Valid}}}}`, "a")), "Refused", "the cluster refuses", "priorityClassName")
	f.CheckPlan(f.PlanOf("mesh", manifest("1.99.0", firstSpec, "a")), "Refused", "no such archive")

	// The resource's own record of its spec has the value, so only the plans are searched for it.
	planner := *f.Env
	planner.Plant("planted-login")
	const secondSpec = `{profile: minimal, values: {revisionTags: [stable], pilot: {env: {LOGIN: planted-login}}}}`
	second := manifest(newer, secondSpec, "a")
	effects := []string{
		"Deployment istio-system/" + ingress, "env[OLD]: want none", "env[LOGIN]", "The pods of Deployment istio-system/istiod roll",
		"It takes the tag stable", "Sidecars keep their version",
	}
	read := planner.PlanOf("mesh", second)
	f.CheckPlan(read, "Update", effects...)
	f.Check(harness.Diff("what an administrator cannot know", 0, len(read.Unknown)))
	f.CheckPlan(planner.PlanOf("mesh", second, asTenant...), "Update", append(effects, "you may not read")...)
	f.CheckPlan(planner.PlanOf("mesh", second, noRelease), "Update", "Without Istio "+newer, "--release")
	f.Check(harness.Diff("istiod after the plans", "docker.io/istio/pilot:"+older, image(get(f, deployment("istiod")))))
	f.Must(f.Apply(second))
	await(f, deployment("istiod"), "docker.io/istio/pilot:"+newer, image)
	f.AwaitSettled(cp)
	f.checkAbsent(deployment(ingress))
	get(f, injector("istio-revision-tag-stable"))

	canary := strings.Replace(manifest(newer, `{profile: minimal, revision: canary, values: {revisionTags: [stable]}}`, "a"), "name: mesh", "name: canary", 1)
	f.CheckPlan(f.PlanOf("canary", canary), "Create", "It takes the tag stable from revision default", f.mark("mesh")+" to release")

	misspelt := manifest(newer, `{profile: minimal, components: {pilott: {}}}`, "a")
	f.CheckPlan(planner.PlanOf("mesh", misspelt, asTenant...), "Refused", "pilott")
	f.Must(f.Apply(misspelt))
	f.Await(cp, harness.Invalid("pilott"))
	f.CheckPlan(planner.PlanOf("mesh", second), "None")
	f.CheckPlan(planner.PlanOf("mesh", second, asTenant...), "None")

	other := `{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}`
	f.CheckPlan(planner.PlanOf("mesh", other, "-n", f.Namespace, "--prune", "-l", "note=a"), "Delete", "Deployment istio-system/istiod", "as CRDs")
}
