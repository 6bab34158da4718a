package orphans

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"

	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// listMeshes reads every namespace, since a mesh is not in that of its ControlPlane.
func (r *Report) listMeshes(ctx context.Context) ([]*Orphan, error) {
	kubernetes, err := r.kubernetes(ctx)
	if err != nil {
		return nil, err
	}
	everywhere := kube.Namespace{Cluster: kubernetes, RBAC: "cluster/rbac-mesh.yaml"}
	configMaps, err := everywhere.Select(ctx, corev1.SchemeGroupVersion.WithResource("configmaps"), install.InventorySelector)
	if err != nil {
		return nil, err
	}
	var all []*Orphan
	for _, o := range configMaps {
		inventory, valid := install.InventoryOf(&o)
		if !valid {
			r.skipf("ConfigMap %s/%s, which is labelled as a mesh's inventory and is not a valid one", o.GetNamespace(), o.GetName())
			continue
		}
		holder := inventory.Holder
		all = append(all, newOrphan(live.ControlPlane, holder.Name, o.GetName(), kubernetes.Account, mesh{inventory}, holder.Mark))
	}
	r.searchedf("the inventories of meshes in %s", kubernetes.Account)
	return all, nil
}

// A mesh stands for all the objects of one inventory.
type mesh struct{ inventory install.Inventory }

// errMesh leaves a mesh to the provider, which waits for its proxies and keeps what others share.
var errMesh = errors.New("only the provider can remove a mesh safely; apply its manifest from -o yaml, add Delete to its managementPolicies, and delete that resource")

func (mesh) exists(context.Context) (bool, error) { return true, errMesh }

func (mesh) delete(context.Context) error { return errMesh }

func (m mesh) describe(_ context.Context, d *draft) error {
	holder := m.inventory.Holder
	namespace, revision, _ := strings.Cut(holder.Name, "/")
	spec := map[string]string{"namespace": namespace}
	if revision != "" && revision != "default" {
		spec["revision"] = revision
	}
	encoded, err := json.Marshal(spec)
	if err != nil {
		return errors.Wrap(err, "cannot encode its spec")
	}
	mg := &meshv1alpha1.ControlPlane{}
	meta.SetExternalName(mg, holder.Name)
	mg.Spec.ForProvider.Version = cmp.Or(m.inventory.Completed, holder.Version)
	mg.Spec.ForProvider.IstioOperator = &meshv1alpha1.IstioOperator{Raw: encoded}
	d.resource = mg
	d.observeOnly("The cluster does not hold its istioOperator. Without that, the provider would install Istio's defaults.")
	return nil
}
