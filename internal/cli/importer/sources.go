package importer

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	appstack "github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A source is a kind that can be imported.
type source struct {
	schema.GroupKind

	plural  string
	from    controller
	convert func(*object)
}

// sources returns the kinds in the order to read them, which is also the order to apply their replacements.
func sources() []source {
	of := func(group, kind, plural string, from controller, convert func(*object)) source {
		return source{schema.GroupKind{Group: group, Kind: kind}, plural, from, convert}
	}
	return []source{
		of(sapGroup, sapInstanceKind, "serviceinstances", sapOperator, convertInstance),
		of(sapGroup, sapBindingKind, "servicebindings", sapOperator, convertBinding),
		of(communityGroup, profileKind, "fargateprofiles", awsProvider, convertCommunityProfile),
		of("eks.aws.upbound.io", profileKind, "fargateprofiles", awsProvider, convertUpjetProfile),
		of("eks.aws.m.upbound.io", profileKind, "fargateprofiles", awsProvider, convertUpjetProfile),
		of(ackGroup, profileKind, "fargateprofiles", ackController, convertACKProfile),
		of(istioGroup, istioKind, "istiooperators", istioOperator, convertIstio),
		of("elasticsearch.k8s.elastic.co", elasticsearchKind, "elasticsearches", searchOperator, convertECK),
		of(openSearchGroup, openSearchKind, "opensearchclusters", searchOperator, convertOpenSearch),
		of("opensearch.opster.io", openSearchKind, "opensearchclusters", searchOperator, convertOpenSearch),
		of(openShiftGroup, elasticsearchKind, "elasticsearches", searchOperator, convertOpenShift),
		of(jaegerGroup, jaegerKind, "jaegers", jaegerOperator, convertJaeger),
	}
}

// identify adds a resource to the run's objects, or says why it does not.
func (r *run) identify(resource input.Resource) {
	kind := kindOf(resource)
	all := r.sources
	if i := slices.IndexFunc(all, func(s source) bool { return s.GroupKind == kind }); i >= 0 {
		if o := newObject(r, resource, all[i]); o != nil {
			r.addObject(o)
		}
		return
	}
	ofHelm := r.helm.record(resource)
	isTag := r.tags.record(resource)
	if ofHelm || isTag {
		return
	}
	related := r.keepRelated(kind, resource)
	operatorsOwn := r.sap.record(resource)
	if related || operatorsOwn {
		return
	}
	at := resource.At("")
	title := titleOf(kind.String(), tree.Read[string](resource.Node, "metadata.namespace"), tree.Read[string](resource.Node, "metadata.name"))
	misspelt := slices.IndexFunc(all, func(s source) bool {
		return strings.EqualFold(s.Kind, kind.Kind) && (s.Group == kind.Group || kind.Group == "")
	})
	switch {
	case kind.Kind == "" && slices.ContainsFunc(all, func(s source) bool { return s.Group == kind.Group }):
		r.failf("%s: a resource of %s needs a kind", at, kind.Group)
	case kind.Kind == "" && resource.FromFolder:
		r.notef("%s: skipped, since it is no Kubernetes resource", at)
	case kind.Kind == "":
		r.failf("%v", resource.NotAResource())
	case misspelt >= 0 && kind.Group == "":
		r.failf("%s: %s: apiVersion must name the kind's group, such as %s", resource.At("apiVersion"), title, all[misspelt].Group)
	case misspelt >= 0:
		r.failf("%s: %s: kind must be spelt %s", resource.At("kind"), title, all[misspelt].Kind)
	case strings.HasSuffix(kind.Group, appstack.Group):
		r.notef("%s: %s: skipped, since it is this provider's already", at, title)
	default:
		r.notef("%s: %s: skipped, since this kind is not imported", at, title)
	}
}

// kindOf also recognizes what istioctl accepts: an IstioOperator with no apiVersion, or with only a spec.
func kindOf(resource input.Resource) schema.GroupKind {
	kind := schema.GroupKind{Group: resource.Group(), Kind: resource.Kind()}
	spec := resource.Get("spec")
	bare := kind.Kind == "" && slices.ContainsFunc([]string{"profile", "components", "meshConfig", "values"}, func(key string) bool { return !spec.Get(key).IsNull() })
	groupFits := kind.Group == "" || kind.Group == istioGroup
	if groupFits && (bare || kind.Kind == istioKind) {
		return schema.GroupKind{Group: istioGroup, Kind: istioKind}
	}
	return kind
}

func titleOf(kind, namespace, name string) string {
	if namespace != "" && name != "" {
		name = namespace + "/" + name
	}
	return strings.TrimSpace(kind + " " + name)
}
