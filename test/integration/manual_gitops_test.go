package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/pages"
)

var verdictRow = regexp.MustCompile(`(?m)^\| (.+) \| (Progressing|Healthy|Degraded) \| (\w+) \|$`)

func TestTheManualsTableOfVerdicts(t *testing.T) {
	e := newBTP(t)
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "guides", "gitops.md"))
	e.Must(err)
	rows := verdictRow.FindAllStringSubmatch(string(page), -1)
	expect := func(mg resource.Managed, says string, conditions ...harness.Want) {
		e.Helper()
		at := slices.IndexFunc(rows, func(row []string) bool { return strings.Contains(row[1], says) })
		if at < 0 {
			t.Fatalf("no row says %q", says)
		}
		awaitVerdicts(e.Env, mg, harness.Verdicts{Argo: harness.ArgoHealth(rows[at][2]), Kstatus: status.Status(rows[at][3])}, conditions...)
		rows = slices.Delete(rows, at, at+1)
	}
	setFrozen := func(frozen bool) { e.account.Set(func(c *smsim.Conditions) { c.Frozen = frozen }) }

	b := e.binding("app")
	expect(b, "is new")
	e.Start(harness.Poll(fastPoll))
	expect(b, "waits for a target", harness.Waiting("to exist"))
	e.Step(11*time.Minute, b)
	expect(b, "has waited", harness.Invalid("has lasted"))

	setFrozen(true)
	i := e.instance("db")
	expect(i, "is being created", harness.Not(ready, "Creating"))
	setFrozen(false)
	expect(i, "works", harness.Ready())
	e.AwaitSettled(b)
	setFrozen(true)
	e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" })
	expect(i, "an edit is still", harness.Is(v1alpha1.TypeReconciling, "Updating"))
	setFrozen(false)
	e.AwaitSettled(i, b)

	endOutage := e.inject(sim.Fault{LoseReply: true})
	expect(i, "cannot be reached", harness.Not(synced, ""))
	endOutage()
	e.AwaitSettled(i, b)
	e.Annotate(b, meta.AnnotationKeyReconciliationPaused, "true")
	expect(b, "is paused", harness.Not(synced, "ReconcilePaused"))
	e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "lareg" })
	expect(i, "needs a person", harness.Invalid("lareg"))
	e.Check(harness.Diff("rows that were not tested", 0, len(rows)))
}

func TestTheManualOnboardsATeam(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	_, server := e.logs(eck)
	team := e.Namespace + "-team"
	e.AddNamespace(team)
	rename := strings.NewReplacer("team-d", team, "namespace: platform", "namespace: "+e.Namespace)

	var objects []*unstructured.Unstructured
	for _, commands := range pages.Commands(t, "guides/onboarding.md", "Steps") {
		decoded, err := sandbox.Decode([]byte(rename.Replace(pages.Manifests(commands))))
		e.Must(err)
		objects = append(objects, decoded...)
	}
	// test/manual runs the whole page. This test is about what the team's login can do, and its end.
	objects = slices.DeleteFunc(objects, func(u *unstructured.Unstructured) bool {
		return !slices.Contains([]string{"Role", "RoleBinding", "Association"}, u.GetKind())
	})
	for _, u := range objects {
		u.SetLabels(e.Meta("").Labels)
	}
	ownersBinding, teamsResource := objects[len(objects)-2], objects[len(objects)-1]
	for _, u := range objects[:len(objects)-1] {
		e.Create(u)
	}
	e.Tenant(team).Create(teamsResource)

	a := &association{}
	a.SetNamespace(team)
	a.SetName("search")
	e.AwaitSettled(a)
	e.awaitRead(e.login(a), team+".orders", 200)
	e.awaitRead(e.login(a), "other.orders", 403)
	e.Delete(ownersBinding)
	e.awaitLeft(server, 0)
}
