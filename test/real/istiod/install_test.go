//go:build real

package istiod_test

import (
	"testing"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// TestInstall installs a mesh that serves pods and a Gateway, and then kills its istiod.
func TestInstall(t *testing.T) {
	f := newFixture(t)
	f.addNamespace("shop", map[string]string{"istio-injection": "enabled"})
	f.addGateway("shop", "web")
	gateway := f.watchRollouts("shop", "web-istio")

	mesh := f.controlPlane("mesh", newer, `{}`)
	f.Create(mesh)
	f.AwaitSettled(mesh)
	pods := f.createPods("shop")
	pods.await("default")
	gateway.await("default")
	pods.finish()
	f.Check(harness.Diff("istiods started", 1, f.kubelet.starts()))

	f.kubelet.kill("default")
	f.Await(mesh, harness.Not("Ready", "", "CrashLoopBackOff"))
}
