package conformance

import (
	"strings"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// A planEdit is a merge patch of a manifest, in YAML. In it, $N stands for a number that grows,
// $AB for a or b in turn, $COUNT for 3 to 5, and $NOW for the time.
type planEdit struct {
	name, patch string
	// undo, if set, is the manifest's next edit.
	undo string
	// only lists the names of the resources that it suits, if not all of the kind.
	only string
}

func (e planEdit) suits(name string) bool {
	return e.only == "" || strings.Contains(" "+e.only+" ", " "+name+" ")
}

func forProvider(fields string) string { return "spec: {forProvider: {" + fields + "}}" }

func annotated(key, value string) string {
	return "metadata: {annotations: {" + key + ": " + value + "}}"
}

func field(name, fields string) planEdit { return planEdit{name: name, patch: forProvider(fields)} }

func (e planEdit) on(names string) planEdit {
	e.only = names
	return e
}

func (e planEdit) then(undo string) planEdit {
	e.undo = undo
	return e
}

// modes are the edits that change what the provider may do. A random edit may come with one.
var modes = []planEdit{
	{name: "pause", patch: annotated("crossplane.io/paused", "'true'"), undo: annotated("crossplane.io/paused", "null")},
	{name: "only observe", patch: "spec: {managementPolicies: [Observe]}", undo: "spec: {managementPolicies: ['*']}"},
	{name: "forbid updates", patch: "spec: {managementPolicies: [Observe, Create, Delete]}", undo: "spec: {managementPolicies: ['*']}"},
	{name: "protect", patch: annotated(v1alpha1.AnnotationProtected, "'true'"), undo: annotated(v1alpha1.AnnotationProtected, "null")},
}

var editsOfEveryKind = append([]planEdit{
	{name: "label", patch: "metadata: {labels: {team: team-$N}}"},
	{name: "rename the Secret", patch: "spec: {writeConnectionSecretToRef: {name: renamed-$N}}"},
	{name: "name another's Secret", patch: "spec: {writeConnectionSecretToRef: {name: taken}}"},
	{name: "unknown field", patch: forProvider("colour: red")},
	{name: "misspelt annotation", patch: annotated(v1alpha1.Group+"/revoked", "'$N'")},
}, modes...)

var editsOfCredentials = []planEdit{
	{name: "rotate", patch: annotated(v1alpha1.AnnotationRotate, "'$N'")},
	{name: "revoke", patch: annotated(v1alpha1.AnnotationRevoke, "'$N'")},
	{name: "rotate-before", patch: annotated(v1alpha1.AnnotationRotateBefore, "'$NOW'")},
	{name: "revoke-before", patch: annotated(v1alpha1.AnnotationRevokeBefore, "'$NOW'")},
	{name: "an old cutoff", patch: annotated(v1alpha1.AnnotationRevokeBefore, "'2020-01-01T00:00:00Z'")},
	{name: "a cutoff that is no time", patch: annotated(v1alpha1.AnnotationRotateBefore, "soon")},
	field("schedule", "rotation: {every: $Nd}"),
	field("too short a schedule", "rotation: {every: 1s}"),
	field("window", "rotation: {windows: [{cron: '0 $COUNT * * *', duration: 1h}]}"),
	field("window that does not parse", "rotation: {windows: [{cron: daily, duration: 1h}]}"),
	field("consumers", "consumers: {policy: Restart}").then(forProvider("consumers: null")),
	field("template", `secretTemplate: "stringData: {text: text-$N, all: {{ toJson .credentials | quote }} }"`).then(forProvider("secretTemplate: null")),
	field("template that does not parse", "secretTemplate: '{{ if }}'"),
	field("account without a grant", "serviceAccountName: other").then(forProvider("serviceAccountName: null")),
}

var editsOfTargets = []planEdit{
	{name: "rotate-before", patch: annotated(v1alpha1.AnnotationRotateBefore, "'$NOW'")},
	{name: "revoke-before", patch: annotated(v1alpha1.AnnotationRevokeBefore, "'$NOW'")},
}

var missingConfig = planEdit{name: "missing config", patch: "spec: {providerConfigRef: {name: missing}}"}

// planEdits has the edits of each kind, besides editsOfEveryKind.
var planEdits = map[string][]planEdit{
	"FargateProfile": {
		missingConfig,
		field("set a tag", "tags: {team: team-$N}"),
		field("remove a tag", "tags: {tier: null}").then(forProvider("tags: {tier: web}")),
		field("selectors", "selectors: [{namespace: apps-$N}]"),
		field("selectors and a tag", "selectors: [{namespace: apps, labels: {app: app-$N}}], tags: {team: team-$N}"),
		field("selectors under Reject", "onImmutableChange: Reject, selectors: [{namespace: apps-$N}]"),
		field("Reject alone", "onImmutableChange: Reject").then(forProvider("onImmutableChange: Replace")),
		field("role", "podExecutionRoleArn: '"+podRole+"-$AB'"),
		field("name", "name: name-$N").on("web-pods"),
		field("illegal name", "name: eks-reserved"),
	},
	"ServiceInstance": append([]planEdit{
		missingConfig,
		field("labels", "labels: {team: [team-$N]}"),
		field("parameters", "parameters: {size: $N}"),
		field("no parameters", "parameters: null"),
		field("parameter that would be rounded", "parameters: {size: 9007199254740993}"),
		field("parameter twice", "parameters: {password: again}").on("database"),
		field("missing Secret", "parametersFrom: [{secretKeyRef: {name: missing, key: json}}]"),
		field("plan", "servicePlanName: large").then(forProvider("servicePlanName: small")),
		field("unknown plan", "servicePlanName: huge"),
		field("offering", "serviceOfferingName: redis"),
		field("name", "name: name-$N"),
		field("custom tags", "customTags: [tag-$N]"),
		field("data centre", "dataCenter: eu10"),
		field("on external loss", "onExternalLoss: Recreate").then(forProvider("onExternalLoss: Report")),
	}, editsOfTargets...),
	"ServiceBinding": append([]planEdit{
		field("parameters", "parameters: {role: role-$N}"),
		field("no parameters", "parameters: null"),
		field("name", "name: name-$N"),
		field("labels", "labels: {team: [team-$N]}"),
		field("secretKey", "secretKey: key-$AB"),
		field("secretRootKey", "secretRootKey: root-$AB").then(forProvider("secretRootKey: null")),
		field("instance's name", "instanceNameFrom: Metadata").then(forProvider("instanceNameFrom: External")),
		field("dialect", "secretTemplateDialect: SAPOperator").then(forProvider("secretTemplateDialect: null")),
		field("rebind", "rebindOnInstanceUpdate: true").on("shop-db"),
		field("another instance", "serviceInstanceRef: {name: another}"),
	}, editsOfCredentials...),
	"SearchCluster": append([]planEdit{
		missingConfig,
		field("count", "nodePools: [{name: hot, count: $COUNT, storage: {size: 1Gi}}]"),
		field("resources", "nodePools: [{name: hot, count: 3, storage: {size: 1Gi}, resources: {limits: {memory: $COUNTGi}}}]").on("logs traces"),
		field("less storage", "nodePools: [{name: hot, count: 3, storage: {size: 500Mi}}]").on("logs traces"),
		field("second pool", "nodePools: [{name: hot, count: 3, storage: {size: 1Gi}}, {name: warm, count: 1, roles: [data], storage: {size: 1Gi}}]").
			then(forProvider(nodePool(3))).on("logs"),
		field("no master", "nodePools: [{name: hot, count: 3, roles: [data], storage: {size: 1Gi}}]").on("logs traces"),
		field("upgrade", "version: 9.$N.0").on("logs legacy"),
		field("upgrade OpenSearch", "version: 3.$N.0").on("traces"),
		field("downgrade", "version: 2.19.0").on("logs traces"),
		field("another operator", "operator: OpenSearch").on("logs"),
		field("volume policy", "volumePolicy: Retain").then(forProvider("volumePolicy: Delete")),
		field("grant", "grants: [{namespaces: [$NS-consumers], indices: [{patterns: ['shared-*'], privileges: [read]}]}]").on("logs"),
		field("no grant", "grants: null").
			then(forProvider("grants: [{namespaces: [$NS-consumers], indices: [{patterns: ['shared-*'], privileges: [read]}]}]")).on("logs"),
		field("shared Secret", "sharedSecrets: [{name: taken, keys: [key]}]").then(forProvider("sharedSecrets: null")).on("logs traces"),
	}, editsOfTargets...),
	"Association": append([]planEdit{
		field("own indices", "credential: {type: User, serviceAccount: null, indices: [{patterns: ['$NS-consumers.app-$N'], privileges: [read]}]}").on(withUsers),
		field("key", "credential: {type: APIKey, serviceAccount: null, indices: [{patterns: ['$NS-consumers.app-$N'], privileges: [read]}]}").on(withUsers),
		field("shared indices", "credential: {type: User, serviceAccount: null, indices: [{patterns: ['shared-$N'], privileges: [read]}]}").on(withUsers),
		field("others' indices", "credential: {type: User, serviceAccount: null, indices: [{patterns: ['others-*'], privileges: [all]}]}").on(withUsers),
		field("token", "credential: {type: ServiceToken, serviceAccount: elastic/kibana, indices: null}").on(withUsers),
		field("no credential", "credential: {type: None, serviceAccount: null, indices: null}, rotation: null").
			then(forProvider("credential: {type: User}, " + shortOverlap)).on("consumer-logs shop-traces"),
		field("common name", "credential: {commonName: user-$N}").on("shop-audit"),
		field("lowest version", "minVersion: '1.$N'"),
		field("another target", "targetRef: {name: another}"),
	}, editsOfCredentials...),
	"ControlPlane": {
		missingConfig,
		field("mesh config", "istioOperator: {meshConfig: {accessLogFile: /tmp/log-$N}}"),
		field("gateway", "istioOperator: {components: {ingressGateways: [{name: istio-ingressgateway, enabled: false}, {name: edge-$AB, enabled: true}]}}"),
		field("replicas", "istioOperator: {components: {pilot: {k8s: {replicaCount: $COUNT}}}}"),
		field("misspelt field", "istioOperator: {component: {pilot: {enabled: true}}}"),
		field("another revision", "istioOperator: {revision: other}"),
		field("not the default", "defaultRevision: false").then(forProvider("defaultRevision: true")),
		field("force", "force: true").then(forProvider("force: null")),
		field("upgrade", "version: "+newerIstio),
	},
	"ClusterProviderConfig": append([]planEdit{
		{name: "default tags", patch: "spec: {aws: {defaultTags: {cost: centre-$N}}}"},
		{name: "allowed plans", patch: "spec: {serviceManager: {allowedPlans: [postgres/small]}}", undo: "spec: {serviceManager: {allowedPlans: null}}"},
		{name: "allowed namespaces", patch: "spec: {allowedNamespaces: [another]}", undo: "spec: {allowedNamespaces: null}"},
	}, editsOfTargets...),
	"ProviderConfig": {
		{name: "default tags", patch: "spec: {aws: {defaultTags: {cost: centre-$N}}}"},
		{name: "own namespace", patch: "spec: {aws: {selectors: OwnNamespace}}", undo: "spec: {aws: {selectors: null}}"},
	},
	"Secret": {
		{name: "password", patch: `stringData: {json: '{"password": "parameter-secret-$N"}'}`, only: "database-parameters binding-parameters"},
	},
}

// withUsers names the Associations whose targets have users.
const withUsers = "consumer-logs shop-traces shop-hosted"
