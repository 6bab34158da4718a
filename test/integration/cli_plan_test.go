package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/cli/plan"
	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/pages"
)

const (
	plannedInstance = `---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceInstance
metadata: {name: db, namespace: $NS, labels: {test: $NS, team: shop}}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: $NS}
  forProvider: {serviceOfferingName: postgres, servicePlanName: small}
`
	plannedBinding = `---
apiVersion: btp.appstack.crossplane.io/v1alpha1
kind: ServiceBinding
metadata:
  name: app
  namespace: $NS
  labels: {test: $NS, team: shop}
  annotations: {example.com/note: first}
spec:
  writeConnectionSecretToRef: {name: app}
  forProvider:
    serviceInstanceRef: {name: db}
    parameters: {password: planted-first}
    rotation: {every: 30d, overlap: 48h}
    consumers: {policy: Restart}
`
)

// A repository is a team's folder in Git.
type repository struct {
	*harness.Env

	root, folder string
}

func newRepository(e *harness.Env) *repository {
	r := &repository{Env: e, root: e.TempDir()}
	r.folder = filepath.Join(r.root, "teams", "shop")
	e.Must(os.MkdirAll(r.folder, 0o700))
	return r
}

// save replaces the folder's file. Each pair of edits is a text and what takes its place.
func (r *repository) save(manifests string, edits ...string) {
	r.Helper()
	content := strings.ReplaceAll(strings.NewReplacer(edits...).Replace(manifests), "$NS", r.Namespace)
	r.Must(os.WriteFile(filepath.Join(r.folder, "shop.yaml"), []byte(content), 0o600))
}

func (r *repository) plan(user string, args ...string) transcript {
	r.Helper()
	printed := appstackAs(r.Env, user, append([]string{"plan", "-f", r.folder}, args...)...)
	// The harness cannot be told of this one, since it is in a spec.
	if strings.Contains(printed.out+printed.notes, "planted-") {
		r.Error("a parameter's value was printed")
	}
	return printed
}

func (r *repository) apply() {
	r.Helper()
	runCommands(r.Env, []string{"kubectl apply -f " + r.folder})
}

func TestPlanForATenant(t *testing.T) {
	t.Parallel()
	e := btpIn(harness.New(t))
	e.Start()
	r, tenant := newRepository(e.Env), tenantOf(e.Env, e.Namespace)
	const both = plannedInstance + plannedBinding
	db, app := &instance{ObjectMeta: e.Meta("db")}, &binding{ObjectMeta: e.Meta("app")}
	title := func(kind, name string) string { return kind + " " + e.Namespace + "/" + name }

	r.save(both)
	e.Check(r.plan(tenant).lacks(1, "+ "+title("ServiceInstance", "db")+": create", "you may not get clusterproviderconfigs", "2 to create."))
	e.Check(harness.Diff("a resource after a plan", true, client.IgnoreNotFound(e.Reload(db)) == nil && db.UID == ""))
	r.apply()
	e.AwaitSettled(db, app)
	podWithSecret(e.Env, "shop", "app", nil)
	version, calls := app.Generation, e.sm.Count(sim.Call{Op: "Create"})
	e.Check(r.plan(tenant).lacks(0, "2 unchanged."))

	t.Log("kubectl apply removes what the file has dropped, and keeps the provider's annotations")
	r.save(both, "  annotations: {example.com/note: first}\n", "", "    rotation: {every: 30d, overlap: 48h}\n", "")
	items := itemsIn[plan.Item](e.Env, r.plan(tenant, "-o", "json"))
	e.Check(harness.Diff("changes", []plan.Change{
		{Field: "metadata.annotations[example.com/note]", From: "(hidden)", To: "none"},
		{Field: "rotation.every", From: "30d", To: "none"},
		{Field: "rotation.overlap", From: "48h", To: "none"},
	}, items[1].Changes))

	t.Log("a rotation names its workloads, however the file is saved")
	for _, saved := range texttest.Saved(strings.ReplaceAll(strings.Replace(both, "planted-first", "planted-second", 1), "$NS", e.Namespace)) {
		r.save(saved)
		e.Eventually(func() string {
			return r.plan(tenant).lacks(1, "parameters.password: changed", "StatefulSet shop restarts (1 pod).", "1 to rotate, 1 unchanged.")
		})
	}
	e.Check(r.plan(auditorOf(e.Env)).lacks(2, "you may not patch servicebindings.btp.appstack.crossplane.io in namespace "+e.Namespace))

	t.Log("a target's edit reaches a binding that is not in the files")
	r.save(plannedInstance, "small", "large")
	e.Check(r.plan(tenant).lacks(1, "servicePlanName: small -> large", "~ "+title("ServiceBinding", "app")+": update", "2 to update."))

	t.Log("a Secret in the files is laid over the cluster's")
	e.Secret("input", map[string]string{"json": `{"size": "planted-size"}`})
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: input, namespace: $NS}, stringData: {other: planted-other}}\n"
	r.save(secret+plannedBinding, "    consumers:", "    parametersFrom: [{secretKeyRef: {name: input, key: json}}]\n    consumers:")
	e.Check(r.plan(tenant).lacks(1, "1 to rotate."))
	r.save(secret+plannedBinding, "{name: input,", "{name: new,", " stringData", " data: null, stringData", "    consumers:", "    parametersFrom: [{secretKeyRef: {name: new, key: json}}]\n    consumers:")
	e.Check(r.plan(tenant).lacks(2, `Secret "new" has no key "json"`))
	r.save(secret+plannedBinding, "{name: input,", "{name: second,", "name: app", "name: second")
	e.Check(r.plan(tenant).lacks(2, "1 refused."))

	t.Log("pruning")
	r.save(plannedBinding)
	e.Check(r.plan(tenant, "--prnue").lacks(2, "unknown flag"))
	e.Check(r.plan(tenant, "-l", "team=typo").lacks(2, "correct --selector"))
	e.Check(r.plan(tenant, "--prune").lacks(2, "--prune needs the labels"))
	e.Check(r.plan(tenant, "--prune", "-l", "team=shop").lacks(1, "- "+title("ServiceInstance", "db")+": delete", "these use it: "+title("ServiceBinding", "app")))
	e.Check(r.plan(tenant, "--prune", "-l", "team=shop", "-A").lacks(2, "across the cluster"))
	r.save(plannedBinding + "---\nkind: [")
	e.Check(r.plan(tenant, "--prune", "-l", "team=shop").lacks(2, "shop.yaml:"))

	t.Log("refusals")
	r.save(both, "{name: db}", "{name: other}")
	e.Check(r.plan(tenant).lacks(2, "serviceInstanceRef.name: db -> other", "is immutable"))
	r.save(both, "parameters: {password: planted-first}", "parameters: planted-first")
	e.Check(r.plan(tenant).lacks(2, ": refused", "shop.yaml:"))
	r.save(plannedBinding, "name: app", "name: second", "{name: db}", "{name: dbb}")
	e.Check(r.plan(tenant).lacks(2, "did you mean db?"))
	r.save(plannedBinding, "  name: app", "  name: second")
	e.Check(r.plan("").lacks(2, `Secret "app" belongs to ServiceBinding`))
	guest := e.Namespace + "-guest"
	e.AddNamespace(guest)
	r.save(plannedBinding, "namespace: $NS", "namespace: "+guest, "{name: db}", "{name: db, namespace: $NS}")
	e.Check(r.plan("", "-n", guest).lacks(2, "ServiceAccount "+guest+"/default may not use serviceinstances"))
	e.Check(r.plan(tenantOf(e.Env, guest), "-n", guest).lacks(1, "needs the verb use", "you need to create subjectaccessreviews"))

	t.Log("an edit of a grant reaches its consumers")
	const grant = `---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: use, namespace: $NS}, rules: [{apiGroups: ["*"], resources: [serviceinstances], verbs: [use]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: use, namespace: $NS},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: use}, subjects: [{kind: ServiceAccount, name: default, namespace: $NS-guest}]}
`
	r.save(grant)
	r.apply()
	e.AwaitRBAC()
	r.save(grant+plannedBinding, "  namespace: $NS\n", "  namespace: "+guest+"\n", "{name: db}", "{name: db, namespace: $NS}")
	r.apply()
	visitor := &binding{ObjectMeta: e.Meta("app")}
	visitor.Namespace = guest
	e.AwaitSettled(visitor)
	calls++
	r.save(grant)
	e.Check(r.plan("").lacks(0, "0 unchanged."))
	r.save(grant, "$NS-guest", "another")
	e.Check(r.plan("").lacks(0, "ServiceBinding "+guest+"/app", "If that ends this resource's access"))

	e.Must(e.Reload(app))
	e.Check(harness.Diff("the generation", version, app.Generation))
	e.checkCalls(calls, sim.Call{Op: "Create"})

	t.Log("the manual's check of a pull request")
	r.save(both, "planted-first", "planted-second")
	e.Check(transcript{out: r.checkPullRequest()}.lacks(0, "### appstack plan", "1 to rotate, 1 unchanged.", "StatefulSet shop restarts"))
}

// checkPullRequest runs the manual's workflow under its ServiceAccount, and returns the comment.
func (r *repository) checkPullRequest() string {
	r.Helper()
	// The account needs the role view, which kube-controller-manager fills in.
	r.NeedGarbageCollection()
	runCommands(r.Env, pages.Commands(r, "guides/check-pull-requests.md", "Create an account for plans"))
	account := fmt.Sprintf("system:serviceaccount:%s:plan", r.Namespace)
	config := rest.CopyConfig(r.Admin)
	config.Impersonate.UserName = account
	asAccount, err := client.New(config, client.Options{Scheme: r.Client.Scheme(), Mapper: r.Client.RESTMapper()})
	r.Must(err)
	r.Eventually(func() string {
		err := asAccount.Patch(r.Context(), &binding{ObjectMeta: r.Meta("app")}, client.RawPatch("application/merge-patch+json", []byte("{}")))
		return harness.Diff(fmt.Sprint("a real write is refused: ", err), true, strings.Contains(fmt.Sprint(err), "only dry runs"))
	})
	r.Eventually(func() string {
		return harness.Diff("the account lists pods", nil, asAccount.List(r.Context(), &corev1.PodList{}, client.InNamespace(r.Namespace)))
	})

	kubeconfig, err := clientcmd.LoadFromFile(r.Kubeconfig)
	r.Must(err)
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate = account
	}
	encoded, err := clientcmd.Write(*kubeconfig)
	r.Must(err)

	temp := r.TempDir()
	// This stands in for GitHub's program.
	script := []string{`gh() { cat "$5"; }`, `appstack() { "$APPSTACK" "$@"; }`, "cd " + r.root}
	for _, step := range workflowSteps(r.Env) {
		if step.Name == "Validate" || step.Name == "Plan" {
			script = append(script, step.Run)
		}
	}
	return runCommands(r.Env, script, "APPSTACK="+r.Command("appstack").Path, "PLAN_KUBECONFIG="+string(encoded),
		"RUNNER_TEMP="+temp, "GITHUB_STEP_SUMMARY="+filepath.Join(temp, "summary"), "NUMBER=1")
}

type workflowStep struct{ Name, Run string }

func workflowSteps(e *harness.Env) []workflowStep {
	e.Helper()
	page, err := os.ReadFile("../../docs/guides/check-pull-requests.md")
	e.Must(err)
	var workflow struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	e.Must(yaml.Unmarshal(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1], &workflow))
	return workflow.Jobs["plan"].Steps
}
