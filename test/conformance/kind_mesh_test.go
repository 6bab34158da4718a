package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

const olderIstio, newerIstio = "1.29.6", "1.30.3"

var controlPlane = &kind{
	name: "ControlPlane",
	samples: func(s *stack) []*resource {
		all := []*resource{revision(s, "mesh", "stable", true)}
		if s.has(meshRevisions) {
			canary := revision(s, "canary", "canary", false)
			canary.feature = meshRevisions
			all = append(all, canary)
		}
		return all
	},
	writes:         regexp.MustCompile(`istio|/customresourcedefinitions/|/namespaces$`),
	writesPerPhase: 16,
	calls:          regexp.MustCompile(`^workloads/`),
	fields:         []string{"status", "items"},
	external:       meshObjects,
	strip:          stripMeshObject,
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

// revision returns a ControlPlane. Two of them share the gateways and the CRDs, and hand the
// default tag back and forth.
func revision(s *stack, name, revision string, isDefault bool) *resource {
	changes := func(pass int) []change {
		gateway := numbered("edge", pass)
		all := []change{edit(replacement,
			"istioOperator: {components: {ingressGateways: [{name: istio-ingressgateway, enabled: false}, {name: "+gateway+", enabled: true}]}}",
			"Deployment istio-system/"+gateway)}
		// New CRDs cost the API server more CPU than the short schedule can spare.
		if !*long {
			return all
		}
		if pass == 1 {
			all = append(all, edit(upgrade, "version: "+newerIstio, newerIstio))
		}
		switch {
		case !s.has(meshRevisions):
			return all
		case alternate(pass, !isDefault, isDefault):
			return append(all, edit(update, "defaultRevision: true", "istio-revision-tag-default"))
		default:
			return append(all, edit(update, "defaultRevision: false", ""))
		}
	}
	spec := fmt.Sprintf("version: %s, defaultRevision: %t, istioOperator: {revision: %s}", olderIstio, isDefault, revision)
	return &resource{name: name, inCluster: true, trusted: true, spec: spec, changes: changes}
}

// meshObjects has an object once for each holder. CRDs stay by design, but with none.
func meshObjects(env *environment) ([]object, error) {
	selector := client.HasLabels{install.Label}
	if env.hasStripped() {
		selector = nil
	}
	var all []object
	for account, cluster := range env.clusterPair.clusters {
		for _, gvk := range install.Kinds() {
			if gvk.Group == "k8s.cni.cncf.io" {
				// Its CRD is not installed, and asking costs a discovery.
				continue
			}
			list := &metav1.PartialObjectMetadataList{}
			list.SetGroupVersionKind(gvk)
			if err := cluster.Client.List(env.ctx(), list, selector); err != nil && !apimeta.IsNoMatchError(err) {
				return nil, err
			}
			for _, item := range list.Items {
				if item.Labels[install.Label] != "" || env.wasStripped(string(item.UID)) {
					all = append(all, perHolder(gvk.Kind, item, account)...)
				}
			}
		}
	}
	return all, nil
}

func perHolder(kind string, item metav1.PartialObjectMetadata, in account) []object {
	slot := fmt.Sprintf("%s %s/%s", kind, item.Namespace, item.Name)
	record := item.Annotations["mesh.appstack.crossplane.io/record"]
	isCRD := kind == "CustomResourceDefinition"
	o := object{slot: slot, id: string(item.UID), state: slot + record, marked: record != "" && !isCRD, wrongAccount: in != own}
	var r struct{ Holders []struct{ Mark string } }
	_ = json.Unmarshal([]byte(record), &r)
	var all []object
	for _, holder := range r.Holders {
		o.owner = digest(holder.Mark)
		all = append(all, o)
	}
	if len(r.Holders) == 0 && !isCRD {
		// An inventory has the digest in its name.
		o.owner = digestInName.FindString(item.Name)
		all = append(all, o)
	}
	return all
}

func stripMeshObject(env *environment, o object) error {
	kind, key, _ := strings.Cut(o.slot, " ")
	namespace, name, _ := strings.Cut(key, "/")
	gvks := install.Kinds()
	at := slices.IndexFunc(gvks, func(gvk schema.GroupVersionKind) bool { return gvk.Kind == kind })
	return env.stripMetadata(gvks[at], client.ObjectKey{Namespace: namespace, Name: name})
}
