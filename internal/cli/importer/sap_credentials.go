package importer

import (
	"cmp"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	sapSecret    = "sap-btp-service-operator" //nolint:gosec // The name of a Secret.
	sapTLSSuffix = "-tls"
	sapConfigMap = "sap-btp-operator-config"
	// sapDefaultNamespace is where the operator's chart is usually installed.
	sapDefaultNamespace = "sap-btp-operator"
	// kymaNamespace is where Kyma installs the operator.
	kymaNamespace = "kyma-system"
)

// A sapState is what the input says about SAP's operator as a whole. It has only the names of Secrets.
type sapState struct {
	secrets []types.NamespacedName
	// present has the secrets, once they all have a namespace.
	present sets.Set[types.NamespacedName]
	// settings is the data of the operator's ConfigMap, which is in the release namespace.
	settings tree.Map
	// management is the namespace of per-namespace credentials, and release that of the cluster's.
	management, release string

	// instances are by namespace/name.
	instances   map[string]*instanceInfo
	credentials []*sapCredentials
	// byConfig has the same credentials.
	byConfig map[xpv2.ProviderConfigReference]map[types.NamespacedName]*sapCredentials
	stale    []string
	// parameterSecrets may carry the operator's finalizer.
	parameterSecrets []target
}

// An instanceInfo is what an instance and its bindings need to know about each other.
type instanceInfo struct {
	*object

	metadataName bool
	// boundElsewhere says that the instance has a binding in another namespace.
	boundElsewhere bool
}

// A sapCredentials is a credentials Secret that gets a provider config.
type sapCredentials struct {
	secret types.NamespacedName
	ref    xpv2.ProviderConfigReference
	first  *object
	// users are the namespaces that adopt with these credentials.
	users sets.Set[appstack.NamespacePattern]
}

func isSAPSecret(name string) bool {
	return strings.HasSuffix("-"+strings.TrimSuffix(name, sapTLSSuffix), "-"+sapSecret)
}

// record keeps a resource if it is the operator's Secret or ConfigMap, and reports whether it did.
func (s *sapState) record(r input.Resource) bool {
	key := types.NamespacedName{Namespace: tree.Read[string](r.Node, "metadata.namespace"), Name: tree.Read[string](r.Node, "metadata.name")}
	badNamespace := key.Namespace != "" && len(validation.IsDNS1123Label(key.Namespace)) > 0
	switch {
	case r.Group() != "" || badNamespace:
		return false
	case r.Kind() == "Secret" && isSAPSecret(key.Name):
		s.secrets = append(s.secrets, key)
	case r.Kind() == "ConfigMap" && key.Name == sapConfigMap:
		s.settings = tree.Read[tree.Map](r.Node, "data")
		s.release = key.Namespace
	default:
		return false
	}
	return true
}

func (s *sapState) setting(key string) string { return tree.Get[string](s.settings, key) }

// prepare finds the operator's namespaces and indexes the instances, before any conversion.
func (s *sapState) prepare(r *run) {
	var seen string
	for i := range s.secrets {
		secret := &s.secrets[i]
		secret.Namespace = cmp.Or(secret.Namespace, r.Namespace, metav1.NamespaceDefault)
		if !strings.HasPrefix(secret.Name, sapSecret) || secret.Namespace == kymaNamespace {
			seen = cmp.Or(seen, secret.Namespace)
		}
	}
	s.present = sets.New(s.secrets...)
	s.byConfig = map[xpv2.ProviderConfigReference]map[types.NamespacedName]*sapCredentials{}
	s.management = cmp.Or(r.SAPNamespace, s.setting("MANAGEMENT_NAMESPACE"), s.release, seen, sapDefaultNamespace)
	s.release = cmp.Or(s.release, s.management)

	s.instances = map[string]*instanceInfo{}
	for _, o := range slices.Backward(r.objects) {
		if o.source.Kind == sapInstanceKind {
			s.instances[o.namespace()+"/"+o.Name] = &instanceInfo{object: o, metadataName: o.Annotations[sapMetadataName] == "true"}
		}
	}
	for _, o := range r.objects {
		instanceNamespace := tree.Read[string](o.in.Node, "spec.serviceInstanceNamespace")
		if instance := s.instances[instanceNamespace+"/"+tree.Read[string](o.in.Node, "spec.serviceInstanceName")]; instance != nil && instanceNamespace != o.namespace() {
			instance.boundElsewhere = true
		}
	}
	if len(s.instances) > 0 && s.release == kymaNamespace {
		r.warnf("on Kyma, BTP Manager restores the operator and its webhooks, and a forced deletion of its module deletes the instances and bindings that it still has; read the section on Kyma in docs/guides/migrate-from-sap-operator.md before you stop the operator")
	}
	if len(s.instances) > 0 && len(s.secrets) == 0 {
		r.warnf("the input has none of the Secrets *%s, so a namespace that has credentials of its own gets the wrong config; add them, or use --cluster", sapSecret)
	}
}

func (s *sapState) has(secret types.NamespacedName) bool { return s.present.Has(secret) }

// configFor looks for an instance's credentials in the same order as the operator. It returns the
// config with which the namespace user adopts the instance, or a binding to it.
func (s *sapState) configFor(instance *object, user string) *xpv2.ProviderConfigReference {
	r := instance.run
	namespace := instance.namespace()
	var (
		named  = types.NamespacedName{Namespace: s.management, Name: tree.Read[string](instance.in.Node, "spec.btpAccessCredentialsSecret")}
		own    = types.NamespacedName{Namespace: namespace, Name: sapSecret}
		kept   = types.NamespacedName{Namespace: s.management, Name: namespace + "-" + sapSecret}
		shared = types.NamespacedName{Namespace: s.release, Name: sapSecret}
	)
	ownCounts := s.has(own) && own != shared && s.setting("ENABLE_NAMESPACE_SECRETS") != "false"
	creds := sapCredentials{first: instance, ref: xpv2.ProviderConfigReference{Kind: appstack.ClusterProviderConfigKind}}
	switch {
	case named.Name != "":
		// The prefix avoids a conflict with the name of one of the user's configs.
		creds.secret = named
		creds.ref.Name = "sap-btp-" + strings.TrimPrefix(named.Name, "sap-btp-")
		if creds.ref.Name == sapSecret && named != shared {
			// That name is for the cluster's credentials, which serve every namespace.
			creds.ref.Name += "-" + owner.Hash(named.String())
		}
	case ownCounts && s.instances[namespace+"/"+instance.Name].boundElsewhere:
		// A ProviderConfig trusts no other namespace to adopt a binding.
		creds.secret = own
		creds.ref.Name = kept.Name
	case ownCounts:
		creds.secret = own
		creds.ref = xpv2.ProviderConfigReference{Kind: appstack.ProviderConfigKind, Name: sapSecret}
	case s.has(kept):
		creds.secret = kept
		creds.ref.Name = kept.Name
	case s.has(shared) && r.Config == nil:
		creds.secret = shared
		creds.ref.Name = sapSecret
	default:
		return r.needs.config(r.config(), "serviceManager", user)
	}
	// If two configs had one name, the later would replace the earlier, and both would use its account.
	namesakes := s.byConfig[creds.ref]
	isOnlyOwn := len(namesakes) == 1 && namesakes[creds.secret] != nil
	if creds.ref.Kind == appstack.ClusterProviderConfigKind && len(namesakes) > 0 && !isOnlyOwn {
		creds.ref.Name += "-" + owner.Hash(creds.secret.String())
	}
	if len(creds.ref.Name) > validation.LabelValueMaxLength {
		creds.ref.Name = owner.Suffixed(creds.ref.Name, owner.Hash(creds.ref.Name), validation.LabelValueMaxLength)
	}
	s.keep(&creds).users.Insert(appstack.NamespacePattern(user))
	return &creds.ref
}

// keep returns the first credentials that had the same config and Secret.
func (s *sapState) keep(creds *sapCredentials) *sapCredentials {
	if s.byConfig[creds.ref] == nil {
		s.byConfig[creds.ref] = map[types.NamespacedName]*sapCredentials{}
	}
	if known := s.byConfig[creds.ref][creds.secret]; known != nil {
		return known
	}
	creds.users = sets.New[appstack.NamespacePattern]()
	s.byConfig[creds.ref][creds.secret] = creds
	s.credentials = append(s.credentials, creds)
	return creds
}
