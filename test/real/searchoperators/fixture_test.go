//go:build real

package searchoperators_test

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const (
	// The operators wait up to 30 seconds between two steps, and some changes take many.
	timeout  = 5 * time.Minute
	logLines = 15

	// clusterName is the name of each test's search cluster, and poolName that of its pool.
	clusterName, poolName = "logs", "all"
)

// A fixture is a namespace with a provider, for a test of one operator.
type fixture struct {
	*harness.Env

	operator *operator
	provider *harness.Provider
}

// newFixture starts a parallel test, or skips it.
func newFixture(t *testing.T, o *operator) *fixture {
	t.Helper()
	needs.Path(t, o.binaryVariable, "the binary of the "+o.name+" operator")
	needs.Path(t, o.sourceVariable, "the source folder of the "+o.name+" operator")
	if !isolated() {
		harness.Missing(t, "not run: it needs Linux, unshare, ip, and the right to make user, network and mount namespaces")
	}
	t.Parallel()
	f := &fixture{Env: harness.NewConfined(t), operator: o}
	f.Timeout = timeout
	f.Plant(searchsim.SecretPrefix)
	f.Plant("PRIVATE KEY")
	f.Must(f.Apply(`
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: $NS}
spec:
  ownerID: test
  trustedNamespaces: [$NS]
  kubernetes: {credentials: {source: InjectedIdentity}}`))
	f.provider = f.Start()
	f.Cleanup(f.explainFailure)
	return f
}

func (f *fixture) explainFailure() {
	if !f.Failed() {
		return
	}
	lines := slices.DeleteFunc(strings.Split(shared.operators[f.operator].Output(), "\n"), func(line string) bool {
		return !strings.Contains(line, f.Namespace)
	})
	f.Logf("the operator's last words:\n%s", strings.Join(lines[max(0, len(lines)-logLines):], "\n"))
}

func (f *fixture) config() *xpv2.ProviderConfigReference {
	return &xpv2.ProviderConfigReference{Kind: appstack.ClusterProviderConfigKind, Name: f.Namespace}
}

// newCluster returns a SearchCluster that is not yet created. Its pool has three nodes.
func (f *fixture) newCluster(version string) *v1alpha1.SearchCluster {
	c := &v1alpha1.SearchCluster{ObjectMeta: f.Meta(clusterName)}
	c.Spec.ProviderConfigReference = f.config()
	c.Spec.ForProvider = v1alpha1.SearchClusterParameters{
		Operator:  v1alpha1.Operator(f.operator.name),
		Version:   version,
		NodePools: []v1alpha1.NodePool{{Name: poolName, Count: 3}},
	}
	return c
}

// runCluster creates a SearchCluster, and waits until it runs.
func (f *fixture) runCluster(c *v1alpha1.SearchCluster) *v1alpha1.SearchCluster {
	f.Helper()
	f.Create(c)
	f.awaitRunning(c)
	return c
}

// awaitRunning waits until the pods are those that c asks for, and its status says so.
func (f *fixture) awaitRunning(c *v1alpha1.SearchCluster) {
	f.Helper()
	spec := c.Spec.ForProvider
	want := map[string]string{}
	for i := range spec.NodePools[0].Count {
		want[f.nodeName(i)] = spec.Version
	}
	f.Eventually(func() string {
		have := map[string]string{}
		for _, pod := range f.server().members(f.Context()) {
			have[pod.Name] = version(&pod)
		}
		return harness.Diff("the versions of the running nodes", want, have)
	})
	f.Eventually(func() string {
		f.AwaitSettled(c)
		status := c.Status.AtProvider
		return cmp.Or(
			harness.Diff("the version", spec.Version, status.Version),
			harness.Diff("the health", "green", status.Health),
			harness.Diff("the available nodes", spec.NodePools[0].Count, status.AvailableNodes),
		)
	})
}

func (f *fixture) nodeName(ordinal int32) string {
	return fmt.Sprintf("%s%s%s-%d", clusterName, f.operator.poolInfix, poolName, ordinal)
}

func (f *fixture) server() *server {
	return shared.nodes.server(f.operator, client.ObjectKey{Namespace: f.Namespace, Name: clusterName})
}

// object returns the operator's object for the cluster, with nothing but its type and name.
func (f *fixture) object() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(f.operator.kind)
	u.SetNamespace(f.Namespace)
	u.SetName(clusterName)
	return u
}

// add creates one object from YAML, in the test's namespace.
func (f *fixture) add(manifest string) *unstructured.Unstructured {
	f.Helper()
	objects, err := sandbox.Decode([]byte(manifest))
	f.Must(err)
	objects[0].SetNamespace(f.Namespace)
	f.Create(objects[0])
	return objects[0]
}

// field reads u again, and returns the text at a path, or "" if there is none.
func (f *fixture) field(u *unstructured.Unstructured, path string) string {
	f.Helper()
	f.Must(f.Reload(u))
	text, _ := fieldpath.Pave(u.Object).GetString(path)
	return text
}

func (f *fixture) awaitField(u *unstructured.Unstructured, path, want string) {
	f.Helper()
	f.Eventually(func() string { return harness.Diff(path+" of "+u.GetName(), want, f.field(u, path)) })
}

// associate creates an Association with a Secret of its own name. spec is its forProvider, in YAML.
func (f *fixture) associate(name, spec string) *v1alpha1.Association {
	f.Helper()
	a := &v1alpha1.Association{ObjectMeta: f.Meta(name)}
	a.Spec.ProviderConfigReference = f.config()
	a.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: name}
	f.Must(yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "$NS", f.Namespace)), &a.Spec.ForProvider))
	f.Create(a)
	return a
}

// awaitEstablished returns the data of a's Secret.
func (f *fixture) awaitEstablished(a *v1alpha1.Association) map[string]string {
	f.Helper()
	f.AwaitSettled(a)
	f.Await(a, harness.Is(xpv2.TypeReady, v1alpha1.ReasonEstablished))
	return f.secret(a.SecretName())
}

func (f *fixture) secret(name string) map[string]string {
	f.Helper()
	secret := &corev1.Secret{ObjectMeta: f.Meta(name)}
	f.Must(f.Reload(secret))
	return harness.Strings(secret)
}

// request does what an application would with nothing but its Secret. It returns the reply's status, or an error's text.
func (f *fixture) request(secret map[string]string, method, path string) string {
	f.Helper()
	r, err := http.NewRequestWithContext(f.Context(), method, secret["url"]+path, strings.NewReader("{}"))
	f.Must(err)
	r.Header.Set("Content-Type", "application/json")
	if key := secret["api-key"]; key != "" {
		r.Header.Set("Authorization", "ApiKey "+key)
	} else {
		r.SetBasicAuth(secret["username"], secret["password"])
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(secret["ca.crt"]))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	reply, err := transport.RoundTrip(r)
	if err != nil {
		return err.Error()
	}
	_ = reply.Body.Close()
	return reply.Status
}
