package install

import (
	"cmp"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Ref identifies an object, in whichever version of its API.
type Ref struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// RefOf returns o's Ref.
func RefOf(o *object) Ref {
	return Ref{o.GroupVersionKind().Group, o.GetKind(), o.GetNamespace(), o.GetName()}
}

func (r Ref) String() string { return r.Kind + " " + path.Join(r.Namespace, r.Name) }

// GroupKind returns the object's kind.
func (r Ref) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

func (r Ref) compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name), cmp.Compare(r.Group, other.Group))
}

func (r Ref) isWebhook() bool  { return r.Kind == kindMutating || r.Kind == kindValidating }
func (r Ref) isWorkload() bool { return r.Kind == kindDeployment || r.Kind == kindDaemonSet }

// isAlias reports whether the object sends requests to one revision, under a name that any
// revision could use. The aliases are a revision tag, its Service, and the default validator.
func (r Ref) isAlias() bool {
	switch r.Kind {
	case kindMutating:
		return strings.HasPrefix(r.Name, "istio-revision-tag-")
	case kindService:
		return strings.HasPrefix(r.Name, tagServicePrefix)
	default:
		return r.Kind == kindValidating && r.Name == defaultValidator
	}
}
