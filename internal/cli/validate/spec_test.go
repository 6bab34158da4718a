package validate

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
)

func TestSpec(t *testing.T) {
	annotated := func(annotation string) string { return serviceBinding("b", "annotations: {"+annotation+"}", toAuth) }
	cases{
		"CrossplaneKey":     {annotated("crossplane.io/external_name: a"), "Warning metadata.annotations.crossplane.io/external_name: the annotation crossplane.io/external_name does nothing; did you mean"},
		"CrossplaneLabel":   {serviceInstance("name: a, labels: {crossplane.io/external-name: a}", ""), "make it an annotation"},
		"Paused":            {annotated(`crossplane.io/paused: "true"`), ""},
		"PausesNothing":     {annotated(`crossplane.io/paused: "True"`), "which pauses nothing"},
		"AdoptsNothing":     {annotated(`appstack.crossplane.io/adopt-secret: "yes"`), "takes over no Secret"},
		"StillProtected":    {annotated(`appstack.crossplane.io/protected: flase`), "which protects"},
		"NoMark":            {annotated(`appstack.crossplane.io/take-over-from: old`), "is no owner mark"},
		"Cutoff":            {annotated(`appstack.crossplane.io/revoke-before: today`), "Error metadata.annotations.appstack.crossplane.io/revoke-before:"},
		"LastRotation":      {annotated(`appstack.crossplane.io/last-rotation: today`), "Error metadata.annotations.appstack.crossplane.io/last-rotation:"},
		"Window":            {serviceBinding("b", "", toAuth+`rotation: {every: 30d, windows: [{cron: "0 99 * * *", duration: 1h}]}`), "Error rotation.windows[0]:"},
		"HoursAreMeant":     {serviceBinding("b", "", toAuth+"rotation: {every: 90m}"), ""},
		"BindingTemplate":   {serviceBinding("b", "", toAuth+`secretTemplate: "{{ .credentials.a "`), "Error secretTemplate:"},
		"BindingOutput":     {serviceBinding("b", "", toAuth+`secretTemplate: "stringdata: {a: b}"`), "Error secretTemplate:"},
		"BindingSelector":   {serviceBinding("b", "", `serviceInstanceSelector: {matchLabels: {"a b": c}}`), "cannot resolve serviceInstanceRef"},
		"RoundedNumber":     {serviceInstance("name: a", "parameters: {id: 9007199254740993}"), `Error parameters: the parameter "id"`},
		"ProfileName":       {fargateProfile("name: a, annotations: {crossplane.io/external-name: a/b}", "clusterNameRef: {name: c}"), "Error metadata.annotations.crossplane.io/external-name:"},
		"ProfileNames":      {fargateProfile("name: a, annotations: {crossplane.io/external-name: b}", "clusterName: c, name: d"), "Error name: forProvider.name"},
		"ReferenceGroup":    {fargateProfile("name: a", "clusterNameRef: {name: c, apiVersion: eks.example.org/v1}"), "cannot resolve clusterName: apiVersion"},
		"Zone":              {strings.Replace(fargateProfile("name: a", "clusterName: c"), "eu-west-1", "eu-west-1a", 1), "region: "},
		"SelectsNothing":    {strings.Replace(fargateProfile("name: a", "clusterName: c"), "{namespace: apps}", `{namespace: "a,b"}`, 1), "Warning selectors[0].namespace:"},
		"NeverReplaced":     {fargateProfile(`name: a, annotations: {appstack.crossplane.io/protected: "true"}`, "clusterName: c, onImmutableChange: Replace"), "Warning onImmutableChange:"},
		"UnknownRole":       {searchCluster("name: a", "nodePools: [{name: a, count: 1}, {name: b, count: 1, roles: [search]}]"), "Error nodePools[1]"},
		"TwoMasters":        {searchCluster("name: a", "nodePools: [{name: a, count: 2}]"), "Warning nodePools: two masters"},
		"NoData":            {searchCluster("name: a", "nodePools: [{name: a, count: 3, roles: [master]}]"), "Warning nodePools: no node holds data"},
		"MilliBytes":        {searchCluster("name: a", "nodePools: [{name: a, count: 1, resources: {limits: {memory: 512m}}}]"), "Error nodePools[0]"},
		"RequestAboveLimit": {searchCluster("name: a", "nodePools: [{name: a, count: 1, resources: {requests: {memory: 4Gi}, limits: {memory: 2Gi}}}]"), "Warning nodePools[0].resources.requests.memory:"},
		"SharedTwice":       {searchCluster("name: a", pools+"sharedSecrets: [{name: a, keys: [k]}, {name: b, keys: [k]}]"), "Error sharedSecrets:"},
		"ReservedMetadata":  {searchCluster("name: a", pools+"objectMetadata: {labels: {appstack.crossplane.io/a: b}}"), "Error objectMetadata:"},
		"AdoptsNoPassword":  {association("a", "annotations: {crossplane.io/external-name: u}", toLogs), "an Association adopts nothing"},
		"NeverOffered":      {association("a", "", "targetRef: {kind: ApmServer, name: a}, credential: {type: User}"), "Error credential: ECK's ApmServer has no User"},
		"SomeEngineOffers":  {association("a", "", toLogs+"credential: {type: ClientCertificate}"), ""},
		"NoPassword":        {association("a", "", toLogs+`secretTemplate: "stringData: {u: {{ .credentials.username }} }"`), "leaves the credential's password out"},
		"MayBeShared":       {association("a", "", toLogs+`secretTemplate: "stringData: {u: {{ .credentials.other }} }"`), ""},
		"MeshName":          {controlPlane("name: a, annotations: {crossplane.io/external-name: istio-system/b}", "istioOperator: {revision: c}"), "the spec installs istio-system/c"},
		"MeshForced":        {controlPlane("name: a", `force: true, istioOperator: {meshConfig: {noSuchField: 1}}`), "Warning istioOperator.meshConfig.noSuchField:"},
		"NoSection":         {clusterConfig(""), "Warning spec: the config has no credentials"},
		"TrustedInVain":     {clusterConfig(inCluster + `allowedNamespaces: ["team-*"], trustedNamespaces: [platform]`), "Warning spec.trustedNamespaces[0]:"},
		"ConfigCutoff":      {manifest(live.ClusterProviderConfig, "name: a, annotations: {appstack.crossplane.io/revoke-before: today}", "ownerID: test, "+inCluster), "is no time"},
		"TenantEndpoint": {
			manifest(live.ProviderConfig, "name: a", `ownerID: test, aws: {credentials: {source: Secret, secretRef: {name: a, key: k}}, endpoint: {url: "http://233.252.0.1"}}`),
			"Error spec.aws.endpoint.url:",
		},
	}.run(t, noRelease)
}

func TestScheduleBeyondAnAssociationsLimit(t *testing.T) {
	file := association("a", "", toLogs+"rotation: {every: 1h, overlap: 3d}")
	expect(t, checkPaths(t, noRelease, file, input.Stdin), "Error rotation.overlap: an Association has at most 64", "Warning rotation: rotation keeps about 73")
}

func TestMistakes(t *testing.T) {
	for name, want := range map[string][]string{
		"association-foreign-pattern":       {`:11 Warning credential.indices[0].patterns[1]: "team-a-*"`},
		"binding-30m-for-30d":               {":9 Warning rotation: rotation keeps about 97", ":9 Warning rotation.every: 30m means 30 minutes"},
		"binding-revoke-misspelt":           {"did you mean appstack.crossplane.io/revoke?"},
		"instance-policies-without-observe": {":6 Error spec.managementPolicies:"},
		"mesh-field-misspelt":               {":13 Error istioOperator.component:"},
		"profile-group-as-subnet":           {":11 Warning subnets[0]:"},
		"search-no-master":                  {":9 Error nodePools: no node is a master"},
		// Only the cluster knows the version that runs.
		"search-downgrade": nil,
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, checkPaths(t, noRelease, "", filepath.Join("testdata", name+".yaml")), want...)
		})
	}
}

func TestExamplesHaveNoFindings(t *testing.T) {
	expect(t, checkPaths(t, noRelease, "", filepath.Join("..", "..", "..", "examples")))
}
