package integration

import (
	"net/http"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func (e *eks) reselect(p *profile, namespace string) {
	e.Helper()
	e.Edit(p, func() { p.Spec.ForProvider.Selectors = selectors{{Namespace: namespace}} })
}

// awaitSuccessor returns the name of the first profile of demo that is not known.
func (e *eks) awaitSuccessor(known ...string) string {
	e.Helper()
	var name string
	e.Eventually(func() string {
		profiles := statuses(e.demo)
		for _, old := range known {
			delete(profiles, old)
		}
		for name = range profiles {
			return ""
		}
		return "there is no successor"
	})
	return name
}

func (e *eks) checkReplacedOnce(successor string) {
	e.Helper()
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE", successor+" CREATING", successor+" ACTIVE", "apps DELETING", "apps GONE")
}

func TestReplace(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", replaceable, publishing("out"))
	old := p.Status.AtProvider.FargateProfileArn

	freeze(e.demo, true)
	e.reselect(p, "batch")
	successor := e.awaitSuccessor("apps")
	e.Await(p, harness.Ready(), harness.Waiting("create profile", successor), harness.Not(upToDate, xpv2.ReasonUpdateRequested, "selectors: want"))
	e.AwaitSecret("out", map[string]string{"name": "apps", "arn": old, "clusterName": "demo", "region": region})

	freeze(e.demo, false)
	e.AwaitSettled(p)
	e.checkReplacedOnce(successor)
	e.Check(harness.Diff("external name", successor, meta.GetExternalName(p)))
	e.AwaitSecret("out", map[string]string{"name": successor, "arn": e.demo.Profiles()[0].ARN, "clusterName": "demo", "region": region})
}

func TestReplaceKeepsAUsersExternalName(t *testing.T) {
	e := newEKS(t)
	e.seed("legacy", nil)
	e.Start()
	p := e.settled("apps", unnamed, replaceable, adopting("legacy"))
	e.reselect(p, "batch")
	e.AwaitSettled(p)
	e.Check(harness.Diff("external name", "legacy", meta.GetExternalName(p)))
	e.awaitProfiles(e.demo, map[string]string{p.Status.AtProvider.Name: "ACTIVE"})

	// The old name is free again, and a profile that someone else creates under it is kept.
	e.seed("legacy", nil)
	e.reconcileNow(p)
	e.Delete(p)
	e.AwaitGone(p)
	e.Check(harness.Diff("profiles", map[string]string{"legacy": "ACTIVE"}, statuses(e.demo)))
}

func TestReplaceRenames(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", replaceable)
	e.Edit(p, func() { p.Spec.ForProvider.Name = "renamed" })
	e.AwaitSettled(p)
	e.checkReplacedOnce("renamed")
}

func TestReplaceSurvivesARestartAtEachStep(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]sim.Fault{
		"BeforeCreate": {On: sim.Call{Op: opCreate}, Hang: true},
		"AfterCreate":  {On: sim.Call{Op: opCreate}, HoldReply: true},
		"BeforeDelete": {On: sim.Call{Op: opDelete}, Hang: true},
		"AfterDelete":  {On: sim.Call{Op: opDelete}, HoldReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEKS(t)
			first := e.Start()
			p := e.settled("apps", replaceable)
			calls := e.aws.Count(fault.On)
			removeFault := e.inject(fault)
			e.reselect(p, "batch")
			e.awaitCalls(calls+1, fault.On)
			first.Stop()
			removeFault()

			e.Start()
			e.AwaitSettled(p)
			e.checkReplacedOnce(meta.GetExternalName(p))
		})
	}
}

func TestReplaceAcrossClusters(t *testing.T) {
	e := newEKS(t)
	other := e.addCluster("other")
	first := e.Start()
	p := e.settled("apps", replaceable)

	e.Edit(p, func() { p.Spec.ForProvider.ClusterName = "misspelt" })
	e.Await(p, harness.Ready(), harness.Waiting(`cluster "misspelt"`))

	hold := e.inject(sim.Fault{On: sim.Call{Op: opDelete}, Hang: true})
	e.Edit(p, func() { p.Spec.ForProvider.ClusterName = "other" })
	e.awaitCalls(1, sim.Call{Op: opDelete})
	first.Stop()
	hold()
	// As after a restore from backup, which keeps annotations and drops status.
	e.Must(e.Reload(p))
	p.Status = eksv1alpha1.FargateProfileStatus{}
	e.Must(e.Client.Status().Update(t.Context(), p))

	e.Start()
	e.AwaitSettled(p)
	e.Check(harness.Diff("old cluster", nil, statuses(e.demo)))
	e.Check(harness.Diff("new cluster", map[string]string{meta.GetExternalName(p): "ACTIVE"}, statuses(other)))
	e.Check(harness.Diff("clusters on record", region+"/other", p.Annotations[eksv1alpha1.AnnotationClusters]))
}

func TestReplaceAtAFullQuota(t *testing.T) {
	e := newEKS(t)
	e.demo.Set(func(c *awssim.Conditions) { c.Quota = 1 })
	e.Start()
	p := e.settled("apps", replaceable)
	e.reselect(p, "batch")
	e.Await(p, harness.Ready(), harness.Invalid("ResourceLimitExceeded", "raise the quota"), harness.Not(upToDate, xpv2.ReasonUpdateFailed))
	e.awaitCalls(2, sim.Call{Op: opCreate, Status: http.StatusBadRequest})
	e.checkCalls(0, sim.Call{Op: opDelete})

	e.demo.Set(func(c *awssim.Conditions) { c.Quota = 2 })
	e.AwaitSettled(p)
	e.checkReplacedOnce(meta.GetExternalName(p))
}

func TestReplaceWithAFailedSuccessor(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", replaceable)
	e.demo.Set(func(c *awssim.Conditions) { c.Failure = &awssim.Issue{Code: "AccessDenied", Message: "Bad role."} })
	e.reselect(p, "batch")
	failed := e.awaitSuccessor("apps")
	e.Await(p, harness.Ready(), harness.Invalid(failed, "CREATE_FAILED", "Bad role.", `"apps" stays`))
	e.checkCalls(0, sim.Call{Op: opDelete})

	e.demo.Set(func(c *awssim.Conditions) { c.Failure = nil })
	e.reselect(p, "apps")
	e.AwaitSettled(p)
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE", failed+" CREATING", failed+" CREATE_FAILED", failed+" DELETING", failed+" GONE")
}

func TestReplaceNeedsCreateAndDelete(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", replaceable, allowing("Observe", "Create", "Update"))
	e.reselect(p, "batch")
	e.Await(p, harness.Ready(), harness.Invalid("allow Create, Update and Delete"), harness.Not(upToDate, xpv2.ReasonUpdateRestricted))
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE")
}

func TestDeleteInMidReplacement(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", replaceable)
	freeze(e.demo, true)
	e.reselect(p, "batch")
	successor := e.awaitSuccessor("apps")
	if !strings.HasPrefix(successor, "apps-") {
		t.Errorf("the successor is called %s", successor)
	}
	e.Delete(p)
	e.Await(p, harness.Waiting(successor))
	freeze(e.demo, false)
	e.AwaitGone(p)
	e.Check(harness.Diff("profiles", nil, statuses(e.demo)))
}

func TestIncompleteReplyReplacesNoProfile(t *testing.T) {
	e := newEKS(t)
	e.Start(harness.Poll(fastPoll))
	p := e.settled("apps", replaceable)
	whole := e.demo.Profiles()[0]
	for _, drop := range []func(*awssim.Profile){
		func(p *awssim.Profile) { p.Selectors = nil },
		func(p *awssim.Profile) { p.Subnets = nil },
		func(p *awssim.Profile) { p.Role = "" },
	} {
		e.demo.Edit("apps", drop)
		e.Await(p, harness.Not(synced, "", "lacks its role, selectors or subnets"), harness.Ready())
		e.demo.Edit("apps", func(p *awssim.Profile) { p.Selectors, p.Subnets, p.Role = whole.Selectors, whole.Subnets, whole.Role })
		e.AwaitSettled(p)
	}
	e.checkCalls(1, sim.Call{Op: opCreate})
}
