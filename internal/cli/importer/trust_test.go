package importer

import (
	"fmt"
	"strings"
	"testing"
)

func TestStepsRemoveTrust(t *testing.T) {
	const remove = "Remove a from its trustedNamespaces, unless you had another reason"
	sap := fmt.Sprintf(operatorSettings, "") + secretIn("op", sapSecret) + instanceIn("a")
	made := list("ClusterProviderConfig "+sapSecret, "ServiceInstance a/db", "ServiceInstance b/db")
	patch := "kubectl patch clusterproviderconfig.appstack.crossplane.io " + sapSecret + " --type merge -p "
	inA := Options{Namespace: "a", IstioVersion: "1.30.3"}
	checkReusingCredentials(t, map[string]conversion{
		"PrintedConfig": {
			file: sap + instanceIn("b"), made: made,
			steps: list("Apply the file", "kubectl -n a wait serviceinstance.btp.appstack.crossplane.io db --for condition=UpToDate", "kubectl -n b wait",
				"Remove a, b from its trustedNamespaces, in the file that you saved", patch+`'{"spec":{"trustedNamespaces":null}}'`),
		},
		"Paused": {
			file: sap + strings.Replace(instanceIn("b"), "name: db", `name: db, annotations: {crossplane.io/paused: "true"}`, 1), made: made,
			steps: list("Keep b in its trustedNamespaces only as long as ServiceInstance b/db is paused", patch+`'{"spec":{"trustedNamespaces":["b"]}}'`), notInSteps: "-n b wait",
		},
		"OwnCredentials": {
			file: fmt.Sprintf(operatorSettings, "") + secretIn("a", sapSecret) + instanceIn("a"), made: list("ProviderConfig a/"+sapSecret, "ServiceInstance a/db"), notInSteps: "trustedNamespaces",
		},
		"SearchCluster": {file: smallECK, steps: list("allowedNamespaces: [a]; trustedNamespaces: [a]", "wait searchcluster.search.appstack.crossplane.io logs", remove), notInSteps: "patch clusterproviderconfig"},
		"Profile":       {file: observedProfile, options: inA, steps: list("allowedNamespaces: [a]", "wait fargateprofile.eks.appstack.crossplane.io apps", remove)},
		"Observer": {
			file: strings.Replace(observedProfile, "spec:", "spec:\n  managementPolicies: [Observe]", 1), options: inA,
			steps: list("Keep a in its trustedNamespaces only as long as FargateProfile a/apps may not update its object"), notInSteps: "Remove a",
		},
		"Mesh": {
			file: "{apiVersion: install.istio.io/v1alpha1, kind: IstioOperator, metadata: {name: mesh}, spec: {}}", options: inA,
			steps: list("as long as ControlPlane a/mesh runs a mesh"), notInSteps: "Remove a",
		},
		"MonitoredElsewhere": {
			file:  strings.Replace(smallECK, "spec: {", "spec: {monitoring: {logs: {elasticsearchRefs: [{name: m, namespace: b}]}}, ", 1),
			steps: list("as long as SearchCluster a/logs points into another namespace"), notInSteps: "Remove a",
		},
	})
}
