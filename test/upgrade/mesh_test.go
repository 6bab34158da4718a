//go:build upgrade

package upgrade

import (
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/sandbox/meshsim"
)

const (
	stableIstio, canaryIstio = "1.29.6", "1.30.3"

	// These are spelled out, so that they do not follow a change to the provider's constants.
	meshLabel  = "mesh.appstack.crossplane.io/role"
	meshRecord = "mesh.appstack.crossplane.io/record"
)

var (
	deploymentKind = schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}
	meshKinds      = map[string][]string{
		"v1":                              {"ConfigMap", "Service", "ServiceAccount"},
		"apps/v1":                         {"DaemonSet", "Deployment"},
		"autoscaling/v2":                  {"HorizontalPodAutoscaler"},
		"policy/v1":                       {"PodDisruptionBudget"},
		"rbac.authorization.k8s.io/v1":    {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
		"admissionregistration.k8s.io/v1": {"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"},
		"apiextensions.k8s.io/v1":         {"CustomResourceDefinition"},
	}
)

type mesh struct{ *cluster }

// startIstioMirror returns a releaseURL. It skips the test if Istio's charts are not at hand.
func startIstioMirror(t *testing.T) string {
	t.Helper()
	archives := map[string][]byte{stableIstio: istiotest.Archive(t, stableIstio), canaryIstio: istiotest.Archive(t, canaryIstio)}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(archives[path.Base(r.URL.Path)]) }))
	t.Cleanup(mirror.Close)
	return mirror.URL + "/{version}"
}

func startMesh(c *cluster, releaseURL string) *mesh {
	simulator, err := meshsim.Start(c.Admin, 0)
	c.Must(err)
	c.Cleanup(simulator.Stop)
	c.configure("istio: {releaseURL: '" + releaseURL + "'}")
	return &mesh{c}
}

func (m *mesh) create() {
	m.apply("mesh-stable.yaml", "$VERSION", stableIstio)
	m.awaitHealthy(m.resource("ControlPlane", "stable"))
	m.apply("mesh-canary.yaml", "$VERSION", canaryIstio)
	m.awaitHealthy(m.resource("ControlPlane", "canary"))
}

func (m *mesh) objects() objects {
	all := objects{}
	for apiVersion, kinds := range meshKinds {
		for _, kind := range kinds {
			for _, u := range m.list(schema.FromAPIVersionAndKind(apiVersion, kind), client.HasLabels{meshLabel}) {
				// Istio's CRDs stay by design, but with no holder.
				unheld := kind == "CustomResourceDefinition" && strings.Contains(u.GetAnnotations()[meshRecord], `"holders":[]`)
				if !unheld {
					all[id(u)] = fieldsOfObject(u)
				}
			}
		}
	}
	return all
}

// writes has no counts, since objects shows each write to a mesh.
func (*mesh) writes() map[string]int { return nil }

// edit drops a field, which goes only if today's field manager is the release's.
func (m *mesh) edit() {
	istiod := func() fields { return fieldsOfObject(m.get(deploymentKind, "istio-system", "istiod-canary")) }
	m.checkRemoves(m.resource("ControlPlane", "canary"), "{istioOperator: {components: {pilot: null}}}", istiod,
		"spec.template.metadata.annotations.example.org/tier")
}
