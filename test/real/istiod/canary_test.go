//go:build real

package istiod_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	canary     = "canary"
	canarySpec = `{revision: canary, components: {ingressGateways: [{name: istio-ingressgateway, enabled: %t}]}}`
)

// An oldMesh is what a canary upgrade starts from.
type oldMesh struct {
	spec, revision string
	// pin is the value of istio.io/rev that keeps a namespace's Gateways on this mesh.
	pin string
}

func TestCanaryFromARevision(t *testing.T) {
	testCanary(newFixture(t), oldMesh{spec: `{revision: stable}`, revision: "stable", pin: "stable"})
}

func TestCanaryFromNoRevision(t *testing.T) {
	testCanary(newFixture(t), oldMesh{spec: `{values: {revisionTags: [old]}}`, revision: "default", pin: "old"})
}

// testCanary follows docs/guides/canary.md, and goes back once on the way.
func testCanary(f *fixture, from oldMesh) {
	f.addNamespace("shop", injected())
	edge := f.addNamespace("edge", map[string]string{labelRevision: from.pin})
	f.addGateway("shop", "web")
	f.addGateway("edge", "pinned")
	web := f.watchRollouts("shop", "web-istio")
	pinned := f.watchRollouts("edge", "pinned-istio")
	ingress := f.watchRollouts(istioSystem, "istio-ingressgateway")

	old := f.createDefault("mesh", older, from.spec)
	f.AwaitSettled(old)
	pods := f.createPods()
	// Waiting for pods also gives two istiods the time to fight over a gateway.
	expectDefault := func(revisions ...string) {
		f.Helper()
		pods.await(revisions[len(revisions)-1])
		web.await(revisions...)
		pods.await(revisions[len(revisions)-1])
		web.await(revisions...)
		pinned.await(from.revision)
		ingress.await(from.revision)
	}
	expectDefault(from.revision)

	next := f.createDefault(canary, newer, fmt.Sprintf(canarySpec, false))
	f.Await(next, harness.Ready(), harness.Waiting("to release"))
	f.addNamespace("trial", map[string]string{labelRevision: canary})
	trial := newPod("trial")
	f.Must(f.Client.Create(f.Context(), trial, client.DryRunAll))
	f.Check(harness.Diff("the trial's revision", canary, injectedBy(trial)))
	expectDefault(from.revision)
	f.Check(harness.Diff("pods that moved early", 0, pods.counts()[canary]))

	f.setDefault(old, false)
	f.AwaitSettled(old, next)
	expectDefault(from.revision, canary)

	f.setDefault(old, true)
	f.Await(old, harness.Waiting("to release"))
	expectDefault(from.revision, canary)
	f.setDefault(next, false)
	f.AwaitSettled(old, next)
	expectDefault(from.revision, canary, from.revision)

	// A sync from Git may edit the two in the other order.
	f.setDefault(old, false)
	f.Await(old, harness.Waiting("to take the default revision"))
	expectDefault(from.revision, canary, from.revision)
	f.setDefault(next, true)
	f.AwaitSettled(old, next)
	expectDefault(from.revision, canary, from.revision, canary)

	f.setSpec(next, fmt.Sprintf(canarySpec, true))
	f.Edit(edge, func() { edge.Labels[labelRevision] = canary })
	f.AwaitSettled(next)
	f.Delete(old)
	f.AwaitGone(old)
	pods.await(canary)
	pods.finish()
	web.await(from.revision, canary, from.revision, canary)
	pinned.await(from.revision, canary)
	ingress.await(from.revision, canary)
	f.Check(harness.Diff("istiods started", 2, f.kubelet.starts()))
	f.Logf("revisions in turn: Gateway %v, pinned Gateway %v, ingress gateway %v", web.revisions(), pinned.revisions(), ingress.revisions())
}

// TestDeleteTheDefault deletes a mesh with no revision while it is still the default. It then kills
// the new default istiod, which must not block the config of a third revision.
func TestDeleteTheDefault(t *testing.T) {
	f := newFixture(t)
	f.addNamespace("shop", injected())
	f.addGateway("shop", "web")
	web := f.watchRollouts("shop", "web-istio")
	old := f.createDefault("mesh", older, `{profile: minimal}`)
	f.AwaitSettled(old)
	pods := f.createPods()
	next := f.createDefault(canary, newer, `{profile: minimal, revision: canary}`)
	f.Await(next, harness.Ready(), harness.Waiting("to release"))
	web.await("default")

	f.Delete(old)
	f.AwaitGone(old)
	f.AwaitSettled(next)
	pods.await(canary)
	pods.finish()
	web.await("default", canary)

	third := f.controlPlane("third", newer, `{profile: minimal, revision: third}`)
	f.Create(third)
	f.AwaitSettled(third)
	f.kubelet.kill(canary)
	f.Eventually(func() string {
		return harness.Diff("whether config that names no revision is refused", true, f.tryConfig(nil) != nil)
	})
	f.Must(f.tryConfig(map[string]string{labelRevision: "third"}))
}

func (f *fixture) createDefault(name, version, spec string) *v1alpha1.ControlPlane {
	f.Helper()
	cp := f.controlPlane(name, version, spec)
	cp.Spec.ForProvider.DefaultRevision = new(true)
	f.Create(cp)
	return cp
}

func (f *fixture) setDefault(cp *v1alpha1.ControlPlane, isDefault bool) {
	f.Helper()
	f.Edit(cp, func() { cp.Spec.ForProvider.DefaultRevision = &isDefault })
}

// tryConfig returns the API server's verdict on a valid piece of Istio's config.
func (f *fixture) tryConfig(labels map[string]string) error {
	config := &unstructured.Unstructured{Object: tree.Map{
		"apiVersion": "networking.istio.io/v1", "kind": "DestinationRule", "spec": tree.Map{"host": "web"},
	}}
	config.SetNamespace("shop")
	config.SetName("web")
	config.SetLabels(labels)
	return f.Client.Create(f.Context(), config, client.DryRunAll)
}
