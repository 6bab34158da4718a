package integration

import (
	"cmp"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// In the tests whose names begin with TestTenant, a user acts who has only the role edit in
// one namespace. An administrator prepares the test and checks the result.

func (e *eks) tenant() *eks {
	tenant := *e
	tenant.Env = e.Tenant(e.Namespace)
	return &tenant
}

func (e *btp) tenantOf(namespace string) *btp {
	tenant := *e
	tenant.Env = e.Tenant(namespace)
	return &tenant
}

func (e *search) tenantOf(namespace string) *search {
	tenant := *e
	tenant.Env = e.Tenant(namespace)
	return &tenant
}

// consumerTenant is consumer, and also returns the tenant of the second namespace.
func (e *btp) consumerTenant() (*btp, func(*binding)) {
	consumer := e.consumer()
	return e.tenantOf(e.Namespace + "-consumer"), consumer
}

func (e *search) consumerTenant() (*search, func(*association)) {
	consumer := e.consumer()
	return e.tenantOf(e.Namespace + "-consumer"), consumer
}

// A tenancy is a tenant's view of a test that spans the kinds.
type tenancy struct {
	*harness.Env

	admin *harness.Env
}

func newTenancy(t *testing.T) *tenancy {
	t.Helper()
	return tenancyIn(oneNamespace(t))
}

func tenancyIn(admin *harness.Env) *tenancy {
	return &tenancy{Env: admin.Tenant(admin.Namespace), admin: admin}
}

// start keeps the provider from downloading Istio, whatever goes wrong.
func (e *tenancy) start(options ...harness.Option) *harness.Provider {
	return e.admin.Start(append(options, func(o *provider.Options) {
		o.Releases = &release.Cache{Transport: http.NewFileTransport(http.Dir(e.TempDir()))}
	})...)
}

// A sample is a resource that acts through one section of a config. In its spec, $N is its name.
type sample struct{ group, kind, section, spec string }

// samples has each kind, and each way in which an Association finds its config.
var samples = map[string]sample{
	"profile":  {"eks", "FargateProfile", "aws", "forProvider: {region: " + region + ", clusterName: demo, podExecutionRoleArn: '" + podRole + "', selectors: [{namespace: apps}]}"},
	"instance": {"btp", "ServiceInstance", "serviceManager", "forProvider: {serviceOfferingName: postgres, servicePlanName: small}"},
	"binding":  {"btp", "ServiceBinding", "serviceManager", "forProvider: {serviceInstanceRef: {name: $N}}, writeConnectionSecretToRef: {name: $N-binding}"},
	"cluster":  {"search", "SearchCluster", "kubernetes", "forProvider: " + eck.spec},
	"to-ours":  {"search", "Association", "kubernetes", "forProvider: {targetRef: {name: $N}}, writeConnectionSecretToRef: {name: $N-to-ours}"},
	"to-ecks":  {"search", "Association", "kubernetes", "forProvider: {targetRef: {kind: Elasticsearch, name: logs}}, writeConnectionSecretToRef: {name: $N-to-ecks}"},
	"mesh":     {"mesh", "ControlPlane", "kubernetes", "forProvider: {version: 1.30.3}"},
}

// described needs nothing of its config, and takes its address from a Secret.
var described = sample{"search", "Association", "", "forProvider: {targetRef: {kind: Secret, name: $N}}, writeConnectionSecretToRef: {name: $N-described}"}

func (s sample) manifest(name, configKind, config string) string {
	suffix := ""
	if s.kind == "Association" {
		// Several samples are of this kind.
		suffix = s.spec[strings.LastIndex(s.spec, "$N")+2 : len(s.spec)-1]
	}
	return fmt.Sprintf("{apiVersion: %s.%s/v1alpha1, kind: %s, metadata: {namespace: $NS, name: %s, labels: {%s: $NS}}, spec: {providerConfigRef: {kind: %s, name: %s}, %s}}",
		s.group, v1alpha1.Group, s.kind, name+suffix, harness.Label, configKind, config, strings.ReplaceAll(s.spec, "$N", name))
}

func (e *tenancy) create(s sample, name, configKind, config string) resource.Managed {
	e.Helper()
	u := &unstructured.Unstructured{}
	e.Must(u.UnmarshalJSON(toJSON(e.Env, s.manifest(name, configKind, config))))
	typed, err := e.Client.Scheme().New(u.GroupVersionKind())
	e.Must(err)
	e.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed))
	mg := typed.(resource.Managed) //nolint:forcetypeassert // Every sample is one.
	e.Create(mg)
	return mg
}

// createAll creates the samples of one section, or of all, under their config's name.
func (e *tenancy) createAll(configKind, config, section string) map[string]resource.Managed {
	e.Helper()
	all := map[string]resource.Managed{}
	for key, s := range samples {
		if cmp.Or(section, s.section) == s.section {
			all[key] = e.create(s, config, configKind, config)
		}
	}
	return all
}

func (e *tenancy) awaitAll(all map[string]resource.Managed, wants ...harness.Want) {
	e.Helper()
	for _, mg := range all {
		e.Await(mg, wants...)
	}
}

// checkAdmission tries to create base with each patch applied.
func (e *tenancy) checkAdmission(t *testing.T, base string, cases map[string]admission) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			patched, err := jsonpatch.MergePatch(toJSON(e.Env, base), toJSON(e.Env, tc.patch))
			u := &unstructured.Unstructured{}
			if err == nil {
				err = u.UnmarshalJSON(patched)
			}
			if err != nil {
				t.Fatal(err)
			}
			tc.check(t, e.Client.Create(t.Context(), u, client.DryRunAll, client.FieldValidation("Strict")))
		})
	}
}

// An endpoint takes the place of a tenant's external systems, on loopback.
type endpoint struct {
	plain, secure *httptest.Server
	connections   atomic.Int64
}

func newEndpoint(e *harness.Env, handle http.HandlerFunc) *endpoint {
	p := &endpoint{plain: httptest.NewUnstartedServer(handle), secure: httptest.NewUnstartedServer(handle)}
	for _, server := range []*httptest.Server{p.plain, p.secure} {
		server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
			if state == http.StateNew {
				p.connections.Add(1)
			}
		}
		e.Cleanup(server.Close)
	}
	p.plain.Start()
	p.secure.StartTLS()
	return p
}

func (p *endpoint) ca() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.secure.Certificate().Raw}))
}

func (p *endpoint) kubeconfig(cluster, user string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Config, contexts: [{name: x, context: {cluster: x, user: x}}], clusters: [{name: x, cluster: {server: '%s', %s}}], users: [{name: x, user: {%s}}]}",
		p.secure.URL, cmp.Or(cluster, "certificate-authority-data: "+base64.StdEncoding.EncodeToString([]byte(p.ca()))), cmp.Or(user, "token: "+tenantsSecret))
}

func (p *endpoint) checkUnused(e *harness.Env) {
	e.Helper()
	e.Check(harness.Diff("connections to "+p.plain.URL, 0, p.connections.Load()))
}

const tenantsSecret = "the-tenants-own-secret"

// logins returns the data of a Secret with a key for each section of a config.
func (p *endpoint) logins() map[string]string {
	return map[string]string{
		"aws":            "[default]\naws_access_key_id = AKIAEXAMPLEEXAMPLE00\naws_secret_access_key = " + tenantsSecret,
		"serviceManager": fmt.Sprintf(`{"clientid": "c", "clientsecret": %q, "sm_url": %q, "url": %[2]q}`, tenantsSecret, p.plain.URL),
		"kubernetes":     p.kubeconfig("", ""),
	}
}

// description returns the data of the Secret that the sample described reads.
func (p *endpoint) description() map[string]string {
	return map[string]string{"url": p.secure.URL, "ca.crt": p.ca(), "username": "admin", "password": tenantsSecret}
}

// settings reads each section from the key of its name.
func (p *endpoint) settings(namespace, secret string) v1alpha1.Settings {
	ref := func(key string) *v1alpha1.SecretRef {
		return &v1alpha1.SecretRef{Namespace: namespace, Name: secret, Key: key}
	}
	return v1alpha1.Settings{
		OwnerID:        ownerID,
		AWS:            &v1alpha1.AWS{Credentials: v1alpha1.AWSCredentials{Source: v1alpha1.SourceSecret, SecretRef: ref("aws")}, Endpoint: &v1alpha1.AWSEndpoint{URL: p.plain.URL}},
		ServiceManager: &v1alpha1.ServiceManager{Credentials: v1alpha1.ServiceManagerCredentials{Source: v1alpha1.SourceSecret, SecretRef: *ref("serviceManager")}},
		Kubernetes:     &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceSecret, SecretRef: ref("kubernetes")}},
	}
}

func (e *tenancy) ownConfig(name string, settings v1alpha1.Settings) {
	e.Helper()
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: e.Meta(name), Spec: v1alpha1.ProviderConfigSpec{Settings: settings}})
}

// sharedConfig creates a ClusterProviderConfig that has the namespace's name, and trusts it.
func (e *tenancy) sharedConfig(settings v1alpha1.Settings) *v1alpha1.ClusterProviderConfig {
	e.Helper()
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	config.Spec.Settings, config.Spec.TrustedNamespaces = settings, []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(e.Namespace)}
	e.admin.Create(config)
	return config
}

// pointAllAt creates every sample, with a config and a Secret that lead to p.
func (e *tenancy) pointAllAt(name string, p *endpoint) map[string]resource.Managed {
	e.Helper()
	e.admin.Plant(tenantsSecret)
	data := p.logins()
	maps.Copy(data, p.description())
	e.Secret(name, data)
	e.ownConfig(name, p.settings("", name))
	all := e.createAll(v1alpha1.ProviderConfigKind, name, "")
	all["described"] = e.create(described, name, v1alpha1.ProviderConfigKind, name)
	return all
}
