package live

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

// Managed is a managed resource of this provider.
type Managed interface {
	resource.ModernManaged

	ManagedStatus() *xpv2.ManagedResourceStatus
}

// A Kind is one of the provider's kinds.
type Kind struct{ schema.GroupVersionKind }

// The provider's kinds.
var (
	ClusterProviderConfig = kindIn(v1alpha1.Group, v1alpha1.ClusterProviderConfigKind)
	ProviderConfig        = kindIn(v1alpha1.Group, v1alpha1.ProviderConfigKind)
	FargateProfile        = kindIn(eksv1alpha1.Group, "FargateProfile")
	ServiceInstance       = kindIn(btpv1alpha1.Group, "ServiceInstance")
	ServiceBinding        = kindIn(btpv1alpha1.Group, "ServiceBinding")
	SearchCluster         = kindIn(searchv1alpha1.Group, "SearchCluster")
	Association           = kindIn(searchv1alpha1.Group, "Association")
	ControlPlane          = kindIn(meshv1alpha1.Group, "ControlPlane")
)

// ManagedKinds has each target's kind before its consumers' kind. Kinds has the configs before those.
var (
	ManagedKinds = []Kind{FargateProfile, ServiceInstance, ServiceBinding, SearchCluster, Association, ControlPlane}
	Kinds        = append([]Kind{ClusterProviderConfig, ProviderConfig}, ManagedKinds...)
)

// Scheme has Kubernetes' types and the provider's.
var Scheme = newScheme()

func kindIn(group, name string) Kind {
	return Kind{schema.GroupVersionKind{Group: group, Version: "v1alpha1", Kind: name}}
}

func newScheme() *runtime.Scheme {
	s := runtime.NewScheme()
	all := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, v1alpha1.AddToScheme,
		eksv1alpha1.AddToScheme, btpv1alpha1.AddToScheme, searchv1alpha1.AddToScheme, meshv1alpha1.AddToScheme)
	utilruntime.Must(all.AddToScheme(s))
	return s
}

// String returns the kind's name.
func (k Kind) String() string { return k.Kind }

// Resource returns the kind's name in RBAC rules. All of our plurals are regular.
func (k Kind) Resource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: strings.ToLower(k.Kind) + "s"}
}

// Namespaced reports whether the kind's objects are in a namespace.
func (k Kind) Namespaced() bool { return k != ClusterProviderConfig }

// New returns an empty object of the kind.
func (k Kind) New() client.Object {
	empty, _ := Scheme.New(k.GroupVersionKind)
	empty.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	o, _ := empty.(client.Object)
	return o
}

// FindKind returns the provider's kind of that group and name.
func FindKind(wanted schema.GroupKind) (Kind, bool) {
	i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.GroupKind() == wanted })
	if i < 0 {
		return Kind{}, false
	}
	return Kinds[i], true
}

// ParseKind takes a kind as kubectl does: singular or plural, in any letter case, with or without its group.
func ParseKind(word string) (Kind, error) {
	name, group, _ := strings.Cut(strings.ToLower(word), ".")
	var names []string
	for _, k := range Kinds {
		sameName := strings.EqualFold(name, k.Kind) || name == k.Resource().Resource
		if sameName && strings.HasPrefix(k.Group, group) {
			return k, nil
		}
		names = append(names, k.Kind)
	}
	if meant := near.Name(name, names); meant != "" && group == "" {
		return Kind{}, errors.Errorf("%q is not one of the provider's kinds; did you mean %s?", word, meant)
	}
	return Kind{}, errors.Errorf("%q is not one of the provider's kinds, which are %s", word, strings.Join(names, ", "))
}

// A Key names an object of one of the provider's kinds.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

// KeyOf returns the key of a typed object.
func KeyOf(o client.Object) Key {
	key := Key{Namespace: o.GetNamespace(), Name: o.GetName()}
	if kinds, _, err := Scheme.ObjectKinds(o); err == nil {
		key.Kind = Kind{kinds[0]}
	}
	return key
}

// ParseKey takes KIND/NAME, for an object in the namespace.
func ParseKey(word, namespace string) (Key, error) {
	kindName, name, _ := strings.Cut(word, "/")
	if name == "" || strings.Contains(name, "/") {
		return Key{}, errors.Errorf("%q is not KIND/NAME; give for example servicebinding/auth, and the namespace as -n", word)
	}
	kind, err := ParseKind(kindName)
	if !kind.Namespaced() {
		namespace = ""
	}
	return Key{Kind: kind, Namespace: namespace, Name: name}, err
}

// ConfigKey returns the key of the config that a resource of the namespace names.
func ConfigKey(ref *xpv2.ProviderConfigReference, namespace string) Key {
	switch {
	case ref == nil:
		return Key{Kind: ClusterProviderConfig, Name: "default"}
	case ref.Kind == v1alpha1.ProviderConfigKind:
		return Key{Kind: ProviderConfig, Namespace: namespace, Name: ref.Name}
	default:
		return Key{Kind: ClusterProviderConfig, Name: ref.Name}
	}
}

// String returns the kind, and then namespace/name.
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Kind.Kind + " " + k.Name
	}
	return k.Kind.Kind + " " + k.Namespace + "/" + k.Name
}

// Compare orders keys as Kinds does, and then by namespace and name.
func (k Key) Compare(other Key) int {
	return cmp.Or(
		cmp.Compare(slices.Index(Kinds, k.Kind), slices.Index(Kinds, other.Kind)),
		cmp.Compare(k.Namespace, other.Namespace),
		cmp.Compare(k.Name, other.Name),
	)
}
