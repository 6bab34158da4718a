package integration

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// installOperator installs the CRDs of one API group.
func installOperator(e *harness.Env, group string) {
	e.Helper()
	all, err := operatorCRDs()
	e.Must(err)
	e.Must(e.Install(slices.DeleteFunc(all, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Group != group })...))
}

// kubeconfigFor returns the provider's kubeconfig for another cluster.
func kubeconfigFor(e, remote *harness.Env) []byte {
	e.Helper()
	path := filepath.Join(e.TempDir(), "kubeconfig")
	e.Must(controlplane.WriteKubeconfig(remote.Provider, path))
	kubeconfig, err := os.ReadFile(path)
	e.Must(err)
	e.Plant(remote.Provider.BearerToken)
	return kubeconfig
}

// The other cluster has only the older API group, and grants rights in one namespace.
func TestSearchInAnotherCluster(t *testing.T) {
	t.Parallel()
	e, remote := searchIn(harness.New(t)), harness.NewBare(t)
	kubeconfig := kubeconfigFor(e.Env, remote)
	secret := e.Secret("kubeconfig", map[string]string{"config": "\ufeff" + strings.ReplaceAll(string(kubeconfig), "\n", "\r\n")})
	credentials := v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceSecret, SecretRef: &v1alpha1.SecretRef{Name: "kubeconfig", Key: "config"}}
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: e.Meta("own"), Spec: v1alpha1.ProviderConfigSpec{Settings: v1alpha1.Settings{OwnerID: ownerID, Kubernetes: &v1alpha1.Kubernetes{Credentials: credentials}}}})

	running := e.start()
	c := e.cluster("logs", openSearch.spec, func(c *searchCluster) {
		c.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: "own"}
	})
	e.Await(c, harness.Waiting("the OpenSearch operator to be installed", "opensearchclusters.opensearch.org or opensearchclusters.opensearch.opster.io"))
	installOperator(remote, "opensearch.opster.io")
	e.Await(c, harness.Invalid("the kubeconfig's user may not read", "cluster/rbac-search.yaml"))

	running.Stop()
	e.Must(harness.ApplyRBAC(t.Context(), remote.Cluster))
	remote.Delete(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "provider-appstack:search"}})
	remote.AddNamespace(e.Namespace)
	remote.Create(&rbacv1.RoleBinding{
		ObjectMeta: e.Meta("search"), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "provider-appstack:search"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: controlplane.ProviderNamespace, Name: controlplane.ProviderName}},
	})
	e.startOperators(remote)
	e.start()
	e.AwaitSettled(c)
	e.Check(harness.Diff("an object in this cluster", "", e.object(openSearch, "logs").GetUID()))

	a := e.established("app", "credential: {"+ownIndices+"}")
	release := e.operators.Hold(e.Namespace, "logs")
	e.Await(c, harness.Not(ready, ""))
	release()
	server := e.operators.Server(e.Namespace, "logs")
	server.RotateCA()
	e.operators.Sync(e.Namespace, "logs")
	e.Eventually(func() string { return harness.Diff("ca.crt", server.CA(), e.login(a)["ca.crt"]) })
	e.awaitRead(e.login(a), "$NS.x", 200)

	e.Edit(secret, func() {
		secret.Data["config"] = []byte(strings.Replace(string(kubeconfig), "token:", "exec: {command: /bin/false}\n    token:", 1))
	})
	e.Await(c, harness.Invalid("names a command"), harness.Ready())
	e.Edit(secret, func() { secret.Data["config"] = kubeconfig })
	e.Delete(c)
	e.Delete(a)
	e.AwaitGone(c)
	e.Check(harness.Diff("left", nil, server.Left()))
}

func TestSearchWithoutOperatorOrRights(t *testing.T) {
	t.Parallel()
	env := harness.NewBare(t)
	env.Must(env.Install(env.CRDs...))
	e := searchIn(env)
	e.start(harness.Poll(fastPoll))
	c, a := e.cluster("logs", eck.spec), e.associate("app", "targetRef: {kind: Elasticsearch, name: logs}")
	e.Await(c, harness.Waiting("ECK to be installed"))
	e.Await(a, pending("ECK to be installed"))
	never := e.cluster("never", openShift.spec)
	e.Await(never, harness.Waiting("OpenShift's Elasticsearch operator"))
	e.Delete(never)
	e.AwaitGone(never)

	installOperator(env, "elasticsearch.k8s.elastic.co")
	e.Await(c, harness.Invalid("apply cluster/rbac-search.yaml"))
	e.Must(harness.ApplyRBAC(t.Context(), e.Cluster))
	e.Await(c, harness.Not(ready, xpv2.ReasonCreating, "0 of 3"))
	e.Await(a, pending("to have a node that runs"))
}
