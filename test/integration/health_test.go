package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

var (
	inProgress = harness.Verdicts{Kstatus: status.InProgressStatus, Argo: harness.Progressing}
	healthy    = harness.Verdicts{Kstatus: status.CurrentStatus, Argo: harness.Healthy}
	broken     = harness.Verdicts{Kstatus: status.FailedStatus, Argo: harness.Degraded}
)

// awaitVerdicts waits for what the GitOps tools say, with the given conditions.
func awaitVerdicts(e *harness.Env, mg resource.Managed, want harness.Verdicts, conditions ...harness.Want) {
	e.Helper()
	e.Await(mg, conditions...)
	e.Eventually(func() string {
		e.Must(e.Reload(mg))
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(mg)
		e.Must(err)
		return harness.Diff("the verdicts on "+mg.GetName(), want, harness.Judge(&unstructured.Unstructured{Object: content}))
	})
}

func TestMisspeltTargetBecomesAFailureAndClearsByItself(t *testing.T) {
	e := newSearch(t)
	running := e.start()
	e.logs(eck)
	e.elasticsearch(e.Namespace, "traces")
	a := e.associate("app", "targetRef: {name: lgos}")
	others := map[*association]string{
		e.associate("eck", "targetRef: {kind: Elasticsearch, name: trace}"):         `did you mean "traces"?`,
		e.associate("selector", "targetSelector: {matchLabels: {tset: $NS}}"):       "did you mean the labels {test=" + e.Namespace + "}?",
		e.associate("nothing-near", "targetRef: {name: something-else-altogether}"): "create it, or correct the spec",
	}
	belowMinVersion := e.associate("slow", `minVersion: "10"`)
	awaitVerdicts(e.Env, a, inProgress, harness.Waiting("lgos"))
	for other := range others {
		e.Await(other, harness.Waiting())
	}
	e.Step(9*time.Minute, a)
	awaitVerdicts(e.Env, a, inProgress, harness.Waiting("lgos"))

	// A restart does not start the wait again.
	running.Stop()
	e.Step(2 * time.Minute)
	running = e.start(harness.Poll(fastPoll))
	awaitVerdicts(e.Env, a, broken, harness.Invalid("has lasted over 10m", `did you mean "logs"?`), failed("lgos"))
	for other, advice := range others {
		awaitVerdicts(e.Env, other, broken, harness.Invalid(advice))
	}
	awaitVerdicts(e.Env, belowMinVersion, inProgress, harness.Waiting("version 10"))
	e.checkNoWrites(running, "app", "eck", "selector")

	e.cluster("lgos", eck.spec)
	awaitVerdicts(e.Env, a, healthy, harness.Ready())
	e.Check(harness.Diff("Stalled", corev1.ConditionUnknown, a.GetCondition(v1alpha1.TypeStalled).Status))
}

func TestFirstGrantIsAwaitedAndALostOneFailsAtOnce(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	e.logs(eck)
	tenant, consumer := e.consumerTenant()
	a := tenant.associate("app", "", consumer)
	misspelt := tenant.associate("misspelt", "targetRef: {name: lgos}", consumer)
	awaitVerdicts(e.Env, a, inProgress, denied(), harness.Waiting("may not use"))
	e.Await(misspelt, denied())
	e.Step(11*time.Minute, a, misspelt)
	awaitVerdicts(e.Env, a, broken, harness.Invalid("may not use", "has lasted over"))
	e.Await(misspelt, harness.Invalid("has lasted over"))
	e.Check(harness.Diff("it learns a name that it may not use", false, strings.Contains(misspelt.GetCondition(synced).Message, "did you mean")))

	use := e.grant(e.Namespace, "use", "searchclusters")
	awaitVerdicts(e.Env, a, healthy, harness.Ready())
	e.Await(misspelt, harness.Invalid(`did you mean "logs"?`))

	e.Delete(use)
	awaitVerdicts(e.Env, a, broken, denied(), harness.Ready())
	e.Step(6*time.Minute, a)
	awaitVerdicts(e.Env, a, broken, pending())
}

func TestEditDuringAnOutageIsNotCurrent(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(fastPoll))
	p := e.profile("app")
	awaitVerdicts(e.Env, p, healthy, harness.Ready())
	endOutage := e.aws.Inject(sim.Fault{On: sim.Call{Op: opDescribe}, LoseReply: true})
	failing := harness.Not(synced, xpv2.ReasonReconcileError)
	awaitVerdicts(e.Env, p, harness.Verdicts{Kstatus: status.CurrentStatus, Argo: harness.Degraded}, failing)
	e.Edit(p, func() { p.Spec.ForProvider.Tags = v1alpha1.AWSTags{"team": "b"} })
	awaitVerdicts(e.Env, p, harness.Verdicts{Kstatus: status.InProgressStatus, Argo: harness.Degraded}, failing)
	endOutage()
	awaitVerdicts(e.Env, p, healthy)
	e.Check(harness.Diff("the tag", "b", e.tags("app")["team"]))
}
