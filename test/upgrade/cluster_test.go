//go:build upgrade

package upgrade

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// The manifests in testdata use these namespaces.
const (
	namespace         = "apps"
	consumerNamespace = "consumers"
)

// A cluster is an API server on which one provider runs at a time.
type cluster struct {
	*harness.Env

	// kinds are the release's managed kinds, by name.
	kinds map[string]schema.GroupVersionKind
	// applied has the annotations that users set on each object, by its ID.
	applied map[string]map[string]string

	provider       *process.Process
	metricsAddress string
}

// newCluster installs a release's CRDs and RBAC. The RBAC stays through the upgrade, since
// a new package does not replace it.
func newCluster(t *testing.T, release build) *cluster {
	t.Helper()
	c := &cluster{Env: harness.NewBare(t), kinds: map[string]schema.GroupVersionKind{}, applied: map[string]map[string]string{}}
	crds := release.crds(t)
	c.Must(c.Install(crds...))
	for _, crd := range crds {
		if names := crd.Spec.Names; slices.Contains(names.Categories, "managed") {
			c.kinds[names.Kind] = schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: names.Kind}
		}
	}
	c.Must(sandbox.Apply(t.Context(), c.Client, release.manifests(t, "cluster/rbac-*.yaml")...))
	c.AwaitRBAC()
	c.apply("config.yaml")
	return c
}

// startProvider polls once an hour, so that only a request, a watch or a timer starts a reconcile.
func (c *cluster) startProvider(b build) {
	c.Helper()
	kubeconfig := filepath.Join(c.TempDir(), "kubeconfig")
	c.Must(controlplane.WriteKubeconfig(c.Provider, kubeconfig))
	addresses, err := process.FreeAddresses(c.Context(), 1)
	c.Must(err)
	c.metricsAddress = addresses[0]

	cmd, err := b.command("provider", "--poll=1h", "--poll-state-metric=1s", "--allow-loopback",
		"--metrics-bind-address="+c.metricsAddress, "--health-probe-bind-address=0")
	c.Must(err)
	cmd.Env = append(cmd.Env, "KUBECONFIG="+kubeconfig)
	c.provider = c.Run(cmd)
	c.Must(c.provider.Await(c.Context(), process.Listening(c.metricsAddress)))
}

func (c *cluster) stopProvider() {
	c.Helper()
	if code := c.provider.Stop(syscall.SIGTERM); code != 0 {
		c.Fatalf("the provider exited with %d:\n%s", code, c.provider.Output())
	}
}

// apply applies a file of testdata. Replacements are pairs of a placeholder and its value.
func (c *cluster) apply(file string, replacements ...string) {
	c.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", file))
	c.Must(err)
	objects, err := sandbox.Decode([]byte(strings.NewReplacer(replacements...).Replace(string(content))))
	c.Must(err)
	c.Must(sandbox.Apply(c.Context(), c.Client, objects...))
	for _, u := range objects {
		c.applied[id(u)] = u.GetAnnotations()
	}
}

// patch applies a merge patch in YAML.
func (c *cluster) patch(obj client.Object, patch string) {
	c.Helper()
	body, err := yaml.YAMLToJSON([]byte(patch))
	c.Must(err)
	c.Must(c.Client.Patch(c.Context(), obj, client.RawPatch(types.MergePatchType, body)))
}

// configure merges YAML into the spec of the default ClusterProviderConfig.
func (c *cluster) configure(spec string) {
	c.Helper()
	c.patch(&v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, "spec: {"+spec+"}")
}

func (c *cluster) createSecret(name string, data map[string]string) {
	c.Helper()
	c.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: data})
}

// get leaves an object unstructured, so that it keeps fields that today's types lack.
func (c *cluster) get(gvk schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	c.Helper()
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(gvk)
	c.Must(c.Client.Get(c.Context(), client.ObjectKey{Namespace: namespace, Name: name}, u))
	return u
}

func (c *cluster) list(gvk schema.GroupVersionKind, options ...client.ListOption) []*unstructured.Unstructured {
	c.Helper()
	list := listOf(gvk)
	c.Must(c.Client.List(c.Context(), list, options...))
	var all []*unstructured.Unstructured
	for i := range list.Items {
		all = append(all, &list.Items[i])
	}
	return all
}

func listOf(gvk schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	return list
}

func (c *cluster) resource(kind, name string) *unstructured.Unstructured {
	c.Helper()
	return c.get(c.kinds[kind], namespace, name)
}

// resources returns all managed resources.
func (c *cluster) resources() []*unstructured.Unstructured {
	c.Helper()
	var all []*unstructured.Unstructured
	for _, gvk := range c.kinds {
		all = append(all, c.list(gvk)...)
	}
	return all
}

var secretKind = corev1.SchemeGroupVersion.WithKind("Secret")

// secrets returns those of users and operators too, which must not change either.
func (c *cluster) secrets() []*unstructured.Unstructured {
	c.Helper()
	return slices.Concat(c.list(secretKind, client.InNamespace(namespace)), c.list(secretKind, client.InNamespace(consumerNamespace)))
}

// connectionSecret returns the Secret that a resource publishes. Each in testdata has one.
func (c *cluster) connectionSecret(resource *unstructured.Unstructured) *unstructured.Unstructured {
	c.Helper()
	name, _, err := unstructured.NestedString(resource.Object, "spec", "writeConnectionSecretToRef", "name")
	c.Must(err)
	return c.get(secretKind, resource.GetNamespace(), name)
}

// id names an object in a message.
func id(u *unstructured.Unstructured) string {
	return u.GetKind() + " " + strings.TrimPrefix(u.GetNamespace()+"/"+u.GetName(), "/")
}

// longName is as long as Kubernetes allows, so that names and owner marks made from it are cut.
var longName = strings.Repeat("long-", 50) + "end"
