package operatorsim_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/test/needs"
)

func specFields(crd *apiextensionsv1.CustomResourceDefinition) []string {
	for _, version := range crd.Spec.Versions {
		if version.Storage {
			return slices.Sorted(maps.Keys(version.Schema.OpenAPIV3Schema.Properties["spec"].Properties))
		}
	}
	return nil
}

func TestStandInCRDsHaveTheRealFields(t *testing.T) {
	folder := needs.Data(t, "search/crds")
	for _, standIn := range operatorsim.CRDs() {
		content, err := os.ReadFile(filepath.Join(folder, standIn.Spec.Group+"_"+standIn.Spec.Names.Plural+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		original := &apiextensionsv1.CustomResourceDefinition{}
		if err := yaml.Unmarshal(content, original); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(specFields(original), specFields(standIn)); diff != "" {
			t.Errorf("the spec of %s (-real +stand-in):\n%s", standIn.Name, diff)
		}
	}
}
