package importer

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

const (
	fullInstance = `apiVersion: services.cloud.sap.com/v1
kind: ServiceInstance
metadata:
  name: db
  namespace: a
  annotations: {services.cloud.sap.com/preventDeletion: "true", services.cloud.sap.com/useInstanceMetadataName: "true"}
spec:
  serviceOfferingName: postgres
  servicePlanName: small
  servicePlanID: p-1
  dataCenter: eu10
  externalName: orders
  shared: true
  customTags: [prod]
  parameters: {size: 9007199254740, nested: {a: [b]}}
  parametersFrom: [{secretKeyRef: {name: s, key: k}}]
  watchParametersFromChanges: true
  btpAccessCredentialsSecret: other-account
  userInfo: {username: someone}
status: {instanceID: i-1, ready: "True"}
`
	fullBinding = `apiVersion: services.cloud.sap.com/v1
kind: ServiceBinding
metadata: {name: app, namespace: a}
spec:
  serviceInstanceName: db
  serviceInstanceNamespace: a
  externalName: orders-app
  secretName: app-secret
  secretKey: creds
  secretRootKey: all
  secretTemplate: "metadata: {labels: {a: b}}"
  parameters: {role: reader}
  parametersFrom: [{secretKeyRef: {name: s, key: k}}]
  credentialsRotationPolicy: {enabled: true, rotationFrequency: 720h, rotatedBindingTTL: 900m}
status: {bindingID: b-1, instanceID: i-1, ready: "True", lastCredentialsRotationTime: "2026-01-02T03:04:05Z"}
`
	operatorSettings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: sap-btp-operator-config, namespace: op}, data: {CLUSTER_ID: c-1, MANAGEMENT_NAMESPACE: keys%s}}\n---\n"
	noSecrets        = "has none of the Secrets"
	reservedPlan     = "whose plan service-operator-access SAP reserves for its operator"
)

func sapObject(kind, metadata, spec, status string) string {
	return fmt.Sprintf("apiVersion: services.cloud.sap.com/v1\nkind: %s\nmetadata: {%s}\nspec: {%s}\nstatus: {%s}\n---\n", kind, metadata, spec, status)
}

func instanceIn(namespace string) string {
	return sapObject("ServiceInstance", "name: db, namespace: "+namespace, "serviceOfferingName: o, servicePlanName: p", "instanceID: i-1")
}

func bindingWith(spec string) string {
	return sapObject("ServiceBinding", "name: app, namespace: a", "serviceInstanceName: db, "+spec, "bindingID: b-1")
}

func secretIn(namespace, name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {clientsecret: hunter2}}\n---\n", name, namespace)
}

// checkReusingCredentials is checkAll for imports whose configs name the operator's Secrets, which the last warning is about.
func checkReusingCredentials(t *testing.T, cases map[string]conversion) {
	t.Helper()
	for name, tc := range cases {
		if slices.ContainsFunc(tc.made, func(title string) bool { return strings.Contains(title, "ProviderConfig ") }) {
			tc.warnings = append(tc.warnings, reservedPlan)
			cases[name] = tc
		}
	}
	checkAll(t, cases)
}

func TestSAP(t *testing.T) {
	// setup has an instance whose credentials cause no warning of their own.
	setup := fmt.Sprintf(operatorSettings, "") + secretIn("op", sapSecret) + instanceIn("a")
	made := list("ClusterProviderConfig "+sapSecret, "ServiceInstance a/db", "ServiceBinding a/app")
	rotating := func(policy string) string { return setup + bindingWith("credentialsRotationPolicy: {"+policy+"}") }
	checkReusingCredentials(t, map[string]conversion{
		"Everything": {
			file: fmt.Sprintf(operatorSettings, "") + secretIn("op", sapSecret) + fullBinding + "---\n" + fullInstance, options: Options{Manage: true},
			made: list("ClusterProviderConfig sap-btp-other-account", "ServiceBinding a/app", "ServiceInstance a/db"),
			fields: fields{
				"metadata.annotations":    `{crossplane.io/external-name: i-1, appstack.crossplane.io/protected: "true"}`,
				"spec.managementPolicies": `["*"]`,
				"spec.providerConfigRef":  "{kind: ClusterProviderConfig, name: sap-btp-other-account}",
				"spec.forProvider": `{name: orders, serviceOfferingName: postgres, servicePlanName: small, servicePlanID: p-1, dataCenter: eu10, shared: true, customTags: [prod],
					parameters: {size: 9007199254740, nested: {a: [b]}}, parametersFrom: [{secretKeyRef: {name: s, key: k}}]}`,
				"ServiceBinding a/app metadata.annotations":            `{crossplane.io/external-name: b-1, appstack.crossplane.io/adopt-secret: "true", appstack.crossplane.io/last-rotation: "2026-01-02T03:04:05Z"}`,
				"ServiceBinding a/app spec.writeConnectionSecretToRef": "{name: app-secret}",
				"ServiceBinding a/app spec.forProvider": `{name: orders-app, serviceInstanceRef: {name: db}, secretKey: creds, secretRootKey: all, secretTemplate: "metadata: {labels: {a: b}}", secretTemplateDialect: SAPOperator,
					instanceNameFrom: Metadata, parameters: {role: reader}, parametersFrom: [{secretKeyRef: {name: s, key: k}}], rotation: {every: 720h, overlap: 900m}}`,
				"ClusterProviderConfig sap-btp-other-account spec": `{ownerID: c-1, allowedNamespaces: [a], trustedNamespaces: [a],
					serviceManager: {clusterID: c-1, credentials: {source: Secret, secretRef: {namespace: keys, name: other-account}}}}`,
			},
			notes: list("rotates the binding", "becomes appstack.crossplane.io/protected", "spec.userInfo"),
			steps: list("-n op scale deployment", "delete validatingwebhookconfiguration", "save the import", "-n a patch servicebindings.services.cloud.sap.com app ",
				"-n a delete servicebindings.services.cloud.sap.com app --cascade=orphan", "-n a delete serviceinstances.services.cloud.sap.com db --cascade=orphan", "Apply the file"),
		},
		"Chart":            {file: setup + bindingWith(""), made: made, steps: list("Repeat your corrections", "Apply the file", "Uninstall the chart of SAP's operator only when")},
		"Defaults":         {file: setup + bindingWith(""), made: made, fields: fields{"spec.forProvider": "{name: app, serviceInstanceRef: {name: db}}", "spec.writeConnectionSecretToRef.name": "app"}},
		"OperatorsTimes":   {file: rotating("enabled: true"), made: made, fields: fields{"spec.forProvider.rotation": "{every: 72h, overlap: 48h}"}},
		"RotationOff":      {file: rotating("enabled: false, rotationFrequency: 1h"), made: made, fields: fields{"spec.forProvider.rotation": "null"}, notes: list("is not enabled")},
		"ManyDigits":       {file: rotating("enabled: true, rotationFrequency: 2592000s, rotatedBindingTTL: 10.5h"), made: made, fields: fields{"spec.forProvider.rotation": "{every: 720h0m0s, overlap: 10h30m0s}"}},
		"TooOften":         {file: rotating("enabled: true, rotationFrequency: 5m"), made: made, fields: fields{"spec.forProvider.rotation": "{every: 10h, overlap: 48h}"}, warnings: list("rotationFrequency: is raised from 5m to 10h")},
		"TooBrief":         {file: rotating("enabled: true, rotatedBindingTTL: 9h59m"), made: made, fields: fields{"spec.forProvider.rotation": "{every: 72h, overlap: 10h}"}, warnings: list("rotatedBindingTTL: is raised from 9h59m to 10h")},
		"JustHonoured":     {file: rotating("enabled: true, rotationFrequency: 600m, rotatedBindingTTL: 10h"), made: made, fields: fields{"spec.forProvider.rotation": "{every: 600m, overlap: 10h}"}},
		"NoDuration":       {file: rotating("enabled: true, rotationFrequency: monthly"), err: list("yaml:14: ServiceBinding a/app: spec.credentialsRotationPolicy.rotationFrequency: must be a duration")},
		"RandomTemplate":   {file: setup + bindingWith(`secretTemplate: "a: {{ uuidv4 }}"`), made: made, warnings: list("uuidv4")},
		"RefusedByTheCRD":  {file: setup + bindingWith("secretKey: plan"), err: list("yaml:14:", "spec.forProvider.secretKey", "would overwrite the credentials")},
		"Typo":             {file: setup + bindingWith("secretname: x"), made: made, warnings: list("spec.secretname: is not imported: unknown field; did you mean secretName?")},
		"WrongType":        {file: setup + bindingWith("parametersFrom: s"), err: list("spec.parametersFrom: must be a list")},
		"NoPlan":           {file: sapObject("ServiceInstance", "name: db", "", ""), err: list("needs serviceOfferingName")},
		"InstanceIsAbsent": {file: bindingWith(""), warnings: list("a/db is not in the input")},
		"FromGit": {
			file: sapObject("ServiceInstance", "name: db, namespace: a", "serviceOfferingName: o, servicePlanName: p", ""), warnings: list(noSecrets, "nothing is adopted"),
			fields: fields{"metadata.annotations": "null", "spec.forProvider.name": "db"}, steps: list("ClusterProviderConfig default with these settings: serviceManager"),
		},
		"NoIDOnlyObserves": {
			file: setup + sapObject("ServiceBinding", "name: app, namespace: a", "serviceInstanceName: db", ""), options: Options{Manage: true}, made: made,
			fields:   fields{"spec.managementPolicies": "[Observe]", "ServiceInstance a/db spec.managementPolicies": `["*"]`},
			warnings: list("even with --manage it only observes"), notInSteps: "wait servicebinding",
		},
		"ParameterSecrets": {
			file: setup + sapObject("ServiceInstance", `name: other, namespace: a, labels: {services.cloud.sap.com/secret-ref_earlier: earlier, services.cloud.sap.com/secret-ref_x: "x; reboot"}`,
				"serviceOfferingName: o, servicePlanName: p, watchParametersFromChanges: true, parametersFrom: [{secretKeyRef: {name: s, key: k}}, {secretKeyRef: {name: s, key: l}}]", "instanceID: i-2"),
			made: list(made[0], made[1], "ServiceInstance a/other"), fields: fields{"metadata.labels": "null"},
			steps: list("scale deployment", "kubectl -n a patch secret earlier s --type strategic", sapFinalizer, "Apply the file"), notInSteps: "reboot",
		},
		"Kyma": {file: strings.ReplaceAll(setup, "namespace: op", "namespace: kyma-system"), made: made[:2], warnings: list("BTP Manager restores the operator")},
		"NeverRotated": {
			file: strings.Replace(rotating("enabled: true"), "name: app,", `name: app, creationTimestamp: "2026-01-02T03:04:05Z",`, 1), made: made,
			fields: fields{"metadata.annotations[appstack.crossplane.io/last-rotation]": `"2026-01-02T03:04:05Z"`},
		},
		"InMidRotation": {
			file: setup + sapObject("ServiceBinding", `name: app, namespace: a, annotations: {services.cloud.sap.com/forceRotate: ""}`, "serviceInstanceName: db", `bindingID: b-1, ready: "False"`),
			made: made, warnings: list("brings no new credential", "let it finish"),
		},
		"Stale": {
			file: setup + sapObject("ServiceBinding", "name: app-x1y2z3, namespace: a, labels: {services.cloud.sap.com/stale: b-0}", "serviceInstanceName: db", ""),
			made: made[:2], notes: list("stale binding b-0 (Secret a/app-x1y2z3)"), steps: list("patch servicebindings.services.cloud.sap.com app-x1y2z3", "Apply the file", "b-0"),
		},
	})
}

func TestSAPCredentials(t *testing.T) {
	secrets := secretIn("op", sapSecret) + secretIn("a", sapSecret) + secretIn("keys", "a-"+sapSecret) + secretIn("keys", "b-"+sapSecret)
	setup := fmt.Sprintf(operatorSettings, "") + secrets
	const credentials = " spec.serviceManager.credentials.secretRef"
	through := func(namespace, secret string) string {
		return strings.Replace(instanceIn(namespace), "spec: {", "spec: {btpAccessCredentialsSecret: "+secret+", ", 1)
	}
	hashed := func(config, secret string) string {
		return "ClusterProviderConfig " + config + "-" + owner.Hash("keys/"+secret)
	}
	checkReusingCredentials(t, map[string]conversion{
		"InTheOperatorsOrder": {
			file: setup + instanceIn("a") + instanceIn("b") + instanceIn("c"), options: Options{OwnerID: "prod"},
			made: list("ProviderConfig a/"+sapSecret, "ClusterProviderConfig b-"+sapSecret, "ClusterProviderConfig "+sapSecret, "ServiceInstance a/db", "ServiceInstance b/db", "ServiceInstance c/db"),
			fields: fields{
				"ProviderConfig a/" + sapSecret + credentials:        "{name: " + sapSecret + "}",
				"ClusterProviderConfig b-" + sapSecret + credentials: "{namespace: keys, name: b-" + sapSecret + "}",
				"ClusterProviderConfig " + sapSecret + " spec": `{ownerID: prod, allowedNamespaces: [c], trustedNamespaces: [c],
					serviceManager: {clusterID: c-1, credentials: {source: Secret, secretRef: {namespace: op, name: sap-btp-service-operator}}}}`,
				"ServiceInstance a/db spec.providerConfigRef": "{kind: ProviderConfig, name: " + sapSecret + "}",
				"ServiceInstance b/db spec.providerConfigRef": "{kind: ClusterProviderConfig, name: b-" + sapSecret + "}",
			},
		},
		"TheFlagReplacesOnlyTheClusters": {
			file: setup + instanceIn("a") + instanceIn("c"), options: Options{Config: &xpv2.ProviderConfigReference{Kind: "ClusterProviderConfig", Name: "mine"}},
			made: list("ProviderConfig a/"+sapSecret, "ServiceInstance a/db", "ServiceInstance c/db"), fields: fields{"spec.providerConfigRef.name": "mine"},
		},
		"SameNameAsTheClusters": {
			file:   setup + through("b", sapSecret) + instanceIn("c"),
			made:   list(hashed(sapSecret, sapSecret), "ClusterProviderConfig "+sapSecret, "ServiceInstance b/db", "ServiceInstance c/db"),
			fields: fields{hashed(sapSecret, sapSecret) + " spec.allowedNamespaces": "[b]", "ClusterProviderConfig " + sapSecret + credentials + ".namespace": "op"},
		},
		"SameNameButForThePrefix": {
			file: setup + through("b", "eu") + through("c", "sap-btp-eu") + through("d", "sap-btp-eu"),
			made: list("ClusterProviderConfig sap-btp-eu", hashed("sap-btp-eu", "sap-btp-eu"), "ServiceInstance b/db", "ServiceInstance c/db", "ServiceInstance d/db"),
		},
		"NamespaceSecretsOff": {
			file: fmt.Sprintf(operatorSettings, `, ENABLE_NAMESPACE_SECRETS: "false"`) + secrets + instanceIn("a"), made: list("ClusterProviderConfig a-"+sapSecret, "ServiceInstance a/db"),
		},
		"NoConfigMap": {
			file: secretIn("keys", "b-"+sapSecret) + secretIn("keys", "b-"+sapSecret+"-tls") + instanceIn("b"), made: list("ClusterProviderConfig b-"+sapSecret, "ServiceInstance b/db"),
			warnings: list("in namespace keys", "--owner-id", "copy tls.crt and tls.key"),
		},
		"AcrossNamespaces": {
			file: fmt.Sprintf(operatorSettings, "") + secretIn("b", sapSecret) + instanceIn("b") + bindingWith("serviceInstanceNamespace: b"),
			made: list("ClusterProviderConfig b-"+sapSecret, "ServiceInstance b/db", "Role b/appstack-use.a.db", "RoleBinding b/appstack-use.a.db", "ServiceBinding a/app"),
			fields: fields{
				"spec.forProvider.serviceInstanceRef":                              "{name: db, namespace: b}",
				"ClusterProviderConfig b-" + sapSecret + " spec.trustedNamespaces": "[a, b]",
				"Role b/appstack-use.a.db rules":                                   "[{apiGroups: [btp.appstack.crossplane.io], resources: [serviceinstances], resourceNames: [db], verbs: [use]}]",
				"RoleBinding b/appstack-use.a.db subjects":                         "[{kind: ServiceAccount, namespace: a, name: default}]",
			},
			warnings: list("out of the tenant's reach"), steps: list("rbac-access-reviews.yaml"),
		},
	})
}

func TestSAPConfigOfAnEarlierImport(t *testing.T) {
	setup := fmt.Sprintf(operatorSettings, "") + secretIn("op", sapSecret) + instanceIn("b")
	config := "ClusterProviderConfig " + sapSecret
	made := list(config, "ServiceInstance b/db")
	existing := func(spec string) string {
		return setup + fmt.Sprintf("{apiVersion: appstack.crossplane.io/v1alpha1, kind: ClusterProviderConfig, metadata: {name: %s}, spec: {ownerID: first, %s}}", sapSecret, spec)
	}
	reading := func(secret string) string {
		return "serviceManager: {credentials: {source: Secret, secretRef: {namespace: op, name: " + secret + "}}}"
	}
	checkAll(t, map[string]conversion{
		"None": {file: setup, made: made, warnings: list("plan subaccount-admin, put those credentials in a new Secret, and name it in the config's secretRef in place of op/" + sapSecret)},
		"KeepsItsUsersAndItsNewCredentials": {
			file: existing("allowedNamespaces: [a], " + reading("admin")), made: made, notes: list("keeps its settings, and its Secret admin"),
			fields: fields{config + " spec": "{ownerID: first, allowedNamespaces: [a, b], trustedNamespaces: [b], " + reading("admin") + "}"},
		},
		"OpenToAll": {
			file: existing("trustedNamespaces: [a], " + reading(sapSecret)), made: made, warnings: list("serves every namespace now", reservedPlan),
			fields: fields{config + " spec.allowedNamespaces": "[a, b]", config + " spec.trustedNamespaces": "[a, b]"},
		},
		"ForSomethingElse": {file: existing("allowedNamespaces: [a]"), err: list("no valid serviceManager")},
	})
}

func TestSAPInstanceIsTakenAsTheOperatorReadsIt(t *testing.T) {
	withLast := func(metadata, succeeded string) string {
		status := `instanceID: i-1, ready: "True", conditions: [{type: Succeeded, observedGeneration: 1, status: "` + succeeded + `"}]`
		instance := sapObject("ServiceInstance", "name: db, namespace: a, "+metadata, "serviceOfferingName: o, servicePlanName: p", status)
		return fmt.Sprintf(operatorSettings, "") + secretIn("op", sapSecret) + instance
	}
	made := list("ClusterProviderConfig "+sapSecret, "ServiceInstance a/db")
	unfinished := list("has not carried out its last edit")
	checkReusingCredentials(t, map[string]conversion{
		"Updated":      {file: withLast("generation: 1", "True"), made: made},
		"UpdateFailed": {file: withLast("generation: 1", "False"), made: made, warnings: unfinished},
		"EditNotSeen":  {file: withLast("generation: 2", "True"), made: made, warnings: unfinished},
		"MetadataNameInCapitals": {
			file: withLast(`annotations: {`+sapMetadataName+`: "True"}`, "True") + bindingWith(""), made: append(made, "ServiceBinding a/app"),
			fields: fields{"ServiceBinding a/app spec.forProvider.instanceNameFrom": "null"},
		},
	})
}
