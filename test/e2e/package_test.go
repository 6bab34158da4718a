//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/provider/telemetry"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

const (
	istioVersion = "1.30.3"
	managed      = "kubectl get managed -A"
	examples     = "examples/compositions/appstack/"
)

// A stack is the cluster with the external systems that the examples expect.
type stack struct {
	*cluster

	aws            *awssim.Server
	eks            *awssim.Cluster
	serviceManager *smsim.Server
	subaccount     *smsim.Subaccount
	operators      *operatorsim.Operators
}

// The steps build on each other, so the first that fails ends the test.
func TestPackage(t *testing.T) {
	telemetry.Capture(logr.Discard())
	s := &stack{cluster: newCluster(t)}
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"Crossplane is installed", s.installCrossplane},
		{"the README's commands lead to a Ready resource, with the other kinds inactive", s.followTheReadme},
		{"a missing right names its file", s.lackRights},
		{"all six kinds are Ready", s.readyEveryKind},
		{"tenants get the kinds through edit", s.checkTenants},
		{"five rotations and a kill refuse no call of a plain Deployment", s.rotateUnderLoad},
		{"a new Composition renames nothing", s.upgradeTheComposition},
		{"a restore from Git makes nothing twice", s.restoreFromGit},
		{"an AppStack is Ready, and rolls on a rotation", s.composeAStack},
		{"an upgrade changes nothing", s.upgrade},
		{"deleting the AppStack's namespace leaves nothing", s.deleteTheStack},
		{"a protected instance outlives its namespace", s.deleteAProtectedNamespace},
		{"deleting the package and installing it again changes nothing", s.deleteThePackage},
		{"uninstalling leaves all that runs, and nothing stuck", s.uninstall},
	} {
		start := time.Now()
		step.run()
		t.Logf("%4.0f s  %s", time.Since(start).Seconds(), step.name)
	}
}

func (s *stack) activate(kinds string) {
	s.apply("{apiVersion: apiextensions.crossplane.io/v1alpha1, kind: ManagedResourceActivationPolicy, metadata: {name: appstack}, spec: {activate: ['" + kinds + "']}}")
}

func (s *stack) followTheReadme() {
	s.serviceManager = smsim.Start()
	s.Cleanup(s.serviceManager.Close)
	s.subaccount = s.serviceManager.AddSubaccount(smsim.Conditions{Offerings: []smsim.Offering{{Name: "xsuaa", Plans: []string{"application"}}}, OperationTime: time.Second})
	credentials := s.subaccount.AddClient()
	credentials.URL = "http://" + s.expose(s.serviceManager.URL)
	key, err := json.Marshal(credentials.Data())
	s.must(err)
	s.must(os.WriteFile(built("service-key.json"), key, 0o600))

	s.activate("*.btp.appstack.crossplane.io")
	s.sh(`for version in v0.0.1 v0.0.2; do crossplane xpkg push --package-files "$E2E_BUILT/$version.xpkg" "$REGISTRY/provider-appstack:$version"; done`)
	s.Setenv("PACKAGE", s.registry+"/provider-appstack:v0.0.1")
	s.Setenv("SERVICE_KEY", built("service-key.json"))
	readme, err := os.ReadFile("../../README.md")
	s.must(err)
	commands := regexp.MustCompile("(?s)## Install.*?```sh\n(.*?)```").FindSubmatch(readme)
	if commands == nil {
		s.Fatal("the README has no commands under Install")
	}
	s.sh(string(commands[1]))

	s.sh("kubectl wait --for condition=Healthy provider.pkg/provider-appstack; ! kubectl get crd fargateprofiles.eks.appstack.crossplane.io")
	s.await("kubectl get mrd associations.search.appstack.crossplane.io -o jsonpath='{.spec.state} {.spec.connectionDetails[*].name}'", "Inactive", "api-key")
	s.await("kubectl -n crossplane-system get pods -l pkg.crossplane.io/provider -o yaml", "readOnlyRootFilesystem: true", "serviceAccountName: provider-appstack\n", "/readyz")
}

func (s *stack) lackRights() {
	s.aws = awssim.Start()
	s.Cleanup(s.aws.Close)
	s.eks = s.aws.AddCluster("111122223333", "eu-west-1", "demo", awssim.Conditions{PrivateSubnets: []string{"subnet-0a", "subnet-0b"}, OperationTime: time.Second})
	s.must(os.WriteFile(built("aws"), []byte(s.aws.AddUser("111122223333").File()), 0o600))
	archive := istiotest.Archive(s, istioVersion)
	releases := s.serve("0", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(archive) }))
	s.sh(fmt.Sprintf(`kubectl patch clusterproviderconfig.appstack.crossplane.io default --type merge -p '{"spec":{"aws":{"endpoint":{"url":"http://%s"}},"istio":{"releaseURL":"http://%s/{version}"}}}'`, s.expose(s.aws.URL), releases))
	// The keys come after the endpoint, or the check of the config would take them to AWS.
	s.sh(`kubectl -n crossplane-system create secret generic aws --from-file "credentials=$E2E_BUILT/aws"`)

	admin, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	s.must(err)
	s.must(sandbox.InstallCRDs(admin, operatorsim.CRDs()...))
	s.operators, err = operatorsim.Start(admin, operatorsim.Options{Namespaces: []string{"platform"}})
	s.must(err)
	s.Cleanup(s.operators.Stop)

	s.activate("*.appstack.crossplane.io")
	s.sh("kubectl create namespace platform; kubectl create namespace team-b")
	s.await("kubectl apply -f examples/search -f examples/btp")
	s.await(`kubectl apply -f - <<EOF
{apiVersion: mesh.appstack.crossplane.io/v1alpha1, kind: ControlPlane, metadata: {name: mesh, namespace: platform}, spec: {forProvider: {version: ` + istioVersion + `,
  istioOperator: {profile: minimal, values: {pilot: {image: "$REGISTRY/standin:e2e", resources: {requests: {cpu: 10m, memory: 16Mi}}}}}}}}
EOF`)
	s.await(managed+" -o wide", "apply cluster/rbac-search.yaml", "apply cluster/rbac-access-reviews.yaml", "apply cluster/rbac-mesh.yaml")
}

func (s *stack) readyEveryKind() {
	s.sh("kubectl apply -f cluster/")
	s.await("kubectl get fargateprofiles")
	s.apply(`{apiVersion: eks.appstack.crossplane.io/v1alpha1, kind: FargateProfile, metadata: {name: apps, namespace: team-a}, spec: {forProvider: {
  region: eu-west-1, clusterName: demo, podExecutionRoleArn: "arn:aws:iam::111122223333:role/pods", selectors: [{namespace: team-a}]}}}`)

	// The provider finds the search server through the cluster's own DNS and Service.
	s.await("kubectl -n platform get secret logs-es-elastic-user")
	host, port, _ := net.SplitHostPort(s.expose(s.operators.Server("platform", "logs").URL))
	s.apply(`{apiVersion: v1, kind: Service, metadata: {name: logs-es-http, namespace: platform}, spec: {ports: [{name: https, port: 9200}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: logs, namespace: platform, labels: {kubernetes.io/service-name: logs-es-http}},
  addressType: IPv4, endpoints: [{addresses: [` + host + `]}], ports: [{name: https, port: ` + port + `}]}`)

	// The stand-in passes istiod's probe, and this is the rest of what istiod would do.
	s.await("kubectl -n istio-system rollout status deployment/istiod --timeout 10s")
	s.await(`for hooks in $(kubectl get mutatingwebhookconfigurations -l istio.io/rev -o name); do
		for n in $(kubectl get "$hooks" -o go-template='{{range $n, $_ := .webhooks}}{{$n}} {{end}}'); do
			kubectl patch "$hooks" --field-manager pilot-discovery --type json -p '[{"op":"add","path":"/webhooks/'$n'/clientConfig/caBundle","value":"Y2E="}]'
		done
	done
	kubectl -n platform wait --for condition=Ready controlplane/mesh --timeout 5s`)

	s.sh("kubectl wait --for condition=Ready managed --all -A --timeout 3m")
	table := s.sh(managed)
	s.Log("\n" + table)
	for _, row := range []string{
		`fargateprofile\S+ +True +True +\S+ +demo +ACTIVE`, `serviceinstance\S+ +True +True +\S+ +xsuaa`, `servicebinding\S+ +True +True +\S+ +auth`,
		`searchcluster\S+ +True +True +logs +ECK +9.1.0 +green +3`, `association\S+ +True +True +Established +logs`, `controlplane\S+ +True +True +istio-system/default +` + istioVersion,
	} {
		if !regexp.MustCompile(row).MatchString(table) {
			s.Errorf("the table lacks %s", row)
		}
	}
}

func (s *stack) checkTenants() {
	s.sh("kubectl -n team-a create rolebinding dev --clusterrole edit --user dev; kubectl -n platform create rolebinding owner --clusterrole admin --user owner")
	s.await("kubectl --as dev -n team-a auth can-i create associations.search.appstack.crossplane.io")
	for _, denied := range []string{"-n team-a update associations.search.appstack.crossplane.io --subresource status", "-n platform get searchclusters.search.appstack.crossplane.io", "update clusterproviderconfigs.appstack.crossplane.io"} {
		if out, _ := s.try("kubectl --as dev auth can-i " + denied + " 2>/dev/null"); out != "no" {
			s.Errorf("can a tenant %s: %s", denied, out)
		}
	}
	s.sh("kubectl delete -f examples/search/access.yaml; kubectl --as owner apply -f examples/search/access.yaml")
}

func (s *stack) composeAStack() {
	s.sh(`kubectl create namespace team-c
		kubectl -n team-c create rolebinding dev --clusterrole edit --user dev`)
	s.eks.Set(func(c *awssim.Conditions) { c.OperationTime = 25 * time.Second })
	s.await(`sed "s|image: .*|image: $REGISTRY/standin:e2e|" ` + examples + "appstack.yaml | kubectl --as dev apply -f -")
	s.await("kubectl -n team-c get deployments -o name", "deployment")
	if status := s.sh("kubectl -n team-c get fargateprofiles -o jsonpath='{.items[*].status.atProvider.status}'"); status != "ACTIVE" {
		s.Errorf("the Deployment was created while its profile was %q", status)
	}
	s.eks.Set(func(c *awssim.Conditions) { c.OperationTime = time.Second })
	s.sh("kubectl -n team-c wait --for condition=Ready appstack/shop --timeout 4m")
	s.await("kubectl -n team-c get pods -o jsonpath='{.items[*].status.phase} {.items[*].spec.volumes[*].secret.secretName}'", "Running", "shop-service", "shop-search")

	const template = "kubectl -n team-c get deployments -o jsonpath='{.items[*].spec.template.metadata.annotations}'"
	for _, kind := range []string{"servicebinding", "association"} {
		before := s.sh(template)
		s.sh("kubectl -n team-c annotate " + kind + " --all appstack.crossplane.io/rotate=1")
		s.await(`[ "$(` + template + `)" != '` + before + "' ]")
	}
	s.await("kubectl -n team-c rollout status deployment --timeout 10s", "successfully rolled out")
}

// externalObjects returns all that the simulators hold.
func (s *stack) externalObjects() []string {
	all := s.operators.Server("platform", "logs").Left()
	for _, p := range s.eks.Profiles() {
		all = append(all, p.Name)
	}
	for _, o := range slices.Concat(s.subaccount.Objects(smsim.Instances), s.subaccount.Objects(smsim.Bindings)) {
		all = append(all, o.Name+" "+o.ID)
	}
	slices.Sort(all)
	return all
}

func (s *stack) upgrade() {
	state := func() []string {
		creates := fmt.Sprint(s.aws.Count(sim.Call{Op: "CreateFargateProfile"}), s.serviceManager.Count(sim.Call{Op: "Create"}), s.operators.Server("platform", "logs").Count(sim.Call{Op: http.MethodPut}))
		objects := s.sh(`for namespace in platform team-a team-b team-c istio-system; do
			kubectl -n $namespace get secrets -o jsonpath='{range .items[*]}{.metadata.name} {.metadata.resourceVersion}{"\n"}{end}'
			kubectl -n $namespace get deployments,elasticsearches.elasticsearch.k8s.elastic.co -o jsonpath='{range .items[*]}{.metadata.uid} {.metadata.generation}{"\n"}{end}'
		done`)
		return slices.Concat(s.externalObjects(), strings.Split(objects, "\n"), []string{creates})
	}
	before := state()
	s.sh(`crossplane xpkg update provider "$REGISTRY/provider-appstack:v0.0.2" provider-appstack`)
	s.await("kubectl -n crossplane-system get pods -l pkg.crossplane.io/provider -o name | grep -c . | grep -x 1; kubectl -n crossplane-system logs -l pkg.crossplane.io/provider --tail 1000", `"version":"v0.0.2"`)
	s.sh(`kubectl annotate managed --all -A crossplane.io/reconcile-requested-at=upgraded
		kubectl wait managed --all -A --for jsonpath='{.status.lastHandledReconcileAt}'=upgraded --timeout 3m
		kubectl wait managed --all -A --for condition=Ready --timeout 1m
		kubectl wait managed --all -A --for condition=Synced --timeout 1m
		kubectl wait provider.pkg --all --for condition=Healthy --timeout 2m`)
	if diff := cmp.Diff(before, state()); diff != "" {
		s.Errorf("the upgrade changed (-before +after):\n%s", diff)
	}
}

func (s *stack) deleteTheStack() {
	before := s.externalObjects()
	others := slices.DeleteFunc(slices.Clone(before), func(name string) bool { return strings.Contains(name, "team-c") })
	// A profile, an instance, a role, and two each of bindings and users.
	if made := len(before) - len(others); made != 7 {
		s.Fatalf("the stack has %d external objects, among %q", made, before)
	}
	s.sh("kubectl delete namespace team-c --timeout 4m")
	if diff := cmp.Diff(others, s.externalObjects()); diff != "" {
		s.Errorf("left in the simulators (-want +got):\n%s", diff)
	}
}
