package importer

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// gatherForIstio lists the revision tags, and the Secrets of the Helm releases that have made
// Istio's objects. It fetches no other Secret.
func gatherForIstio(ctx context.Context, cluster Lister, namespace string) ([]input.Resource, error) {
	if !cluster.Serves(schema.GroupKind{Group: "networking.istio.io", Kind: "VirtualService"}) {
		return nil, nil
	}
	// Each of Istio's charts makes one of these.
	var queries []input.Query
	for _, kind := range []schema.GroupKind{{Kind: "ServiceAccount"}, {Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "DaemonSet"}, injectorKind} {
		queries = append(queries, input.Query{Kind: kind, Namespace: namespace, Selector: "app.kubernetes.io/part-of=istio"})
	}
	objects, err := listAll(ctx, cluster, queries)
	if err != nil {
		return nil, err
	}
	releases := sets.New[string]()
	for _, o := range objects {
		annotations := o.Get("metadata.annotations").Map()
		releases.Insert(asText(annotations["meta.helm.sh/release-namespace"]) + "/" + asText(annotations["meta.helm.sh/release-name"]))
	}
	queries = nil
	for _, release := range sets.List(releases) {
		in, name, _ := strings.Cut(release, "/")
		valid := len(validation.IsDNS1123Label(in)) == 0 && len(validation.IsValidLabelValue(name)) == 0
		inScope := namespace == "" || in == namespace
		if valid && inScope {
			queries = append(queries, input.Query{Kind: secretKind, Namespace: in, Selector: "owner=helm,status!=superseded,name=" + name})
		}
	}
	secrets, err := listAll(ctx, cluster, queries)
	tags := slices.DeleteFunc(objects, func(o input.Resource) bool {
		return kindOf(o) != injectorKind || tree.Read[tree.Map](o.Node, "metadata.labels")[render.LabelTag] == nil
	})
	return slices.Concat(secrets, tags), err
}
