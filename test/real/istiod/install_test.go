//go:build real

package istiod_test

import (
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// TestInstall installs a mesh that serves pods and a Gateway. It then gives istiod an argument on
// which it exits, so the old istiod must go on serving.
func TestInstall(t *testing.T) {
	f := newFixture(t)
	f.addNamespace("shop", injected())
	f.addGateway("shop", "web")
	gateway := f.watchRollouts("shop", "web-istio")

	mesh := f.controlPlane("mesh", newer, `{}`)
	f.Create(mesh)
	f.AwaitSettled(mesh)
	pods := f.createPods()
	pods.await("default")
	gateway.await("default")
	f.Check(harness.Diff("istiods started", 1, f.kubelet.starts()))

	f.setSpec(mesh, `{values: {pilot: {extraContainerArgs: [--keepaliveInterval=soon]}}}`)
	f.Await(mesh, harness.Not(xpv2.TypeReady, "", "CrashLoopBackOff", "container discovery exited with code"))
	t.Log(mesh.GetCondition(xpv2.TypeReady).Message)
	pods.await("default")
	pods.finish()
	gateway.await("default")
}
