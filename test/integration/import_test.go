package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestUsersFilesImport(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	for _, file := range slices.Concat(dataFiles(e, "istio/operators"), dataFiles(e, "search/samples")) {
		content, err := os.ReadFile(file)
		e.Must(err)
		// This placeholder is in a trust domain, where istiod would not take it.
		filled := filepath.Join(t.TempDir(), filepath.Base(file))
		e.Must(os.WriteFile(filled, []byte(strings.ReplaceAll(string(content), "PROJECT_ID", "project")), 0o600))
		result := runImport(e, "", "-f", filled, "--manage")
		if len(result.manifests) != 1 {
			t.Errorf("%s gives %d manifests:\n%s", file, len(result.manifests), result.err)
		}
		for _, u := range result.manifests {
			if err := tryCreate(e, u); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

// sampleClusters returns the operators' objects among the samples, each under a name of its own in the test's namespace.
func sampleClusters(e *harness.Env) []*unstructured.Unstructured {
	e.Helper()
	var all []*unstructured.Unstructured
	for _, file := range dataFiles(e, "search/samples") {
		content, err := os.ReadFile(file)
		e.Must(err)
		objects, err := sandbox.Decode(content)
		e.Must(err)
		for _, u := range objects {
			if u.GetKind() == eck.kind || u.GetKind() == openSearch.kind {
				u.SetNamespace(e.Namespace)
				u.SetName(strings.TrimSuffix(filepath.Base(file), ".yaml"))
				if u.GetAPIVersion() == openShift.apiVersion {
					// Otherwise its nodes wait for someone to supply certificates.
					meta.AddAnnotations(u, map[string]string{"logging.openshift.io/elasticsearch-cert-management": "true"})
				}
				all = append(all, u)
			}
		}
	}
	return all
}

// awaitOperator waits until an operator has an object running, and so has rewritten it.
func (e *search) awaitOperator(u *unstructured.Unstructured) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(u))
		if status := fmt.Sprint(u.Object["status"]); !strings.Contains(status, "green") && !strings.Contains(status, "yellow") {
			return u.GetName() + " does not run: " + status
		}
		return ""
	})
}

// checkAdoptedAsTheyAre applies a dry run and then the real one, and checks that no spec changes.
func (e *search) checkAdoptedAsTheyAre(objects []*unstructured.Unstructured, run func(args ...string) imported) {
	e.Helper()
	for _, u := range objects {
		e.awaitOperator(u)
	}
	e.start()
	for _, managed := range []bool{false, true} {
		run(fmt.Sprintf("--manage=%t", managed)).apply()
		for _, before := range objects {
			after := before.DeepCopy()
			e.AwaitSettled(&searchCluster{ObjectMeta: e.Meta(before.GetName())})
			e.Must(e.Reload(after))
			e.Check(harness.Diff("whether "+before.GetName()+" is marked", managed, after.GetAnnotations()[ownerTag] != ""))
			e.Check(harness.Diff("the spec of "+before.GetName(), before.Object["spec"], after.Object["spec"]))
			e.Check(harness.Diff("the generation of "+before.GetName(), before.GetGeneration(), after.GetGeneration()))
		}
	}
}

func TestImportedClustersKeepTheirSpecs(t *testing.T) {
	each(t, map[string]bool{"FromFiles": false, "FromTheCluster": true}, func(e *search, live bool) {
		var files strings.Builder
		objects := sampleClusters(e.Env)
		for _, u := range objects {
			document, err := yaml.Marshal(u.Object)
			e.Must(err)
			files.WriteString("---\n" + string(document))
			e.Create(u)
		}
		e.checkAdoptedAsTheyAre(objects, func(args ...string) imported {
			if live {
				return importLive(e.Env, args...)
			}
			return runImport(e.Env, files.String(), append(args, "--provider-config", e.Namespace)...)
		})
	})
}

func TestImportedJaegersClusterKeepsItsPools(t *testing.T) {
	e := newSearch(t)
	// As jaeger-operator writes it for four nodes.
	e.Must(e.Apply(strings.ReplaceAll(`
apiVersion: logging.openshift.io/v1
kind: Elasticsearch
metadata:
  name: elasticsearch
  namespace: $NS
  annotations:
    logging.openshift.io/elasticsearch-cert-management: "true"
    logging.openshift.io/elasticsearch-cert.jaeger-elasticsearch: user.jaeger
    logging.openshift.io/elasticsearch-cert.curator-elasticsearch: system.logging.curator
spec:
  managementState: Managed
  redundancyPolicy: SingleRedundancy
  nodeSpec: {proxyResources: {}, resources: {limits: {memory: 16Gi}, requests: {cpu: "1", memory: 16Gi}}}
  nodes:
  - {genUUID: $IDmaster, nodeCount: 3, roles: [master, client, data], resources: {}, storage: {size: 5Gi}, proxyResources: {limits: {memory: 512Mi}}}
  - {genUUID: $ID, nodeCount: 1, roles: [client, data], resources: {}, storage: {size: 5Gi}, proxyResources: {limits: {memory: 512Mi}}}`, "$ID", strings.ReplaceAll(e.Namespace, "-", "")+"xy")))
	const jaeger = `{apiVersion: jaegertracing.io/v1, kind: Jaeger, metadata: {name: x-y},
  spec: {strategy: production, storage: {type: elasticsearch, elasticsearch: {nodeCount: 4, useCertManagement: true, storage: {size: 5Gi}, proxyResources: {limits: {memory: 512Mi}}}}}}`
	e.checkAdoptedAsTheyAre([]*unstructured.Unstructured{e.object(openShift, "elasticsearch")}, func(args ...string) imported {
		return runImport(e.Env, jaeger, append(args, "-n", e.Namespace, "--provider-config", e.Namespace)...)
	})
}

// operatorsSecret is what SAP's operator writes for the binding that the test seeds.
func operatorsSecret(instanceID string) map[string]string {
	return map[string]string{
		"clientid": "old", "port": "5432", "instance_name": "db", "instance_guid": instanceID, "plan": "small", "label": "postgres", "type": "postgres", "tags": `["sql","prod"]`,
		".metadata": `{"credentialProperties":[{"name":"clientid","format":"text"},{"name":"port","format":"json"}],"metaDataProperties":[{"name":"instance_name","format":"text"},` +
			`{"name":"instance_guid","format":"text"},{"name":"plan","format":"text"},{"name":"label","format":"text"},{"name":"type","format":"text"},{"name":"tags","format":"json"}]}`,
	}
}

const sapManifests = `
apiVersion: services.cloud.sap.com/v1
kind: ServiceInstance
metadata: {name: db, namespace: $NS, finalizers: [services.cloud.sap.com/sap-btp-finalizer], annotations: {services.cloud.sap.com/useInstanceMetadataName: "true"}}
spec: {serviceOfferingName: postgres, servicePlanName: small, externalName: orders, customTags: [prod]}
status: {instanceID: %[1]s, ready: "True"}
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceBinding
metadata: {name: app, namespace: %[2]s, finalizers: [services.cloud.sap.com/sap-btp-finalizer]}
spec: {serviceInstanceName: db, serviceInstanceNamespace: $NS, secretName: app-secret, credentialsRotationPolicy: {enabled: true}}
status: {bindingID: %[3]s, ready: "True", lastCredentialsRotationTime: "%[5]s"}
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceBinding
metadata: {name: app-a1b2c3, namespace: %[2]s, finalizers: [services.cloud.sap.com/sap-btp-finalizer], labels: {services.cloud.sap.com/stale: %[4]s}}
spec: {serviceInstanceName: db, serviceInstanceNamespace: $NS}
status: {bindingID: %[4]s, ready: "True"}
`

func TestImportedBindingKeepsItsSecret(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"ServiceInstance", "ServiceBinding"} {
		installKind(harness.New(t), "services.cloud.sap.com/v1", kind, nil)
	}
	t.Run("OneNamespace", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.checkMigrationFromSAP(e.Namespace, func(args ...string) imported { return importLive(e.Env, args...) })
	})
	t.Run("AcrossNamespaces", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.checkMigrationFromSAP(e.Namespace+"-user", func(args ...string) imported {
			return runImport(e.Env, e.dump(e.Namespace, e.Namespace+"-user"), append(args, "--owner-id", ownerID)...)
		})
	})
}

// dump returns what kubectl prints of the operator's objects and of the Secrets.
func (e *btp) dump(namespaces ...string) string {
	e.Helper()
	var all strings.Builder
	for _, namespace := range namespaces {
		all.WriteString("---\n" + runKubectl(e.Env, "get", "-n", namespace, "-o", "yaml", "--show-managed-fields", "serviceinstances.services.cloud.sap.com,servicebindings.services.cloud.sap.com,secrets"))
	}
	return all.String()
}

// checkMigrationFromSAP follows the printed steps, with the bindings in the namespace user.
func (e *btp) checkMigrationFromSAP(user string, run func(args ...string) imported) {
	e.NeedGarbageCollection()
	rotated := time.Now().Add(-24 * time.Hour).UTC().Truncate(time.Second)
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "orders", PlanID: "postgres-small"})
	stale := e.account.Seed(smsim.Bindings, smsim.Object{Name: "app-a1b2c3", InstanceID: theirs.ID})
	current := e.account.Seed(smsim.Bindings, smsim.Object{Name: "app", InstanceID: theirs.ID, CreatedAt: rotated.Add(-time.Hour), Credentials: []byte(`{"clientid":"old","port":5432}`)})
	// The namespace has credentials of its own, and the test's config has none that work.
	login := e.login(e.account)
	e.Secret("sap-btp-service-operator", login)
	e.setLogin(e.login(e.subaccount()))
	e.Must(e.Apply(fmt.Sprintf(sapManifests, theirs.ID, user, current.ID, stale.ID, rotated.Format(time.RFC3339))))
	old := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "services.cloud.sap.com/v1", "kind": "ServiceBinding", "metadata": map[string]any{"namespace": user, "name": "app"}}}
	e.Must(e.Reload(old))
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: user, Name: "app-secret"}, StringData: operatorsSecret(theirs.ID)}
	secret.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(old, old.GroupVersionKind())}
	e.Create(secret)
	e.Start()

	dry, i, b := run(), &instance{ObjectMeta: e.Meta("db")}, &binding{ObjectMeta: metav1.ObjectMeta{Namespace: user, Name: "app"}}
	dry.apply()
	e.AwaitSettled(i)
	e.Await(b, harness.Not(upToDate, "", "only its metadata differs"))
	e.Check(harness.Diff("the Secret's version after the dry run", secret.ResourceVersion, e.secretOf(b).ResourceVersion))
	e.Check(lacks("the steps", dry.err, stale.ID))
	if strings.Contains(dry.out+dry.err, login["clientsecret"]) {
		e.Error("the client secret was printed")
	}

	saved := run("--manage")
	saved.release(5)
	e.AwaitGone(old)
	saved.apply()
	e.AwaitSettled(i, b)
	adopted := e.secretOf(b)
	e.Check(harness.Diff("the Secret", operatorsSecret(theirs.ID), harness.Strings(adopted)))
	e.Check(harness.Diff("its UID, and whether it is ours", []any{secret.UID, true}, []any{adopted.UID, metav1.IsControlledBy(adopted, b)}))
	at := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(rotated.Add(d))) }
	e.Check(harness.Diff("the schedule", &v1alpha1.RotationStatus{Issued: at(-time.Hour), Last: at(0), Next: at(72 * time.Hour)}, b.Status.AtProvider.Rotation))
	e.awaitIDs(smsim.Bindings, stale.ID, current.ID)
	e.checkCalls(0, sim.Call{Op: "Create"})
	e.checkCalls(0, sim.Call{Op: "Delete"})
}

func (e *btp) setLogin(login map[string]string) {
	e.Helper()
	e.Edit(e.credentials, func() { e.credentials.StringData = login })
}

func TestImportedProfileIsNotMadeAgain(t *testing.T) {
	e := eksIn(allNamespaces(t))
	e.NeedGarbageCollection()
	installKind(e.Env, "eks.aws.m.upbound.io/v1beta1", "FargateProfile", nil)
	tags := map[string]string{"team": "a", "crossplane-name": "apps"}
	e.seed("fp_Apps", tags)
	e.Must(e.Apply(`
apiVersion: eks.aws.m.upbound.io/v1beta1
kind: FargateProfile
metadata: {name: apps, namespace: $NS, finalizers: [finalizer.managedresource.crossplane.io], annotations: {crossplane.io/external-name: fp_Apps}}
spec:
  forProvider:
    region: ` + region + `
    clusterName: demo
    clusterNameRef: {name: demo}
    podExecutionRoleArn: ` + podRole + `
    selector: [{namespace: apps}]
    subnetIds: [subnet-0b, subnet-0a]
    tags: {team: a, crossplane-name: apps}`))
	history := len(e.demo.History())
	e.Start()

	p := &profile{ObjectMeta: e.Meta("apps")}
	importLive(e.Env).apply()
	e.AwaitSettled(p)
	e.checkUntouched()

	saved := importLive(e.Env, "--manage")
	saved.release(4)
	saved.apply()
	e.AwaitSettled(p)
	e.Check(harness.Diff("tags", map[string]string{"team": "a", "crossplane-name": "apps", ownerTag: e.mark("apps")}, e.tags("fp_Apps")))
	e.Check(harness.Diff("changes of state in EKS", history, len(e.demo.History())))
	e.checkCalls(0, sim.Call{Op: opCreate})
	e.checkCalls(0, sim.Call{Op: opDelete})
	e.Check(lacks("a second import", importLive(e.Env).err, "nothing to import"))
}

func TestImportSaysWhatItMayNotList(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Must(e.Apply(`
{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {name: logs, namespace: $NS}, spec: {version: 9.1.0, nodeSets: [{name: hot, count: 1}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: eck, namespace: $NS}
rules: [{apiGroups: [elasticsearch.k8s.elastic.co], resources: [elasticsearches], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: eck, namespace: $NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: eck}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: tenant}]`))
	kubeconfig, err := clientcmd.LoadFromFile(e.Kubeconfig)
	e.Must(err)
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate = "tenant"
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	e.Must(clientcmd.WriteToFile(*kubeconfig, path))
	output, _ := e.Command("appstack", "import", "--kubeconfig", path, "-n", e.Namespace).CombinedOutput()
	e.Check(lacks("the output", string(output), "kind: SearchCluster", "you may not list opensearchclusters.opensearch.org in namespace "+e.Namespace))
	output, err = e.Command("appstack", "import", "--kubeconfig", path).CombinedOutput()
	e.Check(lacks("the outcome for the whole cluster", fmt.Sprint(string(output), err), "across the cluster", "nothing could be read", "exit status 1"))
}
