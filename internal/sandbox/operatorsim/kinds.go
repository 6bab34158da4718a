package operatorsim

import (
	"context"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const version = "v1"

type kind struct {
	group, name, plural string
	// manager is the operator's field manager.
	manager   string
	finalizer string
	reconcile func(context.Context, *pass) error
}

var kinds = []*kind{
	{"elasticsearch.k8s.elastic.co", "Elasticsearch", "elasticsearches", "elastic-operator", "", reconcileECK},
	{"kibana.k8s.elastic.co", "Kibana", "kibanas", "elastic-operator", "", reconcileKibana},
	{"opensearch.org", "OpenSearchCluster", "opensearchclusters", "manager", "Opensearch", reconcileOpenSearch},
	{oldOpenSearchGroup, "OpenSearchCluster", "opensearchclusters", "manager", "Opster", reconcileOpenSearch},
	{"logging.openshift.io", "Elasticsearch", "elasticsearches", "elasticsearch-operator", "", reconcileOpenShift},
}

func (k *kind) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.group, Version: version, Resource: k.plural}
}

func (k *kind) object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: k.group, Version: version, Kind: k.name})
	return object
}

// CRDs returns stand-ins for the operators' CRDs, with no schema and no defaults.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, k := range kinds {
		crds = append(crds, &apiextensionsv1.CustomResourceDefinition{
			TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
			ObjectMeta: metav1.ObjectMeta{Name: k.plural + "." + k.group},
			Spec: apiextensionsv1.CustomResourceDefinitionSpec{
				Group: k.group,
				Scope: apiextensionsv1.NamespaceScoped,
				Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: k.name, ListKind: k.name + "List", Plural: k.plural, Singular: strings.ToLower(k.name)},
				Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
					Name: version, Served: true, Storage: true,
					Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
					Schema: &apiextensionsv1.CustomResourceValidation{
						OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
					},
				}},
			},
		})
	}
	return crds
}
