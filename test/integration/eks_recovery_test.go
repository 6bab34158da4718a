package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func selecting(namespace string) func(*profile) {
	return func(p *profile) { p.Spec.ForProvider.Selectors = selectors{{Namespace: namespace}} }
}

func TestBlockedProfileDoesNotHoldUpTheQueue(t *testing.T) {
	e := newEKS(t)
	e.Secret("taken", nil)
	e.Start()
	e.Await(e.profile("broken", publishing("taken")), harness.Not(synced, ""))
	e.settled("sibling")
}

func TestMistakesCanBeCorrected(t *testing.T) {
	e := newEKS(t)
	e.seed("taken", nil)
	e.Start()

	namesake := e.profile("taken")
	e.Await(namesake, harness.Invalid("choose another name"), harness.Not(upToDate, "", "does not exist"))
	e.Edit(namesake, func() { namesake.Spec.ForProvider.Name = "free" })

	typo := e.profile("typo", inCluster("dmeo"))
	e.Await(typo, harness.Waiting("dmeo"))
	e.Edit(typo, func() { typo.Spec.ForProvider.ClusterName = "demo" })

	imported := e.profile("imported", unnamed, adopting("taken"), allowing("Observe"), selecting("guess"))
	e.Await(imported, harness.Not(upToDate, "", "selectors"))
	e.Edit(imported, func() { selecting("apps")(imported) })
	e.AwaitSettled(namesake, typo, imported)
}

func TestTakeOverHappensOnce(t *testing.T) {
	e := newEKS(t)
	running := e.Start(harness.Poll(fastPoll))
	old := e.settled("apps")
	newOwner := e.settled("new-owner", replaceable, selecting("other"), annotated(v1alpha1.AnnotationTakeOverFrom, e.mark("apps")), func(p *profile) { p.Spec.ForProvider.Name = "apps" })
	e.awaitProfiles(e.demo, map[string]string{"apps": "ACTIVE", newOwner.Status.AtProvider.Name: "ACTIVE"})
	running.AwaitReconciles(10, "new-owner")
	e.AwaitSettled(old)
	e.checkCalls(1, sim.Call{Op: opDelete})
}

// replaced returns a resource whose profile has a successor's name.
func (e *eks) replaced() *profile {
	p := e.settled("apps", replaceable)
	e.Edit(p, func() { selecting("other")(p) })
	e.AwaitSettled(p)
	return p
}

func TestSuccessorWithoutOurMarkIsNotDuplicated(t *testing.T) {
	e := newEKS(t)
	running := e.Start(harness.Poll(fastPoll))
	p := e.replaced()
	successor := meta.GetExternalName(p)
	running.Stop()
	e.demo.Edit(successor, func(p *awssim.Profile) { delete(p.Tags, ownerTag) })
	// Without the ARN, the resource cannot know the profile for its own.
	restoreFromGit(e.Env, p, map[string]string{meta.AnnotationKeyExternalName: successor, v1alpha1.AnnotationAssignedExternalName: successor})
	e.Start(harness.Poll(fastPoll))
	e.Await(p, harness.Invalid(successor, "no owner mark"))
	e.checkCalls(2, sim.Call{Op: opCreate})
}

func TestDenialIsNotAbsence(t *testing.T) {
	e := newEKS(t)
	first := e.Start()
	p := e.replaced()
	e.Edit(p, func() { allowing("Observe")(p) })
	e.Delete(p)
	e.AwaitGone(p)
	first.Stop()

	allow := e.inject(sim.Fault{On: sim.Call{Op: opDescribe, Name: meta.GetExternalName(p)}, Reply: awssim.Error(http.StatusForbidden, "AccessDeniedException", "Denied.")})
	e.Start()
	restored := e.profile("apps", selecting("other"))
	e.Await(restored, harness.Invalid("AccessDeniedException"))
	allow()
	e.AwaitSettled(restored)
	e.checkCalls(2, sim.Call{Op: opCreate})
}

func TestRenameFromADate(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps-20260101", replaceable)
	e.Edit(p, func() { p.Spec.ForProvider.Name = "apps" })
	e.awaitProfiles(e.demo, map[string]string{"apps": "ACTIVE"})
}

func TestOrphanedUsageIsCollected(t *testing.T) {
	e := newEKS(t)
	e.NeedGarbageCollection()
	e.Start()
	p := e.settled("apps")
	e.Must(e.Client.Delete(t.Context(), p, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	e.AwaitGone(p)
	e.Delete(e.config)
	e.Delete(e.credentials)
	e.AwaitGone(e.config)
	e.AwaitGone(e.credentials)
}

func TestConfigNamedDuringDeletionIsKept(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps")
	e.setCredentials("broken")
	e.Await(p, harness.Invalid())
	e.Delete(p)
	e.Await(p, harness.Invalid("leave Delete out of managementPolicies"))

	freeze(e.demo, true)
	e.Secret("spare", map[string]string{"credentials": e.user(account).File()})
	settings := e.settings("")
	settings.AWS.Credentials.SecretRef.Name = "spare"
	useSpare := e.tenantConfig("spare", settings)
	e.Edit(p, func() { useSpare(p) })
	spare := &v1alpha1.ProviderConfig{ObjectMeta: e.Meta("spare")}
	e.Eventually(func() string {
		e.Must(e.Reload(spare))
		return harness.Diff("users", 1, spare.Status.Users)
	})
	freeze(e.demo, false)
	e.AwaitGone(p)
}

func TestDeletionDisclosesNothingToADisallowedNamespace(t *testing.T) {
	e := newEKS(t)
	e.Edit(e.config, func() { e.config.Spec.AllowedNamespaces = []v1alpha1.NamespacePattern{} })
	e.Start()
	p := e.profile("apps", annotated(v1alpha1.AnnotationAccount, "1"), func(p *profile) { p.Finalizers = []string{"example.test/hold"} })
	e.Delete(p)
	e.Await(p, harness.Invalid("may not use", "leave Delete out"))
	e.Must(e.Reload(e.credentials))
	if strings.Contains(fmt.Sprint(p.Status), account) || len(e.credentials.Finalizers) > 0 {
		t.Errorf("status %+v, finalizers on the administrator's Secret %v", p.Status, e.credentials.Finalizers)
	}
}
