//go:build real

// Package searchclients_test runs real log shippers and trace stores as the recipes in examples/search/clients
// say, with the provider's own Secrets. ECK, Elasticsearch and the kubelet are simulated.
package searchclients_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, prepare)) }

func prepare(ctx context.Context, c *sandbox.Cluster) error {
	if err := c.Install(operatorsim.CRDs()...); err != nil {
		return err
	}
	return harness.ApplyRBAC(ctx, c)
}

// A fixture is the examples' cluster logs with one recipe. The test's namespace stands in for platform.
type fixture struct {
	*harness.Env

	// observability stands in for the namespace of that name.
	observability string
	server        *searchsim.Server
	association   *searchv1alpha1.Association
	// workload is the recipe's DaemonSet or Deployment.
	workload *unstructured.Unstructured
	// edits change the text of each example before it is applied.
	edits []func(string) string

	mu       sync.Mutex
	refusals []string
}

// newFixture applies a recipe, and waits for its Secret.
func newFixture(t *testing.T, recipe string, edits ...func(string) string) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{Env: harness.New(t), edits: edits}
	f.observability = f.Namespace + "-clients"
	f.Plant(searchsim.SecretPrefix)
	f.startCluster()

	for _, u := range f.applyExample("clients/" + recipe + ".yaml") {
		if u.GetKind() == "DaemonSet" || u.GetKind() == "Deployment" {
			f.workload = u
		}
	}
	f.association = &searchv1alpha1.Association{}
	f.association.Namespace, f.association.Name = f.observability, recipe
	f.Await(f.association, harness.Ready())
	return f
}

func (f *fixture) startCluster() {
	f.Helper()
	operators, err := operatorsim.Start(f.Admin, operatorsim.Options{Namespaces: []string{f.Namespace}, Observe: f.observe})
	f.Must(err)
	f.Cleanup(operators.Stop)
	f.Must(f.Apply(`
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: $NS}
spec:
  ownerID: test
  trustedNamespaces: [$NS]
  kubernetes: {credentials: {source: InjectedIdentity}}`))
	f.Start(func(o *provider.Options) { o.Resolve = operators.Resolve })

	f.applyExample("access.yaml")
	f.applyExample("searchcluster.yaml")
	logs := &searchv1alpha1.SearchCluster{ObjectMeta: f.Meta("logs")}
	f.Await(logs, harness.Ready())

	// A client could not resolve the Service's name.
	f.server = operators.Server(f.Namespace, logs.Name)
	f.Edit(logs, func() { logs.Spec.ForProvider.URL = f.server.URL })
	f.AwaitSettled(logs)
}

// applyExample applies a file of examples/search in the test's namespaces, and for the test's provider.
func (f *fixture) applyExample(file string) []*unstructured.Unstructured {
	f.Helper()
	content, err := os.ReadFile(filepath.Join(needs.Checkout(), "examples", "search", file))
	f.Must(err)
	example := strings.NewReplacer("platform", f.Namespace, "observability", f.observability).Replace(string(content))
	for _, edit := range f.edits {
		example = edit(example)
	}
	objects, err := sandbox.Decode([]byte(example))
	f.Must(err)
	for _, u := range objects {
		if u.GroupVersionKind().Group == searchv1alpha1.Group {
			u.SetLabels(f.Meta("").Labels)
			config := map[string]string{"kind": v1alpha1.ClusterProviderConfigKind, "name": f.Namespace}
			f.Must(unstructured.SetNestedStringMap(u.Object, config, "spec", "providerConfigRef"))
		}
	}
	f.Must(sandbox.Apply(f.Context(), f.Client, objects...))
	return objects
}

// observe notes what the server refuses, within bulk requests too. The provider's own calls are left out.
func (f *fixture) observe(_ searchsim.Flavor, r *http.Request, _ []byte, status int, reply []byte) {
	failed := status >= http.StatusBadRequest || bytes.Contains(reply, []byte(`"error":`))
	if failed && !strings.HasPrefix(r.URL.Path, "/_security/") {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.refusals = append(f.refusals, fmt.Sprintf("%s %s: %d %s", r.Method, r.URL.RequestURI(), status, reply))
	}
}

// takeRefusals returns those since the last call.
func (f *fixture) takeRefusals() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	taken := f.refusals
	f.refusals = nil
	return taken
}

func (f *fixture) checkNothingWasRefused() {
	f.Helper()
	f.Check(harness.Diff("refused requests", nil, f.takeRefusals()))
}

// awaitDocuments waits until the indices that match a pattern have so many documents in all.
func (f *fixture) awaitDocuments(pattern string, want int) {
	f.Helper()
	f.Eventually(func() string {
		indices, got := f.server.Indices(), 0
		for index, documents := range indices {
			if matches, _ := path.Match(pattern, index); matches {
				got += documents
			}
		}
		return harness.Diff(fmt.Sprintf("documents in %s, of %v", pattern, indices), want, got)
	})
}

// rotate waits until the Secret has a new key. The old one still works.
func (f *fixture) rotate() {
	f.Helper()
	f.Must(f.Reload(f.association))
	old := f.association.Status.AtProvider.SecretHash
	f.Annotate(f.association, v1alpha1.AnnotationRotate, "1")
	f.Eventually(func() string {
		f.Must(f.Reload(f.association))
		return harness.Diff("the Secret has changed", true, f.association.Status.AtProvider.SecretHash != old)
	})
}

// endOverlap waits until the old key is revoked.
func (f *fixture) endOverlap() {
	f.Helper()
	f.Must(f.Client.Patch(f.Context(), f.association, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"forProvider":{"rotation":{"overlap":"1s"}}}}`))))
	f.Eventually(func() string { return harness.Diff("keys that work", 1, len(f.server.APIKeys())) })
}
