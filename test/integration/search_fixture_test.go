package integration

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
	"github.com/providerappstack/provider-appstack/test/openapi"
)

type (
	searchCluster = searchv1alpha1.SearchCluster
	association   = searchv1alpha1.Association
)

// An operatorCase is an operator, with a small cluster and the type of its object.
type operatorCase struct{ spec, apiVersion, kind string }

var (
	eck           = operatorCase{"{operator: ECK, version: 9.1.0, nodePools: [{name: hot, count: 3, storage: {size: 10Gi}}]}", "elasticsearch.k8s.elastic.co/v1", "Elasticsearch"}
	openSearch    = operatorCase{"{operator: OpenSearch, version: 3.2.0, nodePools: [{name: hot, count: 3, storage: {size: 10Gi}}]}", "opensearch.org/v1", "OpenSearchCluster"}
	openShift     = operatorCase{"{operator: OpenShift, nodePools: [{name: hot, count: 3, storage: {size: 10Gi}}]}", "logging.openshift.io/v1", "Elasticsearch"}
	operatorCases = map[string]operatorCase{"ECK": eck, "OpenSearch": openSearch, "OpenShift": openShift}
)

// ownIndices are the rights that use alone allows, in the test's namespace.
const ownIndices = `indices: [{patterns: ["$NS.*"], privileges: [read, write, createIndex]}]`

// operatorCRDs returns the operators' real CRDs, or stand-ins where those are not at hand.
func operatorCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	if data, found := needs.DataFolder(); found {
		return sandbox.LoadCRDs(os.DirFS(filepath.Join(data, "search", "crds")))
	}
	crds := operatorsim.CRDs()
	for _, c := range componentCases {
		crds = append(crds, c.standInCRD())
	}
	return crds, nil
}

// A search is a test with the three operators, and a ClusterProviderConfig for this cluster.
type search struct {
	*harness.Env

	operators *operatorsim.Operators
	config    *v1alpha1.ClusterProviderConfig
	// observe checks each exchange against the engines' OpenAPI files, if those are at hand.
	observe searchsim.Observer
}

func newSearch(t *testing.T) *search {
	t.Helper()
	return searchWithOperators(oneNamespace(t))
}

func searchWithOperators(env *harness.Env) *search {
	env.Helper()
	e := searchIn(env)
	e.startOperators(env)
	return e
}

func searchIn(env *harness.Env) *search {
	env.Helper()
	e := &search{Env: env}
	if dir, ok := needs.OptionalData(env, "search/openapi"); ok {
		e.observe = openapi.Checker(env.TB, dir)
	}
	e.Plant(searchsim.SecretPrefix)
	e.Plant("PRIVATE KEY")
	e.config = &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.config.Spec.Settings = v1alpha1.Settings{OwnerID: ownerID, Kubernetes: &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceInjectedIdentity}}}
	e.config.Spec.TrustedNamespaces = []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(e.Namespace)}
	e.Create(e.config)
	return e
}

func (e *search) startOperators(in *harness.Env, more ...string) {
	e.Helper()
	var err error
	e.operators, err = operatorsim.Start(in.Admin, operatorsim.Options{Namespaces: append(more, e.Namespace), Observe: e.observe})
	e.Must(err)
	e.Cleanup(func() {
		if err := e.operators.Err(); err != nil && e.Failed() {
			e.Log("the operators' errors:", err)
		}
		e.operators.Stop()
	})
}

// each runs a test for each case, in a search of its own.
func each[T any](t *testing.T, cases map[string]T, test func(e *search, tc T)) {
	t.Helper()
	t.Parallel()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) { test(newSearch(t), tc) })
	}
}

func (e *search) start(options ...harness.Option) *harness.Provider {
	e.Helper()
	return e.Start(append(options, func(o *provider.Options) { o.Resolve = e.resolve })...)
}

// resolve keeps a Service that no operator runs from being looked up anywhere.
func (e *search) resolve(address string) string {
	if e.operators != nil {
		address = e.operators.Resolve(address)
	}
	if !strings.HasPrefix(address, "127.0.0.1:") {
		return "no-port"
	}
	return address
}

func decodeInto[T any](e *search, document string, into *T) {
	e.Helper()
	e.Must(yaml.UnmarshalStrict(toJSON(e.Env, document), into))
}

func (e *search) configRef() *xpv2.ProviderConfigReference {
	return &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: e.config.Name}
}

func (e *search) cluster(name, spec string, edits ...func(*searchCluster)) *searchCluster {
	e.Helper()
	c := &searchCluster{ObjectMeta: e.Meta(name)}
	c.Spec.ProviderConfigReference = e.configRef()
	decodeInto(e, spec, &c.Spec.ForProvider)
	for _, edit := range edits {
		edit(c)
	}
	e.Create(c)
	return c
}

// logs creates the cluster logs, and returns it and its server once it has settled.
func (e *search) logs(d operatorCase, edits ...func(*searchCluster)) (*searchCluster, *searchsim.Server) {
	e.Helper()
	c := e.cluster("logs", d.spec, edits...)
	e.AwaitSettled(c)
	return c, e.operators.Server(e.Namespace, "logs")
}

// associate creates an Association with a Secret of its own name, by default to logs.
func (e *search) associate(name, fields string, edits ...func(*association)) *association {
	e.Helper()
	a := &association{ObjectMeta: e.Meta(name)}
	a.Spec.ProviderConfigReference, a.Spec.WriteConnectionSecretToReference = e.configRef(), &xpv2.LocalSecretReference{Name: name}
	decodeInto(e, "{"+fields+"}", &a.Spec.ForProvider)
	if p := &a.Spec.ForProvider; p.TargetRef == nil && p.TargetSelector == nil {
		p.TargetRef = &searchv1alpha1.TargetReference{Name: "logs"}
	}
	for _, edit := range edits {
		edit(a)
	}
	e.Create(a)
	return a
}

func (e *search) established(name, fields string, edits ...func(*association)) *association {
	e.Helper()
	a := e.associate(name, fields, edits...)
	e.AwaitSettled(a)
	e.Await(a, harness.Is(ready, "Established"))
	return a
}

func pending(says ...string) harness.Want { return harness.Not(ready, "Pending", says...) }
func failed(says ...string) harness.Want  { return harness.Not(ready, "Failed", says...) }

// patch applies a merge patch in YAML.
func (e *search) patch(obj client.Object, document string) {
	e.Helper()
	e.Must(e.Client.Patch(e.Context(), obj, client.RawPatch(types.MergePatchType, toJSON(e.Env, document))))
}

// object returns an operator's object, which is empty if it does not exist.
func (e *search) object(d operatorCase, name string) *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetAPIVersion(d.apiVersion)
	u.SetKind(d.kind)
	u.SetNamespace(e.Namespace)
	u.SetName(name)
	_ = e.Reload(u)
	return u
}

// awaitFields waits until paths of the object logs have these values, with "" for none.
func (e *search) awaitFields(d operatorCase, want map[string]string) {
	e.Helper()
	e.Eventually(func() string {
		paved, have := fieldpath.Pave(e.object(d, "logs").Object), map[string]string{}
		for path := range want {
			have[path] = ""
			if value, err := paved.GetValue(path); err == nil {
				have[path] = fmt.Sprint(value)
			}
		}
		return harness.Diff("the operator's object", want, have)
	})
}

// externalCluster starts a cluster that no operator runs, and describes it in the Secret ext.
func (e *search) externalCluster(flavor searchsim.Flavor) (*searchsim.Server, *corev1.Secret) {
	e.Helper()
	server := searchsim.Start(searchsim.Options{Flavor: flavor, Observe: e.observe})
	e.Cleanup(server.Close)
	data := map[string]string{"url": server.URL, "ca.crt": server.CA()}
	if flavor == searchsim.Serverless {
		data["api-key"] = server.AdminAPIKey()
	} else {
		data["username"], data["password"] = server.Admin()
	}
	return server, e.Secret("ext", data)
}

const toExt = "targetRef: {kind: Secret, name: ext}, "

func (e *search) secretOf(a *association) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: a.Namespace, Name: a.SecretName()}}
	_ = e.Reload(secret)
	return secret
}

// A login is what an application has read from its Secret.
type login map[string]string

func (e *search) login(a *association) login { return harness.Strings(e.secretOf(a)) }

func (l login) keys() []string { return slices.Sorted(maps.Keys(l)) }

func (l login) secret() string { return cmp.Or(l["password"], l["api-key"], l["token"], l["tls.key"]) }

// try does what an application would with nothing but its Secret. It returns 0 for no reply.
func (e *search) try(l login, method, path string) int {
	body := "{}"
	if method == http.MethodGet {
		body = ""
	}
	status, _ := e.send(l, method, path, body)
	return status
}

// send is try with a body, and also returns that of the reply.
func (e *search) send(l login, method, path, body string) (int, string) {
	address, err := url.Parse(l["url"])
	if err != nil || address.Host == "" {
		return 0, ""
	}
	settings := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: address.Hostname()}
	settings.RootCAs.AppendCertsFromPEM([]byte(l["ca.crt"]))
	if pair, err := tls.X509KeyPair([]byte(l["tls.crt"]), []byte(l["tls.key"])); err == nil {
		settings.Certificates = []tls.Certificate{pair}
	}
	r, _ := http.NewRequestWithContext(e.Context(), method, address.Scheme+"://"+e.resolve(address.Host)+strings.ReplaceAll(path, "$NS", e.Namespace), strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	switch {
	case l["username"] != "":
		r.SetBasicAuth(l["username"], l["password"])
	case l["api-key"] != "":
		r.Header.Set("Authorization", "ApiKey "+l["api-key"])
	case l["token"] != "":
		r.Header.Set("Authorization", "Bearer "+l["token"])
	}
	reply, err := (&http.Transport{TLSClientConfig: settings, DisableKeepAlives: true}).RoundTrip(r)
	if err != nil {
		return 0, ""
	}
	defer func() { _ = reply.Body.Close() }()
	answer, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(answer)
}

// awaitRead waits until a search of an index gets a status.
func (e *search) awaitRead(l login, index string, want int) {
	e.Helper()
	e.Eventually(func() string {
		return harness.Diff("status of a search in "+index, want, e.try(l, http.MethodGet, "/"+index+"/_search"))
	})
}

// awaitNew waits until a has settled on another credential than old, and returns that.
func (e *search) awaitNew(a *association, old login) login {
	e.Helper()
	e.Eventually(func() string {
		if now := e.login(a).secret(); now == "" || now == old.secret() {
			_ = e.Reload(a)
			return fmt.Sprintf("%s has no new credential: %+v", a.Name, a.Status)
		}
		return ""
	})
	e.AwaitSettled(a)
	return e.login(a)
}

// awaitLeft waits until the server has so many users, roles, keys and tokens in all.
func (e *search) awaitLeft(server *searchsim.Server, want int) {
	e.Helper()
	e.Eventually(func() string {
		return harness.Diff(fmt.Sprint("the number of ", server.Left()), want, len(server.Left()))
	})
}

// checkNoWrites checks that further reconciles write nothing but access reviews.
func (e *search) checkNoWrites(running *harness.Provider, names ...string) {
	e.Helper()
	writes := func() []string {
		return slices.DeleteFunc(running.Writes(), func(w string) bool {
			return !strings.Contains(w, "/namespaces/"+e.Namespace) || strings.Contains(w, "providerconfig") || strings.Contains(w, "/events")
		})
	}
	running.AwaitRest(names...)
	before := len(writes())
	running.AwaitReconciles(5, names...)
	e.Check(harness.Diff("writes in a steady state", nil, writes()[before:]))
}
