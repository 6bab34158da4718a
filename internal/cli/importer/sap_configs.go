package importer

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// fallbackOwnerID is for configs when the input gives nothing unique to the cluster.
const fallbackOwnerID = "imported"

var (
	configKind        = schema.GroupKind{Group: appstack.Group, Kind: appstack.ProviderConfigKind}
	clusterConfigKind = schema.GroupKind{Group: appstack.Group, Kind: appstack.ClusterProviderConfigKind}
)

// configs returns a provider config for each credentials Secret that an instance uses.
func (s *sapState) configs(r *run) []*output {
	if len(s.credentials) == 0 {
		return nil
	}
	clusterID := s.setting("CLUSTER_ID")
	ownerID := cmp.Or(r.OwnerID, clusterID, fallbackOwnerID)
	if clusterID == "" {
		r.warnf("the input lacks the operator's ConfigMap %s, so its credentials are taken to be in namespace %s (see --sap-namespace), and the configs have no clusterID; add it, or set serviceManager.clusterID to its CLUSTER_ID", sapConfigMap, s.management)
	}
	if r.OwnerID+clusterID == "" {
		r.warnf("the configs get the ownerID %q, which cannot be changed later; give each cluster its own with --owner-id", ownerID)
	}
	var configs []*output
	reused := sets.New[string]()
	for _, c := range s.credentials {
		spec := c.spec(appstack.Settings{OwnerID: ownerID, ServiceManager: &appstack.ServiceManager{
			ClusterID:   clusterID,
			Credentials: appstack.ServiceManagerCredentials{Source: appstack.SourceSecret, SecretRef: c.secretRef()},
		}})
		if spec.ServiceManager.Credentials.SecretRef == c.secretRef() {
			reused.Insert(c.secret.String())
			s.warnOfSecret(c)
		}
		configs = append(configs, c.config(spec))
	}
	if len(reused) > 0 {
		r.warnf("the configs reuse the operator's credentials, whose plan service-operator-access SAP reserves for its operator; in each subaccount, bind an instance of service-manager with the plan subaccount-admin, "+
			"put those credentials in a new Secret, and name it in the config's secretRef in place of %s", strings.Join(sets.List(reused), ", "))
	}
	return configs
}

func (c *sapCredentials) namespaced() bool { return c.ref.Kind == appstack.ProviderConfigKind }

func (c *sapCredentials) secretRef() appstack.SecretRef {
	if c.namespaced() {
		return appstack.SecretRef{Name: c.secret.Name}
	}
	return appstack.SecretRef{Namespace: c.secret.Namespace, Name: c.secret.Name}
}

func (s *sapState) warnOfSecret(c *sapCredentials) {
	pair := types.NamespacedName{Namespace: c.secret.Namespace, Name: c.secret.Name + sapTLSSuffix}
	if s.has(pair) {
		c.first.run.warnf("a config reads one Secret; copy tls.crt and tls.key from %s into %s", pair, c.secret)
	}
	inTenantsNamespace := c.secret.Namespace != s.management && c.secret.Namespace != s.release
	if inTenantsNamespace && !c.namespaced() {
		c.first.warnf("", "has a binding in another namespace, which only a ClusterProviderConfig lets adopt; that trusts the addresses in Secret %s, so move the Secret out of the tenant's reach", c.secret)
	}
}

// spec allows and trusts the namespaces that adopt with these credentials. A config from an earlier
// import keeps its settings and its namespaces, so that namespaces can move one at a time.
func (c *sapCredentials) spec(settings appstack.Settings) appstack.ClusterProviderConfigSpec {
	spec, exists := c.existing()
	if !exists {
		spec.Settings = settings
	}
	allowed := c.users.Union(sets.New(spec.AllowedNamespaces...))
	openToAll := exists && !c.namespaced() && spec.AllowedNamespaces == nil
	if openToAll {
		allowed.Insert(spec.TrustedNamespaces...)
		c.first.run.warnf("%s %s serves every namespace now, and will serve only its allowedNamespaces; add any other that uses it", c.ref.Kind, c.ref.Name)
	}
	spec.AllowedNamespaces = sets.List(allowed)
	spec.TrustedNamespaces = sets.List(c.users.Union(sets.New(spec.TrustedNamespaces...)))
	return spec
}

// existing returns the config's spec, if the input has the config. A ProviderConfig's spec fits the same type.
func (c *sapCredentials) existing() (appstack.ClusterProviderConfigSpec, bool) {
	r := c.first.run
	key := resourceKey{kind: clusterConfigKind, name: c.ref.Name}
	if c.namespaced() {
		key = resourceKey{configKind, c.secret.Namespace, c.ref.Name}
	}
	var spec appstack.ClusterProviderConfigSpec
	found, exists := r.related[key]
	if !exists {
		return spec, false
	}
	err := tree.Convert(found.Get("spec").Value(), &spec)
	if err != nil || spec.ServiceManager == nil {
		r.failf("%s: %s %s has the name that the config for Secret %s needs, but no valid serviceManager; add that, or rename it", found.At(""), c.ref.Kind, c.ref.Name, c.secret)
		return spec, false
	}
	r.notef("%s: %s %s exists, so it keeps its settings, and its Secret %s", found.At(""), c.ref.Kind, c.ref.Name, spec.ServiceManager.Credentials.SecretRef.Name)
	return spec, true
}

func (c *sapCredentials) config(spec appstack.ClusterProviderConfigSpec) *output {
	kind := appstack.GroupVersion.WithKind(c.ref.Kind)
	from := origins{"metadata": "spec.btpAccessCredentialsSecret", "spec": "spec.btpAccessCredentialsSecret"}
	if c.namespaced() {
		metadata := metav1.ObjectMeta{Namespace: c.secret.Namespace, Name: c.ref.Name}
		return c.first.output(kind, &appstack.ProviderConfig{ObjectMeta: metadata, Spec: appstack.ProviderConfigSpec{Settings: spec.Settings}}, from)
	}
	return c.first.output(kind, &appstack.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: c.ref.Name}, Spec: spec}, from)
}
