package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache/informertest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
)

const (
	tenantKind  = v1alpha1.ProviderConfigKind
	clusterKind = v1alpha1.ClusterProviderConfigKind
)

type patterns = []v1alpha1.NamespacePattern

func newResolver(t *testing.T, objects ...client.Object) *Resolver {
	t.Helper()
	scheme := runtime.NewScheme()
	types := runtime.NewSchemeBuilder(corev1.AddToScheme, metav1.AddMetaToScheme, v1alpha1.AddToScheme, btpv1alpha1.AddToScheme)
	if err := types.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).Build()
	hub := watch.NewHub(&informertest.FakeInformers{Scheme: scheme}, scheme)
	return NewResolver(c, kube.NewSecrets(c, c, hub), hub)
}

func tenantConfig(namespace string) *v1alpha1.ProviderConfig {
	return &v1alpha1.ProviderConfig{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "default"}}
}

func clusterConfig(allowed, trusted patterns) *v1alpha1.ClusterProviderConfig {
	return &v1alpha1.ClusterProviderConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "default"},
		Spec:       v1alpha1.ClusterProviderConfigSpec{AllowedNamespaces: allowed, TrustedNamespaces: trusted},
	}
}

// newResource returns a managed resource that names the config "default" of a kind.
func newResource(namespace, name, configKind string) *btpv1alpha1.ServiceInstance {
	mg := &btpv1alpha1.ServiceInstance{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: "uid"}}
	mg.SetGroupVersionKind(btpv1alpha1.GroupVersion.WithKind(btpv1alpha1.ServiceInstanceKind))
	mg.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: configKind, Name: "default"})
	return mg
}

func withFinalizer[T client.Object](o T) T {
	meta.AddFinalizer(o, "example.org/finalizer")
	return o
}

func deleted[T client.Object](o T) T {
	o.SetDeletionTimestamp(new(metav1.Now()))
	return withFinalizer(o)
}

func annotated[T client.Object](o T, key, value string) T {
	meta.AddAnnotations(o, map[string]string{key: value})
	return o
}

// An outcome is what a resource may do with a config, and whether a usage was recorded.
type outcome struct{ Trusted, Denied, Usage bool }

func checkOutcome(t *testing.T, r *Resolver, cfg *Config, want outcome) {
	t.Helper()
	usages := &v1alpha1.ProviderConfigUsageList{}
	if err := r.client.List(t.Context(), usages); err != nil {
		t.Fatal(err)
	}
	got := outcome{Usage: len(usages.Items) > 0}
	if cfg != nil {
		got.Trusted = cfg.Trusted
		got.Denied = cfg.Denied != nil
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("outcome (-want +got):\n%s", diff)
	}
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Fatalf("want the error %q, got %v", want, err)
	}
}

func TestWhoMayUseAConfig(t *testing.T) {
	const notAllowed = `namespace "team-a" may not use ClusterProviderConfig "default"`
	user := func(kind string) *btpv1alpha1.ServiceInstance { return newResource("team-a", "db", kind) }
	created := func() *btpv1alpha1.ServiceInstance {
		return annotated(withFinalizer(user(clusterKind)), v1alpha1.AnnotationAccount, "account")
	}
	cases := map[string]struct {
		config client.Object
		mg     *btpv1alpha1.ServiceInstance
		want   outcome
		err    string
	}{
		"OwnTenantConfig":   {tenantConfig("team-a"), user(tenantKind), outcome{Trusted: true, Usage: true}, ""},
		"OtherTenantConfig": {tenantConfig("team-b"), user(tenantKind), outcome{}, `ProviderConfig "default" does not exist`},
		"NoOtherKindIsUsed": {clusterConfig(nil, nil), user(tenantKind), outcome{}, "does not exist"},
		"UnknownKind":       {tenantConfig("team-a"), user("Config"), outcome{}, `providerConfigRef.kind is "Config"`},
		"NoReference":       {tenantConfig("team-a"), &btpv1alpha1.ServiceInstance{}, outcome{}, "providerConfigRef is not set"},

		"OmittedListAllowsAll": {clusterConfig(nil, nil), user(clusterKind), outcome{Usage: true}, ""},
		"EmptyListAllowsNone":  {clusterConfig(patterns{}, nil), user(clusterKind), outcome{Denied: true}, notAllowed},
		"AllowedByPattern":     {clusterConfig(patterns{"x", "team-*"}, nil), user(clusterKind), outcome{Usage: true}, ""},
		"PrefixIsNoMatch":      {clusterConfig(patterns{"team"}, nil), user(clusterKind), outcome{Denied: true}, notAllowed},
		"Trusted":              {clusterConfig(nil, patterns{"team-a"}), user(clusterKind), outcome{Trusted: true, Usage: true}, ""},
		"TrustedButNotAllowed": {clusterConfig(patterns{"x"}, patterns{"*"}), user(clusterKind), outcome{Denied: true}, notAllowed},

		"DeniedAfterCreating":    {clusterConfig(patterns{}, nil), created(), outcome{Denied: true}, notAllowed},
		"DeniedMayDeleteItsOwn":  {clusterConfig(patterns{}, nil), deleted(created()), outcome{Denied: true}, ""},
		"DeniedAndNeverCreated":  {clusterConfig(patterns{}, nil), deleted(user(clusterKind)), outcome{Denied: true}, notAllowed},
		"DeletedConfigNewUser":   {deleted(clusterConfig(nil, nil)), user(clusterKind), outcome{}, "takes no new resources"},
		"DeletedConfigKnownUser": {deleted(clusterConfig(nil, nil)), created(), outcome{Usage: true}, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t, tc.config)
			cfg, err := r.For(t.Context(), tc.mg)
			checkError(t, err, tc.err)
			checkOutcome(t, r, cfg, tc.want)
		})
	}
}

func TestOnlyAClusterConfigMayUseTheProvidersIdentity(t *testing.T) {
	cases := map[string]struct{ namespace, err string }{
		"ClusterProviderConfig": {},
		"ProviderConfig":        {"team-a", "cannot use the provider's own identity"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			cfg := &Config{Namespace: tc.namespace, Name: "default"}
			cfg.Kubernetes = &v1alpha1.Kubernetes{Credentials: v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceInjectedIdentity}}
			_, err := cfg.Cluster(t.Context(), &kube.Clusters{})
			checkError(t, err, tc.err)
		})
	}
}
