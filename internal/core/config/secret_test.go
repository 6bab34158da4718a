package config

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// credentials returns a Secret whose key "token" holds its own namespace.
func credentials(namespace string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "creds"},
		Data:       map[string][]byte{"token": []byte(namespace), "other": nil},
	}
}

func TestSecretValue(t *testing.T) {
	type ref = v1alpha1.SecretRef
	cases := map[string]struct {
		kind      string
		ref       *ref
		want, err string
	}{
		"ClusterConfigReadsAnyNamespace": {clusterKind, &ref{Namespace: "system", Name: "creds", Key: "token"}, "system", ""},
		"TenantReadsItsNamespace":        {tenantKind, &ref{Name: "creds", Key: "token"}, "team-a", ""},
		"TenantCannotNameAnother":        {tenantKind, &ref{Namespace: "system", Name: "creds", Key: "token"}, "team-a", ""},
		"NoSecret":                       {tenantKind, &ref{Name: "absent", Key: "token"}, "", `Secret team-a/absent, which ProviderConfig "default" names, does not exist`},
		"NoKey":                          {tenantKind, &ref{Name: "creds", Key: "Token"}, "", `has no key "Token", only [other, token]`},
		"NoRef":                          {tenantKind, nil, "", "no secretRef"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t, tenantConfig("team-a"), clusterConfig(nil, nil), credentials("team-a"), credentials("system"))
			cfg, err := r.For(t.Context(), newResource("team-a", "db", tc.kind))
			checkError(t, err, "")
			got, err := cfg.SecretValue(t.Context(), tc.ref)
			checkError(t, err, tc.err)
			if string(got) != tc.want {
				t.Errorf("want %q, got %q", tc.want, got)
			}
		})
	}
}

func TestReadingASecretProtectsIt(t *testing.T) {
	denied := clusterConfig(patterns{}, nil)
	cases := map[string]struct {
		config *v1alpha1.ClusterProviderConfig
		secret *corev1.Secret
		want   bool
	}{
		"InUse":         {clusterConfig(nil, nil), withFinalizer(credentials("system")), true},
		"SecretDeleted": {clusterConfig(nil, nil), deleted(withFinalizer(credentials("system"))), false},
		"NoUsage":       {denied, withFinalizer(credentials("system")), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			r := newResolver(t, tc.config, tc.secret)
			// A resource that is being deleted gets its config even if it is denied.
			mg := deleted(annotated(newResource("team-a", "db", clusterKind), v1alpha1.AnnotationAccount, "account"))
			cfg, err := r.For(t.Context(), mg)
			checkError(t, err, "")
			_, err = cfg.Secret(t.Context(), v1alpha1.SecretRef{Namespace: "system", Name: "creds"})
			checkError(t, err, "")

			stored := &corev1.Secret{}
			checkError(t, r.client.Get(t.Context(), client.ObjectKeyFromObject(tc.secret), stored), "")
			if meta.FinalizerExists(stored, v1alpha1.FinalizerCredentials) != tc.want || !meta.FinalizerExists(stored, tc.secret.Finalizers[0]) {
				t.Errorf("want protected %t and the other finalizer kept, got %q", tc.want, stored.Finalizers)
			}
		})
	}
}
