package importer

import (
	"cmp"
	"fmt"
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
	// sapHome is where the operator's chart is usually installed.
	sapHome = "sap-btp-operator"
	// kymaHome is where Kyma installs the operator.
	kymaHome = "kyma-system"
)

// A sapEstate is what SAP's operator knows beyond one resource. Of Secrets it has only names.
type sapEstate struct {
	secrets []types.NamespacedName
	// settings are those of the operator's ConfigMap, which is in the namespace release.
	settings tree.Map
	// management has the namespaces' credentials, and release the cluster's.
	management, release string

	// instances are by namespace/name.
	instances map[string]*surveyed
	logins    []*sapLogin
	stale     []string
	// parameterSecrets may carry the operator's finalizer.
	parameterSecrets []target
}

// surveyed is what a binding needs to know of its instance, and the instance of its bindings.
type surveyed struct {
	*object

	metadataName bool
	// lent says that it has a binding in another namespace.
	lent bool
}

// A sapLogin is a credentials Secret that gets a config.
type sapLogin struct {
	secret types.NamespacedName
	ref    xpv2.ProviderConfigReference
	first  *object
	// users are the namespaces that adopt through it.
	users sets.Set[string]
}

func isSAPSecret(name string) bool {
	return strings.HasSuffix("-"+strings.TrimSuffix(name, sapTLSSuffix), "-"+sapSecret)
}

// notice reports whether a resource is one of the operator's own, and takes what it tells.
func (e *sapEstate) notice(r input.Resource) bool {
	key := types.NamespacedName{Namespace: tree.Get[string](r.Value, "metadata.namespace"), Name: tree.Get[string](r.Value, "metadata.name")}
	badNamespace := key.Namespace != "" && len(validation.IsDNS1123Label(key.Namespace)) > 0
	switch {
	case r.Group() != "" || badNamespace:
		return false
	case r.Kind() == "Secret" && isSAPSecret(key.Name):
		e.secrets = append(e.secrets, key)
	case r.Kind() == "ConfigMap" && key.Name == sapConfigMap:
		e.settings, e.release = tree.Get[tree.Map](r.Value, "data"), key.Namespace
	default:
		return false
	}
	return true
}

func (e *sapEstate) setting(key string) string { return tree.Get[string](e.settings, key) }

func (e *sapEstate) survey(r *run) {
	var seen string
	for i := range e.secrets {
		s := &e.secrets[i]
		if s.Namespace = cmp.Or(s.Namespace, r.Namespace, metav1.NamespaceDefault); !strings.HasPrefix(s.Name, sapSecret) || s.Namespace == kymaHome {
			seen = cmp.Or(seen, s.Namespace)
		}
	}
	e.management = cmp.Or(r.SAPNamespace, e.setting("MANAGEMENT_NAMESPACE"), e.release, seen, sapHome)
	e.release = cmp.Or(e.release, e.management)

	e.instances = map[string]*surveyed{}
	for _, o := range slices.Backward(r.objects) {
		if o.source.Kind == sapInstanceKind {
			e.instances[o.home()+"/"+o.Name] = &surveyed{object: o, metadataName: o.Annotations[sapMetadataName] == "true"}
		}
	}
	for _, o := range r.objects {
		holder := tree.Get[string](o.in.Value, "spec.serviceInstanceNamespace")
		if instance := e.instances[holder+"/"+tree.Get[string](o.in.Value, "spec.serviceInstanceName")]; instance != nil && holder != o.home() {
			instance.lent = true
		}
	}
	if len(e.instances) > 0 && e.release == kymaHome {
		r.tell(true, "on Kyma, BTP Manager restores the operator and its webhooks, and a forced deletion of its module deletes the instances and bindings that it still has; read the section on Kyma in docs/migration.md before you stop the operator")
	}
	if len(e.instances) > 0 && len(e.secrets) == 0 {
		r.tell(true, fmt.Sprintf("the input has none of the Secrets *%s, so a namespace that has credentials of its own gets the wrong config; add them, or use --cluster", sapSecret))
	}
}

func (e *sapEstate) has(secret types.NamespacedName) bool { return slices.Contains(e.secrets, secret) }

// configFor looks for an instance's credentials in the operator's order, and returns the
// config through which the namespace user adopts the instance or a binding to it.
func (e *sapEstate) configFor(instance *object, user string) *xpv2.ProviderConfigReference {
	r, home := instance.run, instance.home()
	var (
		named  = types.NamespacedName{Namespace: e.management, Name: tree.Get[string](instance.in.Value, "spec.btpAccessCredentialsSecret")}
		own    = types.NamespacedName{Namespace: home, Name: sapSecret}
		kept   = types.NamespacedName{Namespace: e.management, Name: home + "-" + sapSecret}
		shared = types.NamespacedName{Namespace: e.release, Name: sapSecret}
	)
	ownCounts := e.has(own) && own != shared && e.setting("ENABLE_NAMESPACE_SECRETS") != "false"
	login := sapLogin{first: instance, ref: xpv2.ProviderConfigReference{Kind: appstack.ClusterProviderConfigKind}}
	switch {
	case named.Name != "":
		// The prefix keeps a Secret's name from meeting that of a config of the user's.
		login.secret, login.ref.Name = named, "sap-btp-"+strings.TrimPrefix(named.Name, "sap-btp-")
		if login.ref.Name == sapSecret && named != shared {
			// That name is for the cluster's credentials, which serve every namespace.
			login.ref.Name += "-" + owner.Hash(named.String())
		}
	case ownCounts && e.instances[home+"/"+instance.Name].lent:
		// A ProviderConfig trusts no other namespace to adopt a binding.
		login.secret, login.ref.Name = own, kept.Name
	case ownCounts:
		login.secret, login.ref = own, xpv2.ProviderConfigReference{Kind: appstack.ProviderConfigKind, Name: sapSecret}
	case e.has(kept):
		login.secret, login.ref.Name = kept, kept.Name
	case e.has(shared) && r.Config == nil:
		login.secret, login.ref.Name = shared, sapSecret
	default:
		return r.needs.config(r.config(), "serviceManager", user)
	}
	// Of two configs with one name, the later would lead both to its account.
	if login.ref.Kind == appstack.ClusterProviderConfigKind && slices.ContainsFunc(e.logins, func(l *sapLogin) bool { return l.ref == login.ref && l.secret != login.secret }) {
		login.ref.Name += "-" + owner.Hash(login.secret.String())
	}
	if len(login.ref.Name) > validation.LabelValueMaxLength {
		login.ref.Name = owner.Suffixed(login.ref.Name, owner.Hash(login.ref.Name), validation.LabelValueMaxLength)
	}
	i := slices.IndexFunc(e.logins, func(l *sapLogin) bool { return l.secret == login.secret && l.ref == login.ref })
	if i < 0 {
		login.users, i = sets.New[string](), len(e.logins)
		e.logins = append(e.logins, &login)
	}
	e.logins[i].users.Insert(user)
	return &login.ref
}
