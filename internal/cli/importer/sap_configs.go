package importer

import (
	"cmp"
	"fmt"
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

// configs returns one for each Secret that an instance uses.
func (e *sapEstate) configs(r *run) []*output {
	if len(e.logins) == 0 {
		return nil
	}
	clusterID := e.setting("CLUSTER_ID")
	ownerID := cmp.Or(r.OwnerID, clusterID, fallbackOwnerID)
	if clusterID == "" {
		r.tell(true, fmt.Sprintf("the input lacks the operator's ConfigMap %s, so its credentials are taken to be in namespace %s (see --sap-namespace), and the configs have no clusterID; add it, or set serviceManager.clusterID to its CLUSTER_ID", sapConfigMap, e.management))
	}
	if r.OwnerID+clusterID == "" {
		r.tell(true, fmt.Sprintf("the configs get the ownerID %q, which cannot be changed later; give each cluster its own with --owner-id", ownerID))
	}
	var configs []*output
	reused := sets.New[string]()
	for _, l := range e.logins {
		spec := l.spec(appstack.Settings{OwnerID: ownerID, ServiceManager: &appstack.ServiceManager{
			ClusterID:   clusterID,
			Credentials: appstack.ServiceManagerCredentials{Source: appstack.SourceSecret, SecretRef: l.secretRef()},
		}})
		if spec.ServiceManager.Credentials.SecretRef == l.secretRef() {
			reused.Insert(l.secret.String())
			e.warnOfSecret(l)
		}
		configs = append(configs, l.config(spec))
	}
	if len(reused) > 0 {
		r.tell(true, "the configs reuse the operator's credentials, whose plan service-operator-access SAP reserves for its operator; in each subaccount, bind an instance of service-manager with the plan subaccount-admin, "+
			"put those credentials in a new Secret, and name it in the config's secretRef in place of "+strings.Join(sets.List(reused), ", "))
	}
	return configs
}

func (l *sapLogin) namespaced() bool { return l.ref.Kind == appstack.ProviderConfigKind }

func (l *sapLogin) secretRef() appstack.SecretRef {
	if l.namespaced() {
		return appstack.SecretRef{Name: l.secret.Name}
	}
	return appstack.SecretRef{Namespace: l.secret.Namespace, Name: l.secret.Name}
}

func (e *sapEstate) warnOfSecret(l *sapLogin) {
	pair := types.NamespacedName{Namespace: l.secret.Namespace, Name: l.secret.Name + sapTLSSuffix}
	if e.has(pair) {
		l.first.run.tell(true, fmt.Sprintf("a config reads one Secret; copy tls.crt and tls.key from %s into %s", pair, l.secret))
	}
	inTenantsNamespace := l.secret.Namespace != e.management && l.secret.Namespace != e.release
	if inTenantsNamespace && !l.namespaced() {
		l.first.warnf("", "has a binding in another namespace, which only a ClusterProviderConfig lets adopt; that trusts the addresses in Secret %s, so move the Secret out of the tenant's reach", l.secret)
	}
}

// spec allows and trusts the namespaces that adopt through the login. A config that an earlier
// import made keeps its settings and its users, so that namespaces can move one at a time.
func (l *sapLogin) spec(settings appstack.Settings) appstack.ClusterProviderConfigSpec {
	users := sets.New[appstack.NamespacePattern]()
	for namespace := range l.users {
		users.Insert(appstack.NamespacePattern(namespace))
	}
	spec, exists := l.existing()
	if !exists {
		spec.Settings = settings
	}
	allowed := users.Union(sets.New(spec.AllowedNamespaces...))
	openToAll := exists && !l.namespaced() && spec.AllowedNamespaces == nil
	if openToAll {
		allowed.Insert(spec.TrustedNamespaces...)
		l.first.run.tell(true, fmt.Sprintf("%s %s serves every namespace now, and will serve only its allowedNamespaces; add any other that uses it", l.ref.Kind, l.ref.Name))
	}
	spec.AllowedNamespaces, spec.TrustedNamespaces = sets.List(allowed), sets.List(users.Insert(spec.TrustedNamespaces...))
	return spec
}

// existing returns the spec of the login's config, if the input has that. A ProviderConfig's fits the same type.
func (l *sapLogin) existing() (appstack.ClusterProviderConfigSpec, bool) {
	r := l.first.run
	key := relatedKey{kind: clusterConfigKind, name: l.ref.Name}
	if l.namespaced() {
		key = relatedKey{configKind, l.secret.Namespace, l.ref.Name}
	}
	var spec appstack.ClusterProviderConfigSpec
	found, exists := r.related[key]
	if !exists {
		return spec, false
	}
	err := tree.Convert(found.Value["spec"], &spec)
	if err != nil || spec.ServiceManager == nil {
		r.fail(fmt.Sprintf("%s: %s %s has the name that the config for Secret %s needs, but no valid serviceManager; add that, or rename it", found.At(""), l.ref.Kind, l.ref.Name, l.secret))
		return spec, false
	}
	r.tell(false, fmt.Sprintf("%s: %s %s exists, so it keeps its settings, and its Secret %s", found.At(""), l.ref.Kind, l.ref.Name, spec.ServiceManager.Credentials.SecretRef.Name))
	return spec, true
}

func (l *sapLogin) config(spec appstack.ClusterProviderConfigSpec) *output {
	kind := appstack.GroupVersion.WithKind(l.ref.Kind)
	from := origins{"metadata": "spec.btpAccessCredentialsSecret", "spec": "spec.btpAccessCredentialsSecret"}
	if l.namespaced() {
		metadata := metav1.ObjectMeta{Namespace: l.secret.Namespace, Name: l.ref.Name}
		return l.first.output(kind, &appstack.ProviderConfig{ObjectMeta: metadata, Spec: appstack.ProviderConfigSpec{Settings: spec.Settings}}, from)
	}
	return l.first.output(kind, &appstack.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: l.ref.Name}, Spec: spec}, from)
}
