package validate

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

func TestAcross(t *testing.T) {
	auth, logs := serviceInstance("name: auth", ""), searchCluster("name: logs", pools)
	const (
		adopts     = "annotations: {crossplane.io/external-name: id}"
		takesOver  = "annotations: {appstack.crossplane.io/take-over-from: test/team-a/a}"
		toPlatform = "targetRef: {namespace: platform, name: logs}, credential: {indices: [{patterns: [audit-*], privileges: [read]}]}"
	)
	observes := strings.Replace(serviceInstance("name: b, "+adopts, ""), "forProvider:", "managementPolicies: [Observe], forProvider:", 1)
	cases{
		"GivenTwice":       {auth + auth, ":2 Error metadata.name: ServiceInstance team-a/auth (standard input:1) is given twice"},
		"OtherNamespace":   {auth + serviceInstance("name: auth, namespace: b", ""), ""},
		"OneSecret":        {serviceBinding("a", "", toAuth) + association("a", "", toLogs), `:2 Error spec.writeConnectionSecretToRef.name: ServiceBinding team-a/a (standard input:1) also writes Secret "a"`},
		"SecretIsManifest": {serviceBinding("a", "", toAuth) + secretManifest("a", "k: "+planted), `:1 Error spec.writeConnectionSecretToRef.name: Secret "a" is also a manifest`},
		"OneInstanceID":    {serviceInstance("name: a, "+adopts, "") + serviceInstance("name: b, "+adopts, ""), "also manages service instance id"},
		"OneObserves":      {serviceInstance("name: a, "+adopts, "") + observes, ""},
		"BindsToObserver":  {serviceInstance("name: a, "+adopts, "") + observes + serviceBinding("c", "", "serviceInstanceRef: {name: b}"), ":3 Warning serviceInstanceRef: ServiceInstance team-a/b only observes"},
		"ECKNearby":        {clusterConfig(inCluster) + association("a", "", "targetRef: {kind: Kibana, name: k}"), ""},
		"ECKElsewhere": {
			clusterConfig("kubernetes: {credentials: {source: Secret, secretRef: {namespace: a, name: s, key: k}}}") + association("a", "", "targetRef: {kind: Kibana, name: k}"),
			"Error targetRef: ECK's own objects in another Kubernetes cluster",
		},
		"OneInstanceName":   {serviceInstance("name: a", "name: x") + serviceInstance("name: b, namespace: b", "name: x"), ":2 Error name:"},
		"TakeOver":          {serviceInstance("name: a", "name: x") + serviceInstance("name: b, "+takesOver, "name: x"), ""},
		"OneBindingName":    {serviceBinding("a", "", toAuth+"name: x") + serviceBinding("b", "", toAuth+"name: x"), ":2 Error name:"},
		"OneProfile":        {fargateProfile("name: a", "clusterName: c, name: x") + fargateProfile("name: b", "clusterName: c, name: x"), `also manages profile "x"`},
		"ProfilesOfTwo":     {fargateProfile("name: a", "clusterName: c, name: x") + fargateProfile("name: b", "clusterName: d, name: x"), ""},
		"OneSearchObject":   {logs + searchCluster("name: b, annotations: {crossplane.io/external-name: logs}", pools), "also manages Elasticsearch team-a/logs"},
		"OneRevision":       {controlPlane("name: a", "") + controlPlane("name: b", "istioOperator: {revision: default}"), `also manages the istiod of revision "default"`},
		"Canary":            {controlPlane("name: a", "") + controlPlane("name: b", "istioOperator: {revision: canary}"), ""},
		"TwoDefaults":       {controlPlane("name: a", "") + controlPlane("name: b", "defaultRevision: true, istioOperator: {revision: canary}"), ":2 Warning defaultRevision:"},
		"OnlyGateways":      {controlPlane("name: a", "") + controlPlane("name: b", "istioOperator: {profile: empty}"), ""},
		"NamespaceDenied":   {clusterConfig(btpSection+"}, allowedNamespaces: [b]") + auth, `Error spec.providerConfigRef: namespace "team-a" may not use`},
		"SectionMissing":    {clusterConfig(inCluster) + auth, "has no serviceManager section"},
		"PlanDenied":        {clusterConfig(btpSection+`allowedPlans: ["hana/*"]}`) + auth, "Error servicePlanName:"},
		"PlanAllowed":       {clusterConfig(btpSection+`allowedPlans: ["xsuaa/*"]}`) + auth, ""},
		"ClusterDenied":     {clusterConfig(awsSection+`allowedClusters: ["*/d"]}`) + fargateProfile("name: a", "clusterName: c"), "not among the allowedClusters"},
		"ClusterUnresolved": {clusterConfig(awsSection+`allowedClusters: ["*/d"]}`) + fargateProfile("name: a", "clusterNameRef: {name: c}"), ""},
		"TakeOverUntrusted": {clusterConfig(btpSection+"}") + serviceInstance("name: b, "+takesOver, ""), "Error metadata.annotations.appstack.crossplane.io/take-over-from:"},
		"MeshUntrusted":     {clusterConfig(inCluster) + controlPlane("name: a", ""), "must be in the trustedNamespaces"},
		"OverridesUntrusted": {
			clusterConfig(inCluster) + searchCluster("name: a", pools+"overrides: {monitoring: {logs: {elasticsearchRefs: [{name: m, namespace: b}]}}}"),
			"Error overrides.monitoring:",
		},
		"MaxAge":        {clusterConfig(btpSection+"}, rotation: {maxAge: 7d}") + auth + serviceBinding("b", "", toAuth+"rotation: {every: 30d}"), "has a rotation.maxAge of 7d"},
		"IgnoredConfig": {auth + strings.Replace(serviceBinding("b", "", toAuth), "forProvider:", "providerConfigRef: {kind: ProviderConfig, name: c}, forProvider:", 1), "which is not used"},
		"ConfigKind": {
			manifest(live.ProviderConfig, "name: default", "ownerID: test, kubernetes: {credentials: {source: Secret, secretRef: {name: k, key: k}}}") + logs,
			"set providerConfigRef.kind to ProviderConfig",
		},
		"NearInstance":     {auth + serviceBinding("b", "", "serviceInstanceRef: {name: atuh}"), "Warning serviceInstanceRef.name: ServiceInstance team-a/atuh is not among the files; did you mean auth?"},
		"NearCluster":      {logs + association("a", "", "targetRef: {name: log}"), "did you mean logs?"},
		"Series":           {serviceInstance("name: auth-1", "") + serviceBinding("b", "", "serviceInstanceRef: {name: auth-2}"), ""},
		"NamespaceLeftOut": {searchCluster("name: logs, namespace: platform", pools) + association("a", "", toLogs), "set namespace to platform"},
		"SelectsTwo": {
			serviceInstance("name: a, labels: {k: v}", "") + serviceInstance("name: b, labels: {k: v}", "") + serviceBinding("c", "", "serviceInstanceSelector: {matchLabels: {k: v}}"),
			"matches both",
		},
		"NotOffered":  {logs + association("a", "", "targetSelector: {}, credential: {type: ClientCertificate}"), "Error credential: Elasticsearch has no ClientCertificate"},
		"MinVersion":  {logs + association("a", "", toLogs+`minVersion: "9.2"`), "Warning minVersion:"},
		"TemplateKey": {logs + association("a", "", toLogs+`secretTemplate: "stringData: {u: {{ .credentials.pasword }} }"`), "Warning secretTemplate:"},
		"NotLent":     {searchCluster("name: logs, namespace: platform", pools) + association("a", "", toPlatform), `does not lend read on "audit-*"`},
		"Lent": {
			searchCluster("name: logs, namespace: platform", pools+"grants: [{namespaces: [team-a], indices: [{patterns: [audit-*], privileges: [read]}]}]") + association("a", "", toPlatform), "",
		},
		"MayEscalate": {
			searchCluster("name: logs, namespace: platform", pools) + association("a", "", toPlatform) +
				"--- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r, namespace: platform}, rules: [{verbs: [escalate]}]}", "",
		},
		"ParametersElsewhere": {serviceInstance("name: a", fromSecretP), ""},
		"ParametersKey":       {serviceInstance("name: a", fromSecretP) + secretManifest("p", "other: "+planted), `Error parametersFrom: Secret "p" has no key "k"`},
		"ParametersNoJSON":    {serviceBinding("a", "", toAuth+fromSecretP) + secretManifest("p", "k: "+planted), `cannot use key "k" of Secret "p"`},
		"ParameterTwice":      {serviceInstance("name: a", fromSecretP+"parameters: {p: "+planted+"}") + secretManifest("p", `k: '{"p": "`+planted+`"}'`), `the parameter "p" is in both`},
		"Encrypted":           {serviceInstance("name: a", fromSecretP) + strings.Replace(secretManifest("p", "k: ENC"), "kind:", "sops: {}, kind:", 1), ""},
		"ServiceKey":          {clusterConfig(btpSection+"}") + secretManifest("sm", "clientsecret: "+planted), "Error spec.serviceManager.credentials.secretRef:"},
		"AWSKeys":             {clusterConfig("aws: {credentials: {source: Secret, secretRef: {namespace: team-a, name: s, key: k}}}") + secretManifest("s", "k: "+planted), "Error spec.aws.credentials.secretRef:"},
		"Kubeconfig":          {clusterConfig("kubernetes: {credentials: {source: Secret, secretRef: {namespace: team-a, name: s, key: k}}}") + secretManifest("s", "k: "+planted), "Error spec.kubernetes.credentials.secretRef:"},
		"TargetSecret":        {association("a", "", "targetRef: {kind: Secret, name: s}") + secretManifest("s", "url: "+planted), "Error targetRef: cannot use Secret team-a/s"},
	}.run(t, noRelease)
}

func TestRenderedMeshes(t *testing.T) {
	rel, err := release.Open(istiotest.Folder(t, "1.30.3"))
	if err != nil {
		t.Fatal(err)
	}
	gateway := func(name string) string {
		return "istioOperator: {profile: empty, components: {ingressGateways: [{name: " + name + ", enabled: true}]}}"
	}
	cases{
		"UnknownProfile": {controlPlane("name: a", "istioOperator: {profile: demmo}"), "Error istioOperator.profile: the release has no profile"},
		"OtherVersion":   {strings.Replace(controlPlane("name: a", ""), "1.30.3", "1.29.0", 1), "Error version: the release is Istio 1.30.3"},
		"OneRevision":    {controlPlane("name: a", "") + controlPlane("name: b", ""), "also manages the istiod"},
		"OneGateway":     {controlPlane("name: a", "") + controlPlane("name: b", gateway("istio-ingressgateway")), ":2 Error istioOperator.components:"},
		"TwoGateways":    {controlPlane("name: a", "") + controlPlane("name: b", gateway("other")), ""},
	}.run(t, func(_ context.Context, pin release.Pin) (*release.Release, error) { return rel.Satisfy(pin) })
}

func TestAcrossObjectsFromACluster(t *testing.T) {
	read, err := Read(t.Context(), []string{input.Stdin}, strings.NewReader(serviceBinding("a", "", toAuth)+association("a", "", toLogs)), "")
	if err != nil {
		t.Fatal(err)
	}
	files := &Files{}
	for _, d := range read.Documents {
		files.Documents = append(files.Documents, Document{Key: d.Key, Object: d.Object})
	}
	expect(t, files.Across(), ":0 Error spec.writeConnectionSecretToRef.name: ServiceBinding default/a also writes")
}

// BenchmarkCheck reads and checks every kind but the mesh, all in one namespace. Half of the
// bindings name an instance that is not among the files, so that near names are looked for.
func BenchmarkCheck(b *testing.B) {
	for _, size := range []int{100, 1000, 10000} {
		var file strings.Builder
		file.WriteString(clusterConfig(inCluster + awsSection + "}, " + btpSection + "}"))
		for i := range size / 5 {
			n := strconv.Itoa(i)
			file.WriteString(fargateProfile("name: apps-"+n, "clusterName: demo"))
			file.WriteString(serviceInstance("name: auth-"+n, "parameters: {xsappname: shop}"))
			file.WriteString(serviceBinding("auth-"+n, "", "serviceInstanceRef: {name: auth-"+strconv.Itoa(2*i)+`}, rotation: {every: 30d}, secretTemplate: "stringData: {id: {{ .credentials.clientid }} }"`))
			file.WriteString(searchCluster("name: logs-"+n, pools))
			file.WriteString(association("logs-"+n, "", "targetRef: {name: logs-"+n+"}, credential: {indices: [{patterns: [team-a.*], privileges: [read]}]}, rotation: {every: 30d}"))
		}
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			for b.Loop() {
				if findings := checkPaths(b, noRelease, file.String(), input.Stdin); len(findings) > 0 {
					b.Fatal(findings[0])
				}
			}
		})
	}
}
