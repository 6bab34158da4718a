// Package install plans how to install, update and remove a rendered mesh: who owns each object,
// what differs, and what to write or delete next. It does no I/O.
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
	defaultValidator = render.DefaultValidator
	tagServicePrefix = "istiod-revision-tag-"
)

// Kinds returns the kinds that Istio's charts render. The controller looks for marks on these.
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

// A Target is a rendered mesh, ready to be compared. It is immutable, so reconciles share it.
type Target struct {
	// Version is the version of Istio.
	Version string
	// Revision is never empty.
	Namespace, Revision string
	// Network labels the namespace, if it has to be created.
	Network string
	// Objects are in the order to apply them.
	Objects []Desired

	pinsFailurePolicy bool
	helmGateways      []HelmGateway
	canonicalText     map[string]string
}

// A Desired is one rendered object.
type Desired struct {
	Entry

	Object *object
	stage  int
	digest string
}

// NewTarget returns the Target of a mesh. It changes the mesh's objects, and keeps them.
func NewTarget(mesh *render.Mesh, version string, namespaced func(schema.GroupKind) bool) *Target {
	t := &Target{
		Version: version, Namespace: mesh.Namespace, Revision: cmp.Or(mesh.Revision, defaultRevision),
		Network: mesh.Network, pinsFailurePolicy: mesh.PinsFailurePolicy, canonicalText: mesh.CanonicalText,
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
				t.Objects = append(t.Objects, Desired{Entry: entryOf(o, path.Join(c.Label, c.Gateway)), Object: o, stage: c.Stage, digest: digestOf(&object{Object: mesh.Canonical(o)})})
			}
		}
	}
	return t
}

// ShareCRDs replaces each CRD with an equal one from share. Call it before the Target is used.
func (t *Target) ShareCRDs(share func(digest string, crd *object) *object) {
	for i, d := range t.Objects {
		if d.Kind == kindCRD {
			shared := share(d.digest, d.Object)
			t.Objects[i].Object = shared
			// The render still refers to its own object.
			if shared != d.Object {
				d.Object.Object = shared.Object
			}
		}
	}
}

// Name is the external name.
func (t *Target) Name() string { return Name(t.Namespace, t.Revision) }

// onlySpelling reports whether a live document is the rendered one in its canonical spelling.
// Earlier releases of the provider wrote that, and an upgrade must not rewrite it.
func (t *Target) onlySpelling(d Difference) bool {
	want, _ := d.Want.(string)
	canonical, respelt := t.canonicalText[want]
	return respelt && d.Have == canonical
}

// dropNulls removes the fields that a chart left null, because an apply would take ownership of them.
func dropNulls(node any) {
	switch node := node.(type) {
	case tree.Map:
		for key, value := range node {
			dropNulls(value)
			if value == nil {
				delete(node, key)
			}
		}
	case []any:
		for _, item := range node {
			dropNulls(item)
		}
	}
}

func digestOf(o *object) string { return owner.Digest(encode(o.Object)) }

// encode returns JSON with sorted keys.
func encode[T any](value T) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}
