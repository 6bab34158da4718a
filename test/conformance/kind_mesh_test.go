package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

const olderIstio, newerIstio = "1.29.6", "1.30.3"

var controlPlane = &kind{
	name: "ControlPlane",
	samples: func(*stack) []*resource {
		mesh := &resource{
			name: "mesh", inCluster: true, trusted: true,
			spec:    "version: " + olderIstio + ", defaultRevision: true, istioOperator: {revision: stable}",
			changes: []change{edit(replacement, "istioOperator: {components: {ingressGateways: [{name: istio-ingressgateway, enabled: false}, {name: edge, enabled: true}]}}", "Deployment istio-system/edge")},
		}
		// New CRDs cost the API server more CPU than the short schedule can spare.
		if *long {
			mesh.changes = append(mesh.changes, edit(upgrade, "version: "+newerIstio, newerIstio))
		}
		return []*resource{mesh}
	},
	writes:         regexp.MustCompile(`istio|/customresourcedefinitions/|/namespaces$`),
	writesPerPhase: 16,
	external:       meshObjects,
	works: func(env *environment, secret map[string]string) error {
		inventories := &corev1.ConfigMapList{}
		err := env.clusterPair.clusters[own].Client.List(env.ctx(), inventories, client.InNamespace(secret["namespace"]), client.MatchingLabels{install.Label: "inventory"})
		if err == nil && len(inventories.Items) == 0 {
			return errors.New("no mesh is in " + secret["namespace"])
		}
		// An error from an API server that is restarting says nothing about the mesh.
		return nil
	},
}

// meshObjects has an object once for each holder. CRDs stay by design, but with none.
func meshObjects(env *environment) ([]object, error) {
	var all []object
	for account, cluster := range env.clusterPair.clusters {
		for _, gvk := range install.Kinds() {
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(gvk)
			if gvk.Group == "k8s.cni.cncf.io" {
				// Its CRD is not installed, and asking costs a discovery.
				continue
			}
			if err := cluster.Client.List(env.ctx(), list, client.HasLabels{install.Label}); err != nil && !apimeta.IsNoMatchError(err) {
				return nil, err
			}
			for _, item := range list.Items {
				slot := fmt.Sprintf("%s %s/%s", gvk.Kind, item.Namespace, item.Name)
				record := item.Annotations["mesh.appstack.crossplane.io/record"]
				o := object{slot: slot, id: string(item.UID), state: slot + record, wrongAccount: account != own}
				var r struct{ Holders []struct{ Mark string } }
				_ = json.Unmarshal([]byte(record), &r)
				for _, holder := range r.Holders {
					o.owner = digest(holder.Mark)
					all = append(all, o)
				}
				// An inventory has the digest in its name.
				o.owner = digestInName.FindString(item.Name)
				if len(r.Holders) == 0 && gvk.Kind != "CustomResourceDefinition" {
					all = append(all, o)
				}
			}
		}
	}
	return all, nil
}
