// Package observe renders a ControlPlane's spec and reads its objects, for package install to decide
// from. It writes nothing to the cluster, so the controller and appstack plan both use it.
package observe

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// In returns all namespaces of a cluster, for the calls that a mesh needs.
func In(cluster *kube.Cluster) kube.Namespace {
	return kube.Namespace{Cluster: cluster, RBAC: "cluster/rbac-mesh.yaml"}
}

// A Cache saves one resource's later Observers from rendering and reading again. The zero Cache is empty.
type Cache struct {
	renderings renderings
	objects    objectCache
}

// An Observer serves one reconcile, or one plan. Call SetTarget, ReadCluster and ReadForTarget in that order.
type Observer struct {
	Cluster kube.Namespace
	// Resource gets the record of its accepted spec, and the warnings of an adoption.
	Resource *v1alpha1.ControlPlane
	Claim    owner.Claim
	Release  func(context.Context, release.Pin) (*release.Release, error)
	Tracer   trace.Tracer
	Cache    *Cache
	Shared   *Shared
	// Offline makes SetTarget go by the resource's status, and ask Cluster only for its version and kinds.
	Offline bool

	// Target is nil for a deletion. For a spec that cannot be used, it is nil or the last accepted one.
	Target *install.Target
	Live   *install.LiveState
	// NamespaceMissing says that Istio's namespace does not exist.
	NamespaceMissing bool

	// kinds maps each kind that has been met, in the first version that was.
	kinds map[schema.GroupKind]kube.Mapping
}

// SetTarget renders the spec, and returns its warnings. It sets no Target if the spec cannot be used.
func (ob *Observer) SetTarget(ctx context.Context) (render.Findings, error) {
	target, warnings, err := ob.render(ctx)
	if err == nil {
		err = ob.checkName(ctx, target)
	}
	if err == nil {
		ob.Target = target
	}
	return warnings, err
}

// checkName rejects a spec whose namespace or revision differs from the external name.
func (ob *Observer) checkName(ctx context.Context, target *install.Target) error {
	name := meta.GetExternalName(ob.Resource)
	switch {
	case name == "" || name == target.Name():
		return nil
	case ob.Claim.Adopt != "":
		return install.CheckAdopted(name, target.Name())
	}
	if installed, err := ob.IsInstalled(ctx); !installed {
		return err
	}
	return fault.Invalidf("this ControlPlane is %s, and cannot become %s; set its namespace and revision back, and create a second ControlPlane for the others", name, target.Name())
}

// IsInstalled reports whether the cluster has any of the resource's objects.
func (ob *Observer) IsInstalled(ctx context.Context) (bool, error) {
	if ob.Offline {
		return ob.Resource.Status.AtProvider.Revision != "", nil
	}
	err := ob.ReadCluster(ctx)
	return err == nil && ob.Live.Exists(), err
}

// ReadForTarget adds to Live what only a decision about the Target needs.
func (ob *Observer) ReadForTarget(ctx context.Context) error {
	for _, read := range []func(context.Context) error{ob.keepHelmGateways, ob.warnOfLeftovers, ob.readNamespaces, ob.readAutoscalers} {
		if err := read(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Request returns the Target, and what the resource may do to get it.
func (ob *Observer) Request() install.Request {
	return install.Request{
		Target:    ob.Target,
		CanCreate: policy.Allows(ob.Resource, policy.Create),
		CanUpdate: policy.Allows(ob.Resource, policy.Update),
		Force:     ob.Resource.Spec.ForProvider.Force,
		Protected: policy.Protected(ob.Resource),
	}
}
