//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/pages"
)

// follow runs the commands of one section of the manual, which may loop.
func (s *stack) follow(page, heading string) {
	s.Helper()
	script := built("manual.sh")
	s.must(os.WriteFile(script, []byte(strings.Join(pages.Commands(s, page, heading), "\n")), 0o600))
	s.sh("timeout 6m bash -e -o pipefail " + script)
}

func (s *stack) deleteAProtectedNamespace() {
	s.Setenv("NAMESPACE", "team-e")
	s.Setenv("MANIFESTS", built("protected.yaml"))
	const ready = "kubectl -n team-e wait --for condition=Ready serviceinstance/auth --timeout 2m"
	s.sh(`sed s/team-a/team-e/ examples/btp/serviceinstance.yaml | kubectl annotate --local -f - -o yaml appstack.crossplane.io/protected=true >"$MANIFESTS"
		kubectl create namespace team-e
		kubectl apply -f "$MANIFESTS"
		` + ready)
	before := s.externalObjects()
	if out, err := s.try(`kubectl delete -f "$MANIFESTS" --wait=false`); err == nil || !strings.Contains(out, "forbids the deletion") {
		s.Fatalf("the deletion of a protected instance was not refused: %s", out)
	}

	s.sh("kubectl delete namespace team-e --wait=false")
	s.await("kubectl -n team-e get serviceinstances -o wide", "holds up the deletion")
	s.follow("operations/deleted-namespace.md", "Take it up again")
	s.sh(ready)
	if diff := cmp.Diff(before, s.externalObjects()); diff != "" {
		s.Errorf("deleting the namespace changed the simulators (-before +after):\n%s", diff)
	}
}

// whatRuns describes all that must outlive the package: external objects, Secrets' data, and workloads.
func (s *stack) whatRuns() []string {
	creates := fmt.Sprint(s.aws.Count(sim.Call{Op: "CreateFargateProfile"}), s.serviceManager.Count(sim.Call{Op: "Create"}), s.operators.Server("platform", "logs").Count(sim.Call{Op: http.MethodPut}))
	objects := s.sh(`for namespace in platform team-a team-b istio-system; do
		kubectl -n $namespace get secrets -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.uid} {.data}{"\n"}{end}'
		kubectl -n $namespace get deployments,elasticsearches.elasticsearch.k8s.elastic.co -o jsonpath='{range .items[*]}{.metadata.uid} {.metadata.generation}{"\n"}{end}'
	done`)
	return slices.Concat(s.externalObjects(), strings.Split(objects, "\n"), []string{creates})
}

// deleteThePackage is the harder order, in which Crossplane stops the provider before it has let go of anything.
func (s *stack) deleteThePackage() {
	s.Setenv("MANIFESTS", built("everything.json"))
	s.sh(`kubectl get clusterproviderconfig.appstack.crossplane.io default \
			-o jsonpath='{"{"}"apiVersion": "{.apiVersion}", "kind": "{.kind}", "metadata": {"{"}"name": "default"{"}"}, "spec": {.spec}{"}"}' >"$MANIFESTS"
		kubectl get managed -A -o jsonpath='{range .items[*]}{.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration}{end}' >>"$MANIFESTS"`)
	const names = managed + " -o jsonpath='{.items[*].metadata.name}'"
	resources, before := s.sh(names), s.whatRuns()

	s.sh("kubectl delete provider.pkg provider-appstack")
	s.await(`[ -z "$(kubectl -n crossplane-system get pods -l pkg.crossplane.io/provider -o name)" ]`)
	s.await(`! kubectl get crds -o jsonpath='{range .items[*]}{.metadata.name}={.metadata.deletionTimestamp}{"\n"}{end}' | grep 'appstack\.crossplane\.io=$'`)
	s.Log("left without a provider:\n" + s.sh("kubectl get crds -o name | grep appstack.crossplane.io || true"))
	// This spares the minute in which the old pod's lease runs out.
	s.sh("kubectl -n crossplane-system delete lease crossplane-leader-election-provider-appstack")

	s.sh(`crossplane xpkg install provider "$REGISTRY/provider-appstack:v0.0.2" provider-appstack --runtime-config provider-appstack --wait 3m`)
	s.follow("operations/uninstall.md", "Take everything up again")
	s.await("kubectl wait managed --all -A --for condition=Ready --timeout 20s; kubectl wait managed --all -A --for condition=Synced --timeout 20s")
	if diff := cmp.Diff(resources, s.sh(names)); diff != "" {
		s.Errorf("the resources (-before +after):\n%s", diff)
	}
	if diff := cmp.Diff(before, s.whatRuns()); diff != "" {
		s.Errorf("installing again changed (-before +after):\n%s", diff)
	}
}

func (s *stack) uninstall() {
	before := s.whatRuns()
	s.follow("operations/uninstall.md", "Uninstall")
	s.await(`! kubectl get crds -o name | grep '\.appstack\.crossplane\.io$'`)
	if left := s.sh("kubectl get secrets -A -o jsonpath='{.items[*].metadata.finalizers} {.items[*].metadata.ownerReferences[*].apiVersion}'"); strings.Contains(left, "appstack") {
		s.Errorf("Secrets still have our finalizers or owners: %s", left)
	}
	if diff := cmp.Diff(before, s.whatRuns()); diff != "" {
		s.Errorf("uninstalling changed (-before +after):\n%s", diff)
	}
}
