package integration

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/awssim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A Secret that is deleted without its users is kept for 30 seconds.
const longerThanASecretIsKept = 40 * time.Second

func (e *eks) awaitFinalizers(secret *corev1.Secret, want ...string) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(secret))
		return harness.Diff("finalizers of "+secret.Name, want, secret.Finalizers)
	})
}

func TestWholeNamespaceAtOnce(t *testing.T) {
	e := newEKS(t)
	e.NeedGarbageCollection()
	own := e.tenantConfig("own", e.settings(""))
	e.Start()
	for i := range 3 {
		e.settled(fmt.Sprint("p", i), own, publishing(fmt.Sprint("out", i)))
	}
	e.Await(e.profile("never-made", own, inCluster("missing")), harness.Waiting())

	freeze(e.demo, true)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.awaitCalls(1, sim.Call{Op: opDelete})
	e.Eventually(func() string {
		e.Must(e.Reload(e.credentials))
		return harness.Diff("the Secret is being deleted", true, e.credentials.DeletionTimestamp != nil)
	})
	e.Step(longerThanASecretIsKept, e.credentials)
	// The provider looks at a Secret 2 seconds after it changes, and must then do nothing.
	time.Sleep(4 * time.Second)
	e.awaitFinalizers(e.credentials, v1alpha1.FinalizerCredentials)
	freeze(e.demo, false)
	e.AwaitGone(namespace)
	e.Check(harness.Diff("profiles", nil, statuses(e.demo)))
}

func TestConfigAndSecretDeletedFirst(t *testing.T) {
	e := newEKS(t)
	e.NeedGarbageCollection()
	e.Start()
	p := e.settled("apps")
	e.Delete(e.credentials)
	e.Delete(e.config)
	e.Await(e.profile("late"), harness.Invalid("is being deleted"))

	e.Delete(p)
	e.AwaitGone(p)
	e.Check(harness.Diff("profiles", nil, statuses(e.demo)))
	e.AwaitGone(e.config)
	e.AwaitGone(e.credentials)
}

func TestSecretDeletedAloneIsReleased(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps")
	e.awaitFinalizers(e.credentials, v1alpha1.FinalizerCredentials)
	e.Delete(e.credentials)
	e.Step(longerThanASecretIsKept, e.credentials)
	e.AwaitGone(e.credentials)
	e.Await(p, harness.Invalid("does not exist; create it"))

	e.Secret("aws", map[string]string{"credentials": e.user(account).File()})
	e.AwaitSettled(p)
}

func TestUnusedSecretIsReleased(t *testing.T) {
	e := newEKS(t)
	e.NeedGarbageCollection()
	e.Edit(e.credentials, func() { e.credentials.Finalizers = []string{"example.org/theirs"} })
	next := e.Secret("next", map[string]string{"credentials": e.user(account).File()})
	e.Start()
	p := e.settled("apps")

	e.Edit(e.config, func() { e.config.Spec.AWS.Credentials.SecretRef.Name = "next" })
	e.awaitFinalizers(next, v1alpha1.FinalizerCredentials)
	e.awaitFinalizers(e.credentials, "example.org/theirs")
	e.Delete(p)
	e.awaitFinalizers(next)
}

func TestDeletionWaitsForOtherFinalizers(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", func(p *profile) { p.Finalizers = []string{"example.org/backup"} })
	e.Delete(p)
	e.Await(p, harness.Waiting("example.org/backup"))
	e.checkCalls(0, sim.Call{Op: opDelete})
	e.Edit(p, func() { p.Finalizers = p.Finalizers[1:] })
	e.AwaitGone(p)
}

func TestFailedDeleteIsRetried(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps")
	e.demo.Set(func(c *awssim.Conditions) {
		c.Failure = &awssim.Issue{Code: "ClusterUnreachable", Message: "Try later."}
	})
	e.Delete(p)
	e.Await(p, harness.Invalid("EKS could not delete", "Try later."))
	e.checkCalls(1, sim.Call{Op: opDelete})
	e.awaitCalls(2, sim.Call{Op: opDelete, Status: http.StatusOK})
	e.demo.Set(func(c *awssim.Conditions) { c.Failure = nil })
	e.AwaitGone(p)
	e.Check(harness.Diff("profiles", nil, statuses(e.demo)))
}

func TestDeleteAfterACreateThatLandsLate(t *testing.T) {
	e := newEKS(t)
	first := e.Start()
	e.inject(sim.Fault{On: sim.Call{Op: opCreate}, Delay: 8 * time.Second})
	p := e.profile("apps")
	e.awaitCalls(1, sim.Call{Op: opCreate})
	first.Stop()

	e.Delete(p)
	e.Start()
	e.AwaitGone(p)
	e.checkHistory(e.demo, "apps CREATING", "apps ACTIVE", "apps DELETING", "apps GONE")
}

func TestDeletingAnUncreatedProfileNeedsNoCredentials(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.profile("apps", func(p *profile) { p.Spec.ForProvider.Subnets = []string{"subnet-0c"} })
	e.Await(p, harness.Invalid("private subnet"))
	e.setCredentials("broken")
	e.Await(p, harness.Invalid("line 1"), harness.Not(ready, xpv2.ConditionReason("Invalid")))
	e.Delete(p)
	e.AwaitGone(p)
}
