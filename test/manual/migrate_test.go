package manual

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/test/needs"
)

// migrationHelpers stand in for the old controllers, of which only the search operators are
// simulated. To have an external resource to adopt, a test lets go of one that the provider
// made. That keeps its owner mark, so test/integration has the adoptions that need trust.
const migrationHelpers = `
serve_kind() { # group, version, kind, plural, scope
  kubectl apply -f - <<END
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $4.$1}
spec:
  group: $1
  names: {kind: $3, plural: $4}
  scope: $5
  versions: [{name: $2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
END
  until kubectl api-resources --api-group "$1" -o name | grep "^$4\."; do sleep 0.2; done
}
let_go() { # namespace, resource
  kubectl -n "$1" patch "$2" --type merge -p '{"spec":{"managementPolicies":["Observe"]}}' &&
    kubectl -n "$1" delete "$2" --cascade=orphan
}
`

const unmanagedElasticsearch = `kubectl create -f - <<END
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: audit, namespace: team-a}
spec: {version: 9.1.0, nodeSets: [{name: default, count: 1}]}
END`

const oldProfile = migrationHelpers + `
let_go team-a fargateprofile.eks.appstack.crossplane.io/batch
serve_kind eks.aws.upbound.io v1beta1 FargateProfile fargateprofiles Cluster
kubectl create -f - <<END
apiVersion: eks.aws.upbound.io/v1beta1
kind: FargateProfile
metadata: {name: batch, finalizers: [finalizer.managedresource.crossplane.io]}
spec:
  forProvider:
    region: eu-west-1
    clusterName: demo
    podExecutionRoleArn: arn:aws:iam::111122223333:role/pods
    subnetIds: [subnet-0a]
    selector: [{namespace: batch}]
status: {conditions: [{type: Synced, status: "False", reason: ReconcilePaused}]}
END`

const oldInstanceAndBinding = migrationHelpers + `
instance=serviceinstance.btp.appstack.crossplane.io/orders binding=servicebinding.btp.appstack.crossplane.io/orders
kubectl -n team-a create -f - <<END
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {name: orders}
spec: {forProvider: {name: orders, serviceOfferingName: destination, servicePlanName: lite}}
---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata: {name: orders}
spec: {forProvider: {name: orders, serviceInstanceRef: {name: orders}}, writeConnectionSecretToRef: {name: orders}}
END
kubectl -n team-a wait $instance $binding --for condition=Ready --timeout 10m
external_name() { kubectl -n team-a get "$1" -o jsonpath='{.metadata.annotations.crossplane\.io/external-name}'; }
instance_id=$(external_name $instance) binding_id=$(external_name $binding)
let_go team-a $binding
let_go team-a $instance

serve_kind services.cloud.sap.com v1 ServiceInstance serviceinstances Namespaced
serve_kind services.cloud.sap.com v1 ServiceBinding servicebindings Namespaced
kubectl create namespace sap-btp-operator
kubectl -n sap-btp-operator create deployment sap-btp-operator-controller-manager --image operator
kubectl create -f - <<END
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: sap-btp-operator-mutating-webhook-configuration}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: sap-btp-operator-validating-webhook-configuration}
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceInstance
metadata: {name: orders, namespace: team-a, finalizers: [services.cloud.sap.com/sap-btp-finalizer]}
spec: {serviceOfferingName: destination, servicePlanName: lite}
status: {instanceID: $instance_id}
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceBinding
metadata: {name: orders, namespace: team-a, finalizers: [services.cloud.sap.com/sap-btp-finalizer]}
spec: {serviceInstanceName: orders}
status: {bindingID: $binding_id}
END`

// oldIstioOperator describes the example mesh, which it leaves running with no ControlPlane.
const oldIstioOperator = migrationHelpers + `
let_go platform controlplane/mesh
cat > iop.yaml <<END
apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata: {name: mesh}
spec: {revision: stable, meshConfig: {accessLogFile: /dev/stdout}}
END`

// olderMesh has what the guide to canaries assumes. Its Deployment has no pods, because the sandbox injects no sidecar.
const olderMesh = `
sed 's/version: 1.30.3/version: 1.29.6/' examples/mesh/controlplane.yaml | kubectl apply -f -
kubectl -n platform wait controlplane mesh --for jsonpath='{.status.atProvider.version}'=1.29.6 --timeout 10m
kubectl create namespace shop
kubectl create namespace edge
kubectl -n shop create deployment shop --image shop --replicas 0
`

// The guides share one sandbox, and so run one after another.
func TestTheMigrationGuides(t *testing.T) {
	t.Parallel()
	needControllerManager(t)
	s := startSandbox(t)
	s.follow(t, page{path: "docs/guides/migration.md", before: unmanagedElasticsearch})
	s.follow(t, page{path: "docs/guides/adopt-a-search-cluster.md"})
	s.follow(t, page{path: "docs/guides/migrate-fargate-profiles.md", before: oldProfile})
	s.follow(t, page{path: "docs/guides/migrate-from-sap-operator.md", before: oldInstanceAndBinding})

	const withHelm = "TestTheGuideToAdoptingFromHelm runs it, since the stand-in has no charts for Helm"
	s.follow(t, page{path: "docs/guides/adopt-a-mesh.md", before: oldIstioOperator, skip: map[string]string{
		"helm install": withHelm, "owner=helm": withHelm, "helm list": withHelm,
		"CHANGES:": "it shows the changes to a mesh from Helm", "kubectl get -f mesh.yaml\n": "it shows the name of a mesh from Helm",
	}})

	const noCNI = "the example mesh has no CNI and no ztunnel"
	s.follow(t, page{path: "docs/guides/canary.md", before: olderMesh + writeCanary(t), skip: map[string]string{
		"components/cni": noCNI, "delete controlplane/mesh\n": "this run goes back instead",
	}})
	s.follow(t, page{path: "docs/guides/canary.md", before: writeCanary(t), skip: map[string]string{
		"components/cni": noCNI, "delete controlplane/mesh-1-30": "this run does not go back",
	}})
}

// writeCanary returns the command that saves the guide's manifest.
func writeCanary(t *testing.T) string {
	t.Helper()
	manifest := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(readFile(t, "docs/guides/canary.md"))
	if manifest == nil {
		t.Fatal("the guide has no manifest")
	}
	return fmt.Sprintf("cat > canary.yaml <<'END'\n%s\nEND", manifest[1])
}

// realRelease moves the sandbox from the stand-in to Istio's own charts, as its flag --istio-release
// would. It takes the folder of helm, the release's folder, and the URL of its archive.
const realRelease = `
export PATH=$(dirname %[1]q):$PATH ISTIO=%[2]q HELM_CACHE_HOME=$TMPDIR HELM_CONFIG_HOME=$TMPDIR HELM_DATA_HOME=$TMPDIR
kubectl -n platform delete controlplane mesh
kubectl get crd -o name | grep '\.istio\.io$' | xargs kubectl delete
kubectl patch clusterproviderconfig default --type merge -p '{"spec":{"istio":{"releaseURL":%[3]q}}}'
kubectl apply -f examples/mesh/controlplane.yaml
kubectl -n platform wait controlplane mesh --for condition=Ready --timeout 10m
`

// helmHasForgotten fails, and names the Secrets of Helm's releases, if any is left.
const helmHasForgotten = `left=$(kubectl get secret -A -l owner=helm -o name) && echo "$left" && [ -z "$left" ]`

func TestTheGuideToAdoptingFromHelm(t *testing.T) {
	t.Parallel()
	const version = "1.30.3"
	helm := needs.Path(t, "HELM", "Helm 4, in a file named helm")
	archive := istiotest.Archive(t, version)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	t.Cleanup(mirror.Close)
	s := startSandbox(t)
	s.follow(t, page{
		path:   "docs/guides/adopt-a-mesh.md",
		before: fmt.Sprintf(realRelease, helm, istiotest.Folder(t, version), mirror.URL+"/istio.tar.gz"),
		skip:   map[string]string{"iop.yaml": "TestTheMigrationGuides imports an IstioOperator"},
	})
	must(t, s.runShell(t, s.setUp+"\n"+helmHasForgotten))
}
