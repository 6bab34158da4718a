//go:build real

package searchoperators_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

const (
	// The OpenSearch operator works on one cluster at a time, and its keys are slow to make.
	timeout  = 10 * time.Minute
	logLines = 15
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

func (f *fixture) secret(name string) map[string]string {
	f.Helper()
	secret := &corev1.Secret{ObjectMeta: f.Meta(name)}
	f.Must(f.Reload(secret))
	return harness.Strings(secret)
}
