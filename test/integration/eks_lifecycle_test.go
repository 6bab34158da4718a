package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestCreateAndDelete(t *testing.T) {
	e := newEKS(t)
	e.Edit(e.config, func() { e.config.Spec.AWS.DefaultTags = v1alpha1.AWSTags{"cost": "platform", "team": "none"} })
	e.Start()
	freeze(e.demo, true)
	p := e.profile("apps", tagged(v1alpha1.AWSTags{"team": "a"}), publishing("out"), func(p *profile) {
		p.Spec.ForProvider.Selectors = selectors{{Namespace: "team-a*", Labels: map[string]string{"compute": "fargate"}}, {Namespace: "batch"}}
	})
	e.Await(p, harness.Not(ready, xpv2.ReasonCreating), harness.Is(synced, ""))
	freeze(e.demo, false)
	e.AwaitSettled(p)

	made := e.demo.Profiles()[0]
	e.Check(harness.Diff("tags", map[string]string{"cost": "platform", "team": "a", ownerTag: e.mark("apps")}, e.tags("apps")))
	e.Check(harness.Diff("late-initialised subnets", []string{"subnet-0a", "subnet-0b"}, p.Spec.ForProvider.Subnets))
	e.Check(harness.Diff("external name", "apps", meta.GetExternalName(p)))
	e.Check(harness.Diff("observedGeneration", p.Generation, p.Status.ObservedGeneration))
	e.Check(harness.Diff("createdAt", int64(made.CreatedAt), p.Status.AtProvider.CreatedAt.Unix()))
	e.Check(harness.Diff("atProvider", eksv1alpha1.FargateProfileObservation{
		Name: "apps", FargateProfileArn: made.ARN, Status: "ACTIVE", CreatedAt: p.Status.AtProvider.CreatedAt,
		Region: region, ClusterName: "demo", PodExecutionRoleArn: podRole, Subnets: []string{"subnet-0a", "subnet-0b"}, Tags: made.Tags,
		Selectors: []eksv1alpha1.ObservedPodSelector{{Namespace: "batch"}, {Namespace: "team-a*", Labels: map[string]string{"compute": "fargate"}}},
	}, p.Status.AtProvider))
	e.AwaitSecret("out", map[string]string{"name": "apps", "arn": made.ARN, "clusterName": "demo", "region": region})

	e.Delete(p)
	e.AwaitGone(p)
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE", "apps DELETING", "apps GONE")
	e.Eventually(func() string {
		var got []string
		for _, event := range e.Events() {
			got = append(got, fmt.Sprint(event.Count, " ", event.Reason))
		}
		slices.Sort(got)
		return harness.Diff("events", []string{"1 CreatedExternalResource", "1 DeletedExternalResource"}, got)
	})
}

func TestProfilesWriteNothingInSteadyState(t *testing.T) {
	e := newEKS(t)
	e.seed("watched", map[string]string{"team": "b"})
	e.seed("taken", nil)
	running := e.Start(harness.Poll(fastPoll))

	plain := e.settled("plain", publishing("out"), tagged(v1alpha1.AWSTags{"team": "a"}), func(p *profile) {
		p.Spec.ForProvider.Selectors = selectors{{Namespace: "a"}, {Namespace: "b"}, {Namespace: "c"}}
	})
	secret := &corev1.Secret{ObjectMeta: e.Meta("out")}
	e.Edit(secret, func() { secret.Data["added-by-a-user"] = []byte("stays") })
	e.Await(e.profile("watched", adopting("watched"), allowing("Observe"), tagged(v1alpha1.AWSTags{"team": "a"})), harness.Not(upToDate, ""))
	e.Await(e.profile("absent", allowing("Observe"), publishing("none")), harness.Not(synced, ""))
	e.Await(e.profile("taken"), harness.Invalid())
	e.Await(e.profile("waiting", inCluster("later")), harness.Waiting())
	e.Eventually(func() string {
		e.Must(e.Reload(e.config))
		return harness.Diff("users", 5, e.config.Status.Users)
	})
	names := []string{plain.Name, "watched", "absent", "taken", "waiting"}
	skipEventRefresh(e.Env)
	running.AwaitRest(names...)

	before := running.Writes()
	running.AwaitReconciles(8, names...)
	e.Check(harness.Diff("writes over eight polls", nil, running.Writes()[len(before):]))
	if len(before) == 0 {
		t.Error("no write was ever seen, so the count proves nothing")
	}

	running.Stop()
	restarted := e.Start(harness.Poll(fastPoll))
	restarted.AwaitReconciles(8, names...)
	e.Check(harness.Diff("writes after a restart", nil, restarted.Writes()))
}

func TestStatuses(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps")
	freeze(e.demo, true)
	issue := awssim.Issue{Code: "AccessDenied", Message: "The role is gone.", ResourceIDs: []string{podRole}}

	for status, want := range map[string]harness.Want{
		"ACTIVE":        harness.Is(ready, xpv2.ReasonAvailable, "AccessDenied: The role is gone."),
		"CREATING":      harness.Not(ready, xpv2.ReasonCreating),
		"DELETING":      harness.Not(ready, xpv2.ReasonDeleting),
		"CREATE_FAILED": harness.Not(ready, xpv2.ReasonUnavailable, "CREATE_FAILED", "The role is gone.", podRole),
		"DELETE_FAILED": harness.Not(ready, xpv2.ReasonUnavailable, "DELETE_FAILED", "The role is gone."),
		"NEW_AT_AWS":    harness.Not(ready, xpv2.ReasonUnavailable, "NEW_AT_AWS"),
	} {
		e.demo.Edit("apps", func(p *awssim.Profile) { p.Status, p.Health = status, &awssim.Health{Issues: []awssim.Issue{issue}} })
		e.reconcileNow(p)
		e.Await(p, want, harness.Is(synced, ""))
		e.Check(harness.Diff("status", status, p.Status.AtProvider.Status))
		e.Check(harness.Diff("health issues", []eksv1alpha1.HealthIssue{eksv1alpha1.HealthIssue(issue)}, p.Status.AtProvider.HealthIssues))
	}
	e.checkCalls(1, sim.Call{Op: opCreate})
	e.checkCalls(0, sim.Call{Op: opDelete})
}

func TestTagDrift(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(fastPoll))
	p := e.settled("apps", tagged(v1alpha1.AWSTags{"team": "a", "kept": "é ü/ß"}))
	awaitTags := func(want map[string]string) {
		t.Helper()
		want[ownerTag] = e.mark("apps")
		e.Eventually(func() string { return harness.Diff("tags", want, e.tags("apps")) })
		e.AwaitSettled(p)
	}

	allow := e.inject(sim.Fault{On: sim.Call{Op: opTag}, Reply: awssim.Error(http.StatusForbidden, "AccessDeniedException", "not authorized to perform: eks:TagResource")})
	e.demo.Edit("apps", func(p *awssim.Profile) { p.Tags["team"] = "b"; delete(p.Tags, "kept") })
	e.Await(p, harness.Ready(), harness.Invalid("eks:TagResource", "IAM"),
		harness.Not(upToDate, xpv2.ReasonUpdateFailed, `tags[team]: want "a", have "b"`, `tags[kept]: want "é ü/ß", have none`))
	allow()
	awaitTags(map[string]string{"team": "a", "kept": "é ü/ß"})
	e.checkCalls(0, sim.Call{Op: opUntag})

	e.Edit(p, func() { p.Spec.ForProvider.Tags = nil })
	awaitTags(map[string]string{})
	e.Check(harness.Diff("spec's tags", nil, p.Spec.ForProvider.Tags))
}

func TestDefaultTagsFollowTheConfig(t *testing.T) {
	e := newEKS(t)
	e.Start()
	e.settled("apps")
	e.Edit(e.config, func() { e.config.Spec.AWS.DefaultTags = v1alpha1.AWSTags{"cost": "platform"} })
	e.Eventually(func() string { return harness.Diff("tag", "platform", e.tags("apps")["cost"]) })
	e.Edit(e.config, func() { e.config.Spec.AWS.DefaultTags = nil })
	e.Eventually(func() string {
		return harness.Diff("tags", map[string]string{ownerTag: e.mark("apps")}, e.tags("apps"))
	})
}

func TestMostTags(t *testing.T) {
	e := newEKS(t)
	e.Start()
	tags := v1alpha1.AWSTags{}
	for i := range 48 {
		tags[fmt.Sprintf("%0128d", i)] = v1alpha1.AWSTagValue(strings.Repeat("é", 256))
	}
	p := e.settled("apps", tagged(tags))
	e.Edit(e.config, func() { e.config.Spec.AWS.DefaultTags = v1alpha1.AWSTags{"one": "more"} })
	e.Await(p, harness.Invalid("49", "the limit is 48"))
}

func TestVanishedProfileIsMadeAgain(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(fastPoll))
	p := e.settled("apps", publishing("out"))
	e.demo.Remove("apps")
	e.awaitProfiles(e.demo, map[string]string{"apps": "ACTIVE"})
	e.AwaitSecret("out", map[string]string{"name": "apps", "arn": e.demo.Profiles()[0].ARN, "clusterName": "demo", "region": region})
	e.AwaitSettled(p)
}

func TestConnectionSecret(t *testing.T) {
	e := newEKS(t)
	e.Start()
	refuse := e.inject(sim.Fault{On: sim.Call{Op: opCreate}, Reply: awssim.Error(http.StatusBadRequest, "InvalidParameterException", "no")})
	p := e.profile("apps", publishing("out"))
	e.Await(p, harness.Invalid())
	if err := e.Reload(&corev1.Secret{ObjectMeta: e.Meta("out")}); !kerrors.IsNotFound(err) {
		t.Errorf("the Secret exists before the profile: %v", err)
	}
	refuse()
	e.AwaitSettled(p)

	want := map[string]string{"name": "apps", "arn": p.Status.AtProvider.FargateProfileArn, "clusterName": "demo", "region": region}
	e.Delete(e.AwaitSecret("out", want))
	secret := e.AwaitSecret("out", want)
	e.Edit(secret, func() { secret.Data["arn"] = []byte("edited") })
	e.AwaitSecret("out", want)

	e.Secret("theirs", map[string]string{"a": "b"})
	e.Edit(p, func() { publishing("theirs")(p) })
	e.Await(p, harness.Not(synced, "", "connection secret"))
	e.AwaitSecret("theirs", map[string]string{"a": "b"})
}

func TestAnyKubernetesName(t *testing.T) {
	e := eksIn(allNamespaces(t))
	e.AddNamespace("eks")
	e.Start()
	long := strings.Repeat("a.b-", 63)
	all := []*profile{
		e.profile("with.dots", unnamed),
		e.profile("with-dots", unnamed),
		e.profile("eks-reserved", unnamed),
		e.profile(long+"x", unnamed),
		e.profile(long+"y", unnamed),
		e.profile("with.dots", unnamed, func(p *profile) { p.Namespace = "eks" }),
	}
	want := map[string]string{}
	for _, p := range all {
		e.AwaitSettled(p)
		want[meta.GetExternalName(p)] = "ACTIVE"
	}
	e.Check(harness.Diff("distinct profiles", len(all), len(want)))
	e.awaitProfiles(e.demo, want)
	for _, p := range all {
		e.Delete(p)
	}
	e.awaitProfiles(e.demo, nil)
}

func TestPause(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(fastPoll))
	p := e.settled("apps")
	clock := e.settled("clock")

	e.Annotate(p, meta.AnnotationKeyReconciliationPaused, "true")
	e.Edit(p, func() { p.Spec.ForProvider.Tags = v1alpha1.AWSTags{"team": "a"} })
	e.Delete(p)
	e.Await(p, harness.Not(synced, xpv2.ReasonReconcilePaused), harness.Want{Type: upToDate, Status: corev1.ConditionUnknown})
	calls := e.aws.Count(sim.Call{Name: "apps"})
	e.awaitCalls(e.aws.Count(sim.Call{Name: clock.Name})+5, sim.Call{Name: clock.Name})
	e.checkCalls(calls, sim.Call{Name: "apps"})

	e.Annotate(p, meta.AnnotationKeyReconciliationPaused, "")
	e.AwaitGone(p)
	e.awaitProfiles(e.demo, map[string]string{"clock": "ACTIVE"})
}

func TestPollIntervalAnnotation(t *testing.T) {
	e := newEKS(t)
	running := e.Start()
	e.settled("slow")
	e.settled("quick", annotated(meta.AnnotationKeyPollInterval, "1s"))
	running.AwaitReconciles(1, "quick")
	slow := running.Reconciles("slow")
	running.AwaitReconciles(3, "quick")
	e.Check(harness.Diff("reconciles without the annotation", slow, running.Reconciles("slow")))
}

func TestOrphan(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", allowing("Observe", "Create", "Update"))
	e.Check(harness.Diff("subnets without LateInitialize", nil, p.Spec.ForProvider.Subnets))
	e.Delete(p)
	e.AwaitGone(p)
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE")
}

func TestPoliciesWithoutCreate(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(fastPoll))
	p := e.profile("apps", adopting("apps"), allowing("Observe", "Update", "Delete"))
	e.Await(p, harness.Not(ready, xpv2.ReasonUnavailable, "forbid creating"), harness.Not(upToDate, xpv2.ReasonUpdateRestricted))
	e.seed("apps", nil)
	e.AwaitSettled(p)
	e.Delete(p)
	e.AwaitGone(p)
	e.checkHistory(e.demo, "apps ACTIVE", "apps DELETING", "apps GONE")
}

func TestObserveOnlyFlag(t *testing.T) {
	e := newEKS(t)
	first := e.Start()
	p := e.settled("apps", tagged(v1alpha1.AWSTags{"team": "a"}))
	first.Stop()
	e.demo.Edit("apps", func(p *awssim.Profile) { p.Tags["team"] = "b" })

	e.Start(func(o *provider.Options) { o.ObserveOnly = true })
	e.Await(p, harness.Ready(), harness.Not(upToDate, xpv2.ReasonUpdateRestricted, "tags[team]"))
	e.Check(harness.Diff("stored policies", policies("*"), p.Spec.ManagementPolicies))
	e.Await(e.profile("new"), harness.Not(ready, "", "--observe-only"))
	e.Delete(p)
	e.AwaitGone(p)
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE")
	e.checkCalls(0, sim.Call{Op: opTag})
}

func TestWaitsForItsCluster(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.profile("apps", inCluster("later"))
	e.Await(p, harness.Waiting(`cluster "later"`, region), harness.Not(ready, "Waiting", `cluster "later"`))
	later := e.addCluster("later")
	e.AwaitSettled(p)
	e.checkCalls(1, sim.Call{Op: opCreate})

	later.Destroy()
	e.Delete(p)
	e.AwaitGone(p)
}

func TestRefusedCreateBacksOff(t *testing.T) {
	e := newEKS(t)
	e.Start()
	start := time.Now()
	bad := e.profile("bad", replaceable, func(p *profile) { p.Spec.ForProvider.Subnets = []string{"subnet-0c"} })
	e.Await(bad, harness.Invalid("subnet-0c", "not a private subnet"), harness.Not(ready, "Invalid"))
	e.settled("sibling")

	// The delays are 1, 2 and 4 seconds. Two more tries are allowed for the first watch events.
	e.awaitCalls(6, sim.Call{Op: opCreate, Name: "bad"})
	if took := time.Since(start); took < 3*time.Second {
		t.Errorf("six tries in %s: the backoff is being cut short", took)
	}
	e.Edit(bad, func() { bad.Spec.ForProvider.Subnets = []string{"subnet-0a"} })
	e.AwaitSettled(bad)
}

func TestErrorIsNotAbsence(t *testing.T) {
	t.Parallel()
	html := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<html>Not Found</html>", http.StatusNotFound)
	}
	for name, tc := range map[string]struct {
		reply http.HandlerFunc
		want  harness.Want
	}{
		"Bare404":     {html, harness.Not(synced, xpv2.ReasonReconcileError, "404", "not in AWS's format")},
		"Denied":      {awssim.Error(http.StatusForbidden, "AccessDeniedException", "not authorized"), harness.Invalid("AccessDeniedException")},
		"ServerError": {awssim.Error(http.StatusInternalServerError, "ServerException", "oops"), harness.Not(synced, xpv2.ReasonReconcileError, "ServerException: oops")},
		"Throttled":   {awssim.Error(http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"), harness.Not(synced, "Throttled")},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEKS(t)
			running := e.Start(harness.Poll(fastPoll))
			p := e.settled("apps")
			removeFault := e.inject(sim.Fault{On: sim.Call{Scope: "demo"}, Reply: tc.reply})
			e.Await(p, tc.want)
			e.Check(harness.Diff("Ready", corev1.ConditionTrue, p.GetCondition(ready).Status))

			version := p.ResourceVersion
			running.AwaitReconciles(3, "apps")
			e.Must(e.Reload(p))
			e.Check(harness.Diff("resourceVersion under the same fault", version, p.ResourceVersion))

			e.Delete(p)
			e.Await(p, tc.want, harness.Not(ready, xpv2.ReasonDeleting))
			removeFault()
			e.AwaitGone(p)
			e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE", "apps DELETING", "apps GONE")
		})
	}
}
