package integration

import (
	"net/http"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestImport(t *testing.T) {
	e := newEKS(t)
	e.seed("legacy", map[string]string{"crossplane-kind": "fargateprofile"})
	e.Start()
	p := e.settled("apps", unnamed, adopting("legacy"))
	e.Check(harness.Diff("tags", map[string]string{"crossplane-kind": "fargateprofile", ownerTag: e.mark("apps")}, e.tags("legacy")))
	e.Check(harness.Diff("subnets", []string{"subnet-0a", "subnet-0b"}, p.Spec.ForProvider.Subnets))
	e.Delete(p)
	e.AwaitGone(p)
	e.checkHistory(e.demo, "legacy ACTIVE", "legacy DELETING", "legacy GONE")
}

func TestImportedButNeverMarkedIsDeleted(t *testing.T) {
	e := newEKS(t)
	e.seed("legacy", nil)
	e.Start()
	p := e.settled("apps", unnamed, adopting("legacy"), allowing("Observe", "Delete"))
	e.checkUntouched()
	e.Delete(p)
	e.AwaitGone(p)
	e.awaitProfiles(e.demo, nil)
}

func TestObserveOnly(t *testing.T) {
	e := newEKS(t)
	e.seed("legacy", map[string]string{"team": "b", ownerTag: "elsewhere/ns/name"})
	e.inject(sim.Fault{On: sim.Call{Op: opList}, Reply: awssim.Error(http.StatusForbidden, "AccessDeniedException", "not authorized")})
	e.Start(harness.Poll(fastPoll))

	bare := e.settled("bare", unnamed, adopting("legacy"), allowing("Observe"), func(p *profile) {
		p.Spec.ForProvider.PodExecutionRoleArn, p.Spec.ForProvider.Selectors = "", nil
	})
	e.Check(harness.Diff("observed role", podRole, bare.Status.AtProvider.PodExecutionRoleArn))

	dryRun := e.profile("dry-run", unnamed, replaceable, adopting("legacy"), allowing("Observe"), tagged(v1alpha1.AWSTags{"team": "a"}), func(p *profile) {
		p.Spec.ForProvider.Selectors = selectors{{Namespace: "batch"}}
	})
	e.Await(dryRun, harness.Ready(), harness.Is(synced, xpv2.ReasonReconcileSuccess), harness.Not(upToDate, xpv2.ReasonUpdateRestricted))
	e.Check(harness.Diff("drift", `selectors: want [{namespace: "batch"}], have [{namespace: "apps"}]; tags[team]: want "a", have "b"`, dryRun.GetCondition(upToDate).Message))
	e.checkCalls(0, sim.Call{Op: opList})
	e.Delete(dryRun)
	e.AwaitGone(dryRun)

	e.demo.Remove("legacy")
	e.Await(bare, harness.Not(ready, xpv2.ReasonUnavailable), harness.Not(synced, "", "does not exist"))
	e.checkUntouched()
}

func TestProfileOfTheSameNameIsAdoptedOnlyWhenAsked(t *testing.T) {
	e := newEKS(t)
	e.seed("apps", nil)
	e.Start()
	refused := e.profile("apps")
	e.Await(refused, harness.Invalid("no owner mark", "crossplane.io/external-name: apps"), harness.Not(ready, "Invalid"))
	e.Delete(refused)
	e.AwaitGone(refused)
	e.checkUntouched()

	p := e.profile("apps")
	e.Await(p, harness.Invalid())
	e.Annotate(p, meta.AnnotationKeyExternalName, "apps")
	e.AwaitSettled(p)
}

func TestOurOwnExternalNameAdoptsNothing(t *testing.T) {
	e := newEKS(t)
	first := e.Start()
	p := e.settled("apps")
	first.Stop()
	e.demo.Remove("apps")
	e.seed("apps", nil)

	e.Start()
	e.Await(p, harness.Invalid("no owner mark"), harness.Not(ready, ""))
	e.Delete(p)
	e.AwaitGone(p)
	e.Check(harness.Diff("profiles", map[string]string{"apps": "ACTIVE"}, statuses(e.demo)))
	e.checkCalls(0, sim.Call{Op: opTag})
}

func TestTakeOver(t *testing.T) {
	e := newEKS(t)
	e.Start()
	old := e.settled("old", unnamed)
	name := meta.GetExternalName(old)

	newOwner := e.profile("new-owner", unnamed, adopting(name))
	e.Await(newOwner, harness.Invalid("belongs to "+e.mark("old"), v1alpha1.AnnotationTakeOverFrom))
	e.Annotate(newOwner, v1alpha1.AnnotationTakeOverFrom, e.mark("someone-else"))
	e.reconcileNow(newOwner)
	e.Await(newOwner, harness.Invalid("belongs to"))
	e.checkCalls(0, sim.Call{Op: opTag})

	// The mark alone finds it, under a name that the new owner would never derive.
	e.Annotate(newOwner, meta.AnnotationKeyExternalName, "")
	e.awaitCalls(2, sim.Call{Op: opCreate})
	e.Delete(newOwner)
	e.AwaitGone(newOwner)
	newOwner = e.settled("new-owner", unnamed, annotated(v1alpha1.AnnotationTakeOverFrom, e.mark("old")))
	e.Check(harness.Diff("external name", name, meta.GetExternalName(newOwner)))
	e.Check(harness.Diff("mark", e.mark("new-owner"), e.tags(name)[ownerTag]))

	e.reconcileNow(old)
	e.Await(old, harness.Invalid("belongs to "+e.mark("new-owner")), harness.Not(ready, ""))
	e.Delete(old)
	e.AwaitGone(old)
	e.Check(harness.Diff("profiles", map[string]string{name: "ACTIVE"}, statuses(e.demo)))
}

func TestRestoreFindsAProfileByItsMarkAlone(t *testing.T) {
	e := newEKS(t)
	first := e.Start()
	p := e.settled("apps", unnamed, replaceable, tagged(v1alpha1.AWSTags{"dropped": "later"}))
	batch := func(p *profile) { p.Spec.ForProvider.Selectors = selectors{{Namespace: "batch"}} }
	e.Edit(p, func() { batch(p) })
	e.AwaitSettled(p)
	successor := meta.GetExternalName(p)
	first.Stop()
	e.Edit(p, func() { p.Finalizers = nil })
	e.Delete(p)

	// As from Git: a new UID, and no status, annotation or late-initialised field.
	e.Start()
	restored := e.settled("apps", unnamed, replaceable, batch)
	e.Check(harness.Diff("external name", successor, meta.GetExternalName(restored)))
	e.Check(harness.Diff("tags", map[string]string{ownerTag: e.mark("apps")}, e.tags(successor)))
	e.checkCalls(2, sim.Call{Op: opCreate})
}

func TestAnotherAccountProvesNothing(t *testing.T) {
	e := newEKS(t)
	twin := e.aws.AddCluster(otherAccount, region, "demo", awssim.Conditions{})
	e.Start()
	p := e.settled("apps")

	e.setCredentials(e.user(otherAccount).File())
	e.Await(p, harness.Invalid("belongs to account "+account, otherAccount))
	e.Delete(p)
	e.Await(p, harness.Invalid("belongs to account "+account), harness.Not(ready, xpv2.ReasonDeleting))
	e.checkHistory(twin)

	e.setCredentials(e.user(account).File())
	e.AwaitGone(p)
	e.awaitProfiles(e.demo, nil)
}

func TestRefusedCreateBindsToNoAccount(t *testing.T) {
	e := newEKS(t)
	e.aws.AddCluster(otherAccount, region, "demo", awssim.Conditions{})
	e.setCredentials(e.user(otherAccount).File())
	e.Start()
	p := e.profile("apps")
	e.Await(p, harness.Invalid("Cross-account pass role"))
	e.setCredentials(e.user(account).File())
	e.AwaitSettled(p)
}
