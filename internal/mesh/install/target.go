// Package install decides how a cluster gets from what it has to a rendered mesh, and
// back: whose each object is, what differs, what to write next and what to remove. It
// makes no call.
package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

type object = unstructured.Unstructured

const (
	kindCRD            = "CustomResourceDefinition"
	kindDaemonSet      = "DaemonSet"
	kindDeployment     = "Deployment"
	kindHPA            = "HorizontalPodAutoscaler"
	kindMutating       = "MutatingWebhookConfiguration"
	kindPDB            = "PodDisruptionBudget"
	kindService        = "Service"
	kindServiceAccount = "ServiceAccount"
	kindValidating     = "ValidatingWebhookConfiguration"

	componentPilot   = "Pilot"
	componentZtunnel = "Ztunnel"

	defaultRevision  = "default"
	defaultValidator = "istiod-default-validator"
	tagServicePrefix = "istiod-revision-tag-"
)

// Kinds returns the kinds that Istio's charts render, among which marks are looked for.
func Kinds() []schema.GroupVersionKind {
	var all []schema.GroupVersionKind
	for _, group := range [][]string{
		{"v1", "ConfigMap", "ResourceQuota", kindService, kindServiceAccount},
		{"admissionregistration.k8s.io/v1", kindMutating, kindValidating, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"},
		{"apiextensions.k8s.io/v1", kindCRD},
		{"apps/v1", kindDaemonSet, kindDeployment},
		{"autoscaling/v2", kindHPA},
		{"discovery.k8s.io/v1", "EndpointSlice"},
		{"k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition"},
		{"networking.k8s.io/v1", "NetworkPolicy"},
		{"policy/v1", kindPDB},
		{"rbac.authorization.k8s.io/v1", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"},
	} {
		for _, kind := range group[1:] {
			all = append(all, schema.FromAPIVersionAndKind(group[0], kind))
		}
	}
	return all
}

// A Target is a rendered mesh, ready to be compared. It does not change, so passes share it.
type Target struct {
	// Version is Istio's.
	Version string
	// Revision is never empty.
	Namespace, Revision string
	// Network labels the namespace, if it has to be created.
	Network string
	// Objects are in the order to apply them.
	Objects []Desired

	pinsFailurePolicy bool
}

// A Desired is one rendered object.
type Desired struct {
	Entry

	Object *object
	stage  int
	digest string
}

// NewTarget takes over the objects of mesh.
func NewTarget(mesh *render.Mesh, version string, namespaced func(schema.GroupKind) bool) *Target {
	t := &Target{
		Version: version, Namespace: mesh.Namespace, Revision: cmp.Or(mesh.Revision, defaultRevision),
		Network: mesh.Network, pinsFailurePolicy: mesh.PinsFailurePolicy,
	}
	seen := map[Ref]bool{}
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			dropNulls(o.Object)
			delete(o.Object, "status")
			namespace := ""
			if namespaced(o.GroupVersionKind().GroupKind()) {
				namespace = cmp.Or(o.GetNamespace(), c.Namespace)
			}
			o.SetNamespace(namespace)
			if ref := RefOf(o); !seen[ref] {
				seen[ref] = true
				t.Objects = append(t.Objects, Desired{Entry: entryOf(o, path.Join(c.Label, c.Gateway)), Object: o, stage: c.Stage, digest: owner.Digest(encode(o.Object))})
			}
		}
	}
	return t
}

// Name is the external name.
func (t *Target) Name() string { return t.Namespace + "/" + t.Revision }

// TagService returns the Service of the tag default, which istioctl makes whether or not it is rendered.
func (t *Target) TagService() Entry {
	return Entry{Ref: Ref{Kind: kindService, Namespace: t.Namespace, Name: tagServicePrefix + defaultRevision}, Version: "v1"}
}

// dropNulls removes what a chart left blank, which an apply would claim as its field.
func dropNulls(node any) {
	switch node := node.(type) {
	case tree.Map:
		for key, value := range node {
			if dropNulls(value); value == nil {
				delete(node, key)
			}
		}
	case []any:
		for _, item := range node {
			dropNulls(item)
		}
	}
}

// encode returns JSON with sorted keys.
func encode[T any](value T) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}
