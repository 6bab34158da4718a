package operatorsim

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var openSearchFields = []string{"bootstrap", "confMgmt", "dashboards", "general", "initHelper", "nodePools", "security"}

// specFields has the top-level fields of the spec in each API group.
var specFields = map[string][]string{
	"elasticsearch.k8s.elastic.co": {
		"auth", "http", "image", "monitoring", "nodeSets", "podDisruptionBudget", "remoteClusterServer", "remoteClusters",
		"revisionHistoryLimit", "secureSettings", "serviceAccountName", "transport", "updateStrategy", "version", "volumeClaimDeletePolicy",
	},
	"kibana.k8s.elastic.co": {
		"config", "count", "elasticsearchRef", "enterpriseSearchRef", "http", "image", "monitoring", "packageRegistryRef",
		"podTemplate", "resources", "revisionHistoryLimit", "secureSettings", "serviceAccountName", "version",
	},
	"opensearch.org":       openSearchFields,
	oldOpenSearchGroup:     openSearchFields,
	"logging.openshift.io": {"indexManagement", "managementState", "nodeSpec", "nodes", "redundancyPolicy"},
}

// CRDs returns stand-ins for the operators' CRDs. They know the top-level fields of a
// spec, accept anything within those, and have no defaults.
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
						OpenAPIV3Schema: schemaWith(specFields[k.group]),
					},
				}},
			},
		})
	}
	return crds
}

func schemaWith(fields []string) *apiextensionsv1.JSONSchemaProps {
	type properties = map[string]apiextensionsv1.JSONSchemaProps
	anything := apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}
	spec := properties{}
	for _, field := range fields {
		spec[field] = anything
	}
	return &apiextensionsv1.JSONSchemaProps{Type: "object", Properties: properties{
		"spec":   {Type: "object", Properties: spec},
		"status": {Type: "object", XPreserveUnknownFields: new(true)},
	}}
}
