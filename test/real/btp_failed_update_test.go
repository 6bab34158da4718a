//go:build real

package real_test

import (
	"fmt"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

// recordSuccess records each version of i, from its next edit on, that claims to be what was asked for.
func (e *btp) recordSuccess(i *instance) (stop func() []string) {
	e.Helper()
	before := i.Generation
	return record(e, i, &btpv1alpha1.ServiceInstanceList{}, func(now *instance) string {
		upToDate := now.GetCondition(xpv2.TypeUpToDate)
		if upToDate.ObservedGeneration > before && upToDate.Status == corev1.ConditionTrue {
			return fmt.Sprintf("%+v", now.Status.Conditions)
		}
		return ""
	})
}

func (e *btp) recordPublishedPlans(b *binding) (stop func() []string) {
	e.Helper()
	secret := &corev1.Secret{ObjectMeta: e.Meta(b.SecretName())}
	e.Must(e.Reload(secret))
	return record(e, secret, &corev1.SecretList{}, func(s *corev1.Secret) string { return string(s.Data["plan"]) })
}

// After an asynchronous failure, Service Manager itself names the plan that the broker does not run.
func TestFailedChangeOfPlan(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		provider := e.Start(harness.Poll(time.Second))
		i, b := e.bound()
		successes, plans := e.recordSuccess(i), e.recordPublishedPlans(b)

		e.broker.Set(failing(broker.Update))
		e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" })
		e.Await(i, harness.Ready(), harness.Not(xpv2.TypeSynced, "", noCapacity))

		provider.Stop()
		provider = e.Start(harness.Poll(time.Second))
		old := e.published(b)["clientid"]
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		e.Eventually(func() string { return harness.Diff("rotated", true, e.published(b)["clientid"] != old) })
		provider.AwaitReconciles(2, i.Name, b.Name)
		e.Await(i, harness.Ready(), harness.Not(xpv2.TypeSynced, "", noCapacity))
		e.Check(harness.Diff("reports of success", nil, successes()))
		e.Check(harness.Diff("plans in the Secret", []string{"small"}, plans()))
		e.checkRunning("postgres-small", "")

		e.broker.Set(accepting)
		e.AwaitSettled(i)
		e.checkRunning("postgres-large", "")
		e.awaitPublishedPlan(b, "large")
		e.deleteAll(i, b)
	})
}

func TestFailedChangeOfPlanIsTakenBack(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		i, b := e.bound()
		small, plans := i.Status.AtProvider.ServicePlanID, e.recordPublishedPlans(b)
		e.broker.Set(failing(broker.Update))
		e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" })
		e.Await(i, harness.Not(xpv2.TypeSynced, "", noCapacity))

		e.broker.Set(accepting)
		e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "small" })
		e.AwaitSettled(i, b)
		e.checkRunning("postgres-small", "")
		e.Check(harness.Diff("plan in Service Manager", small, e.storedInstance(i.Status.AtProvider.ID).PlanID))
		e.Check(harness.Diff("plans in the Secret", []string{"small"}, plans()))
	})
}

// The offering cannot report parameters, so only the failed operation tells that they did not arrive.
func TestFailedChangeOfParameters(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		provider := e.Start(harness.Poll(time.Second))
		i := e.instance(withParameters(`{"memory":32}`))
		e.AwaitSettled(i)
		successes := e.recordSuccess(i)

		e.broker.Set(failing(broker.Update))
		e.Edit(i, func() { withParameters(`{"memory":64}`)(i) })
		e.Await(i, harness.Ready(), harness.Not(xpv2.TypeSynced, "", noCapacity))
		provider.Stop()
		e.Start(harness.Poll(time.Second)).AwaitReconciles(2, i.Name)
		e.Check(harness.Diff("reports of success", nil, successes()))
		e.checkRunning("postgres-small", `{"memory":32}`)

		e.broker.Set(accepting)
		e.AwaitSettled(i)
		e.checkRunning("postgres-small", `{"memory":64}`)
		e.deleteAll(i)
	})
}
