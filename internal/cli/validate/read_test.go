package validate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

func TestWhatTheAPIServerWouldRefuse(t *testing.T) {
	auth := serviceInstance("name: auth", "")
	edited := func(from, to string) string { return strings.Replace(auth, from, to, 1) }
	cases{
		"Valid":             {auth, ""},
		"Empty":             {"# nothing\n", ""},
		"StatusIsIgnored":   {edited("spec:", "status: {what: 1}, spec:"), ""},
		"OtherKind":         {"{apiVersion: v1, kind: ConfigMap, data: 1}", ""},
		"OthersNamesake":    {"{apiVersion: services.cloud.sap.com/v1, kind: ServiceInstance}", ""},
		"OtherProvider":     {"{apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig}", ""},
		"Usage":             {"{apiVersion: appstack.crossplane.io/v1alpha1, kind: ProviderConfigUsage}", ""},
		"NoResource":        {"just text", "Error : this is not a Kubernetes resource"},
		"NoSeparator":       {"apiVersion: btp.appstack.crossplane.io/v1alpha1\nkind: ServiceInstance\nspec: {forProvider: {}}\napiVersion: v1\nkind: ConfigMap\n", ":5 Error kind: is given twice"},
		"Version":           {edited("v1alpha1", "v1"), "Error apiVersion: must be btp.appstack.crossplane.io/v1alpha1"},
		"OurOtherGroup":     {edited("btp.", ""), "Error apiVersion: must be btp."},
		"GroupMisspelt":     {edited("appstack", "apstack"), "Error apiVersion: must be btp."},
		"NoAPIVersion":      {edited("apiVersion", "apiversion"), "Error apiVersion: must be btp."},
		"KindMisspelt":      {edited("ServiceInstance", "ServiceInstanse"), "did you mean ServiceInstance?"},
		"KindInSmall":       {edited("ServiceInstance", "serviceinstance"), "Error kind: must be written as ServiceInstance"},
		"NoKind":            {edited("kind", "Kind"), "Error kind: is required"},
		"NoName":            {serviceInstance("", ""), "Error metadata.name: is required"},
		"MetadataIsAList":   {edited("{name: auth}", "[auth]"), "Error metadata"},
		"BadName":           {serviceInstance("name: My_Auth", ""), `Error metadata.name: "My_Auth" is not valid`},
		"NamespaceIsNumber": {serviceInstance("name: a, namespace: 7", ""), "Error metadata.namespace: must be text"},
		"AnnotationNumber":  {serviceInstance("name: a, annotations: {a.b/c: 1}", ""), "Error metadata.annotations.a.b/c: must be text"},
		"MetadataMisspelt":  {serviceInstance("name: a, lables: {}", ""), "Error metadata.lables: is not a field of a ServiceInstance; did you mean labels?"},
		"FieldMisspelt":     {serviceInstance("name: a", "parametrs: {}"), "Error parametrs: is not a field of a ServiceInstance; did you mean parameters?"},
		"RequiredMisspelt":  {searchCluster("name: a", "nodePools: [{name: a, cuont: 1}]"), "Error nodePools[0].cuont: is not a field of a SearchCluster; did you mean count?"},
		"FieldMisplaced":    {edited("forProvider:", "customTags: [a], forProvider:"), "move it under spec.forProvider"},
		"FieldTwice":        {serviceInstance("name: a", "servicePlanName: b"), "Error servicePlanName: is given twice"},
		"WrongType":         {serviceInstance("name: a", "customTags: a"), "Error customTags: must be a list"},
		"Enum":              {serviceInstance("name: a", "onExternalLoss: recreate"), `Error onExternalLoss: must be one of "Report", "Recreate"`},
		"Required":          {searchCluster("name: a", ""), "Error nodePools: is required"},
		"Duplicate":         {searchCluster("name: a", "nodePools: [{name: a, count: 1}, {name: a, count: 2}]"), "Error nodePools[1]: repeats"},
		"Rule":              {serviceBinding("b", "", toAuth+"rotation: {every: 1y}"), "Error rotation.every: must be a duration"},

		"SecretAsParameters": {serviceInstance("name: a", "parameters: "+planted), "Error parameters: must be a map"},
		"SecretInAList":      {serviceInstance("name: a", "parameters: [{password: "+planted+"}]"), "Error parameters: must be a map"},
		"SecretInAKey":       {serviceInstance("name: a", "password:"+planted), "Error password:…: is not a field"},
		"SecretTwice":        {serviceInstance("name: a", "parameters: {p: "+planted+", p: "+planted+"}"), "Error parameters.p: is given twice"},
		"SecretAsAlias":      {secretManifest("s", "k: *"+planted), "not valid YAML"},
		"SecretUnclosed":     {secretManifest("s", `k: "`+planted), "not valid YAML"},
		"SecretWithTag":      {secretManifest("s", "k: !!int "+planted), "remove that tag"},
	}.run(t, noRelease)
}

func TestAFolder(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"a-broken.yaml":      "a: 1\nb: [\n",
		"b.yml":              "\ufeff# From Windows\r\n" + strings.TrimSpace(serviceInstance("name: a", "shard: true")) + "\r\n",
		"c-template.yaml":    "apiVersion: v1\n{{- if .Values.a }}\n",
		"d-template.yaml":    "apiVersion: appstack.crossplane.io/v1alpha1\n{{- if .Values.a }}\n",
		"kustomization.yaml": "resources: [b.yml]\n",
		"package.json":       `["a"]`,
		"tsconfig.json":      "{ // a: b: c\n \"a\": [ }",
		"e.yaml":             "Kind: ServiceInstance\nspec: {forProvider: {}}\n",
		"README.md":          "[",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	findings := checkPaths(t, noRelease, "", folder, filepath.Join(folder, "b.yml"))
	expect(t, findings, "a-broken.yaml:2 Error", "b.yml:2 Error shard", "d-template.yaml:", "e.yaml:1 Error : this is not a Kubernetes resource")

	if _, err := Read(t.Context(), []string{filepath.Join(folder, "none")}, nil, ""); err == nil {
		t.Error("a path that does not exist gives no error")
	}
}

func TestDocuments(t *testing.T) {
	file := serviceInstance("name: a", "") + serviceInstance("name: b, namespace: other", "shard: true") +
		manifest(live.ClusterProviderConfig, "name: c, namespace: other", "ownerID: test") + secretManifest("s", "")
	files, err := Read(t.Context(), []string{input.Stdin}, strings.NewReader(file), "")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, d := range files.Documents {
		got = append(got, fmt.Sprintf("%s in %q: %t", d.Key, d.Manifest.GetNamespace(), d.Object != nil))
	}
	want := []string{`ServiceInstance default/a in "default": true`, `ServiceInstance other/b in "other": false`, `ClusterProviderConfig c in "": true`}
	if !slices.Equal(got, want) || len(files.Others) != 1 {
		t.Fatalf("want %q and one other, got %q and %d", want, got, len(files.Others))
	}
	first := files.Documents[0]
	if mg, ok := first.Object.(live.Managed); !ok || mg.GetProviderConfigReference() == nil {
		t.Error("the object lacks its defaults")
	}
	if tree.Get[tree.Map](first.Manifest.Object, "spec.providerConfigRef") != nil {
		t.Error("the manifest is not as it was written")
	}
}
