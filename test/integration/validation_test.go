package integration

import (
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/test/harness"
)

// An admission is a merge patch in YAML, and the text of its refusal if it has one.
// An ellipsis in the text stands for what the API server adds.
type admission struct{ patch, refusal string }

func toJSON(e *harness.Env, document string) []byte {
	e.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(document, "$NS", e.Namespace)))
	e.Must(err)
	return encoded
}

func (a admission) check(t *testing.T, err error) {
	t.Helper()
	unexpected := a.refusal == "" && err != nil
	mismatched := lacks("", fmt.Sprint(err), strings.Split(a.refusal, "…")...) != ""
	if unexpected || mismatched {
		t.Errorf("%s\nwant refusal %q, got %v", a.patch, a.refusal, err)
	}
}

// checkCreates tries to create base with each patch applied.
func checkCreates(t *testing.T, base string, cases map[string]admission) {
	t.Helper()
	e := harness.NewConfined(t)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			patched, err := jsonpatch.MergePatch(toJSON(e, base), toJSON(e, tc.patch))
			e.Must(err)
			u := &unstructured.Unstructured{}
			e.Must(u.UnmarshalJSON(patched))
			tc.check(t, e.Client.Create(t.Context(), u, client.DryRunAll, client.FieldValidation("Strict")))
		})
	}
}

// checkEdits creates base, and tries each patch on it.
func checkEdits(t *testing.T, base string, cases map[string]admission) {
	t.Helper()
	e := harness.NewConfined(t)
	u := &unstructured.Unstructured{}
	e.Must(u.UnmarshalJSON(toJSON(e, base)))
	e.Create(u)
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.check(t, e.Client.Patch(t.Context(), u.DeepCopy(), client.RawPatch(types.MergePatchType, toJSON(e, tc.patch)), client.DryRunAll))
		})
	}
}

func forProvider(fields string) string { return "spec: {forProvider: {" + fields + "}}" }

const profileYAML = `
apiVersion: eks.appstack.crossplane.io/v1alpha1
kind: FargateProfile
metadata: {name: apps, namespace: $NS}
spec:
  forProvider:
    name: apps
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    subnets: [subnet-0a, subnet-0b]
    selectors: [{namespace: a}, {namespace: b, labels: {x: "1"}}]
`

func TestProfileAdmission(t *testing.T) {
	t.Parallel()
	checkCreates(t, profileYAML, map[string]admission{
		"AnotherPartition":  {forProvider(`region: us-gov-west-1, podExecutionRoleArn: "arn:aws-us-gov:iam::111122223333:role/path/pods"`), ""},
		"ObserverNeedsLess": {"spec: {managementPolicies: [Observe], forProvider: {selectors: null, podExecutionRoleArn: null}}", ""},
		"NoCluster":         {forProvider("clusterName: null"), "set clusterName, clusterNameRef or clusterNameSelector"},
		"NoRole":            {forProvider("podExecutionRoleArn: null"), "is required to create a profile"},
		"NoSelectors":       {forProvider("selectors: null"), "selectors is required"},
		"ReservedName":      {forProvider("name: eks-apps"), "omit name to have a legal one derived"},
		"DottedName":        {forProvider("name: a.b"), "omit name to have a legal one derived"},
		"RegionWithAHost":   {forProvider("region: example.test/x"), "spec.forProvider.region"},
	})
}

func TestProfileEdits(t *testing.T) {
	t.Parallel()
	const immutable = ": Invalid value…is immutable in EKS; set onImmutableChange: Replace"
	checkEdits(t, profileYAML, map[string]admission{
		"Tags":               {forProvider("tags: {a: b}"), ""},
		"SubnetsReordered":   {forProvider("subnets: [subnet-0b, subnet-0a]"), ""},
		"SubnetsDropped":     {forProvider("subnets: null"), ""},
		"SelectorsReordered": {forProvider(`selectors: [{namespace: b, labels: {x: "1"}}, {namespace: a, labels: {}}]`), ""},
		"WithReplace":        {forProvider("onImmutableChange: Replace, clusterName: other, selectors: [{namespace: c}]"), ""},
		"Name":               {forProvider("name: other"), "name" + immutable},
		"NameDropped":        {forProvider("name: null"), "name" + immutable},
		"Region":             {forProvider("region: eu-west-2"), "region" + immutable},
		"Cluster":            {forProvider("clusterName: other"), "clusterName" + immutable},
		"Role":               {forProvider(`podExecutionRoleArn: "arn:aws:iam::111122223333:role/other"`), "podExecutionRoleArn" + immutable},
		"Subnets":            {forProvider("subnets: [subnet-0a]"), "subnets" + immutable},
		"SelectorLabel":      {forProvider(`selectors: [{namespace: a}, {namespace: b, labels: {x: "2"}}]`), "selectors" + immutable},
	})
}

const (
	tenantYAML = `
apiVersion: appstack.crossplane.io/v1alpha1
kind: ProviderConfig
metadata: {name: own, namespace: $NS}
spec: {ownerID: prod}
`
	sharedYAML = `
apiVersion: appstack.crossplane.io/v1alpha1
kind: ClusterProviderConfig
metadata: {name: $NS}
spec: {ownerID: prod}
`
	ownSecret   = "source: Secret, secretRef: {name: s, key: k}"
	otherSecret = "source: Secret, secretRef: {namespace: other, name: s, key: k}"
	injected    = "source: InjectedIdentity"
	tokenFile   = "source: Filesystem, fs: {path: /token}"
)

func credentials(section, fields string) string {
	return "spec: {" + section + ": {credentials: {" + fields + "}}}"
}

func webIdentity(token string) string {
	if token != "" {
		token = ", tokenConfig: {" + token + "}"
	}
	return credentials("aws", `source: WebIdentity, webIdentity: {roleARN: "`+podRole+`"`+token+"}")
}

func TestProviderConfigAdmission(t *testing.T) {
	t.Parallel()
	checkCreates(t, tenantYAML, map[string]admission{
		"NoOwnerID":         {"spec: {ownerID: null}", "spec.ownerID: Required"},
		"OwnerIDWithASlash": {"spec: {ownerID: prod/team-a}", "spec.ownerID"},
	})
}

func TestClusterConfigAdmission(t *testing.T) {
	t.Parallel()
	checkCreates(t, sharedYAML, map[string]admission{
		"AnySecret":         {credentials("aws", otherSecret), ""},
		"PodIdentity":       {credentials("aws", injected), ""},
		"TokenFile":         {webIdentity(tokenFile), ""},
		"NoSecretNamespace": {credentials("aws", ownSecret), "set secretRef.namespace"},
		"NoSecretRef":       {credentials("aws", "source: Secret"), "source Secret needs secretRef"},
		"TwoSources":        {credentials("aws", injected+", secretRef: {namespace: n1, name: s, key: k}"), "no other source takes secretRef"},
		"PasswordInURL":     {`spec: {aws: {credentials: {` + injected + `}, endpoint: {url: "https://u:p@example.test"}}}`, "with no user"},
		"LongName":          {"metadata: {name: " + strings.Repeat("a", 64) + "}", "at most 63 characters"},
	})
	checkEdits(t, sharedYAML, map[string]admission{"OwnerID": {"spec: {ownerID: other}", "ownerID is immutable"}})
}

func TestKubectlCanExplainEveryField(t *testing.T) {
	t.Parallel()
	var walk func(path string, schema *apiextensionsv1.JSONSchemaProps)
	walk = func(path string, schema *apiextensionsv1.JSONSchemaProps) {
		if schema.Items != nil {
			walk(path, schema.Items.Schema)
		}
		for name, field := range schema.Properties {
			if field.Description == "" && name != "metadata" {
				t.Errorf("%s.%s has no description", path, name)
			}
			walk(path+"."+name, &field)
		}
	}
	for _, crd := range harness.NewConfined(t).CRDs {
		walk(crd.Spec.Names.Singular, crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
}

const bindingYAML = `
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata: {name: app, namespace: $NS}
spec:
  forProvider: {serviceInstanceRef: {name: db}}
  writeConnectionSecretToRef: {name: app}
`

func TestBindingAdmission(t *testing.T) {
	t.Parallel()
	checkCreates(t, bindingYAML, map[string]admission{
		"Days":              {forProvider(`rotation: {every: 1d12h, overlap: "0"}`), ""},
		"TenSeconds":        {forProvider("rotation: {every: 10s}"), ""},
		"TooOften":          {forProvider("rotation: {every: 9s}"), "at least 10s"},
		"NoDuration":        {forProvider("rotation: {overlap: 2 days}"), "such as 90m"},
		"NoInstance":        {forProvider("serviceInstanceRef: null"), "set serviceInstanceRef or"},
		"NoSecret":          {"spec: {writeConnectionSecretToRef: null}", "set writeConnectionSecretToRef"},
		"EmptySecretName":   {`spec: {writeConnectionSecretToRef: {name: ""}}`, "a Secret's name"},
		"IllegalSecretName": {"spec: {writeConnectionSecretToRef: {name: My_Secret}}", "a Secret's name"},
		"LabelWithASlash":   {forProvider("labels: {a/b: [x]}"), "a label's key"},
		"LongName":          {forProvider("name: " + strings.Repeat("a", 101)), "100"},
		"KeyOfTheInstance":  {forProvider("secretKey: plan"), "would overwrite the credentials"},
		"ParametersAsAList": {forProvider("parameters: [a]"), "must be of type object"},
	})
	checkEdits(t, bindingYAML, map[string]admission{
		"Instance":  {forProvider("serviceInstanceRef: {name: other}"), "is immutable"},
		"Namespace": {forProvider("serviceInstanceRef: {namespace: other}"), "is immutable"},
		"Dropped":   {forProvider("serviceInstanceRef: null, serviceInstanceSelector: {}"), "is immutable"},
	})
}
