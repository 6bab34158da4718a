//go:build real

package real_test

import (
	"syscall"
	"testing"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/process"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

func (e *btp) startBinary() *process.Process {
	e.Helper()
	return e.StartBinary("--allow-loopback")
}

// requestFor has the request to Service Manager that leads to each call at the broker.
var requestFor = map[broker.Operation]sim.Call{
	broker.Provision:   createInstance,
	broker.Update:      updateInstance,
	broker.Deprovision: deleteInstance,
	broker.Bind:        createBinding,
	broker.Unbind:      deleteBinding,
}

// withholdReply keeps the provider from learning how its next request for an operation went.
func (e *btp) withholdReply(op broker.Operation) {
	e.Cleanup(e.account.Wire.Inject(sim.Fault{On: requestFor[op], Times: 1, HoldReply: true}))
}

// Each kill comes while the broker works on a request, so the change is made and the
// provider never learns of it.
func TestProviderIsKilledDuringEachWrite(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		provider := e.startBinary()
		killDuring := func(op broker.Operation, cause func()) {
			e.Helper()
			release, before := e.hold(op), e.broker.Calls(op)
			e.withholdReply(op)
			cause()
			e.awaitBrokerCalls(before+1, op)
			provider.Stop(syscall.SIGKILL)
			release()
			provider = e.startBinary()
		}

		var i *instance
		var b *binding
		killDuring(broker.Provision, func() { i = e.instance() })
		e.AwaitSettled(i)
		killDuring(broker.Bind, func() { b = e.binding("app") })
		e.awaitOnlyPublished(i, b)

		killDuring(broker.Update, func() { e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" }) })
		e.AwaitSettled(i)
		e.checkRunning("postgres-large", "")
		e.awaitPublishedPlan(b, "large")

		// A rotation first binds, and then unbinds.
		for _, op := range []broker.Operation{broker.Bind, broker.Unbind} {
			old := e.published(b)["clientid"]
			killDuring(op, func() { e.Annotate(b, v1alpha1.AnnotationRotate, string(op)) })
			e.awaitRotation(i, b, old)
			e.checkSecret(b, "db", "large")
		}

		killDuring(broker.Unbind, func() { e.Delete(b) })
		killDuring(broker.Deprovision, func() { e.Delete(i) })
		e.awaitNothingLeft(b, i)
		e.checkBrokerCalls(1, broker.Provision)
		e.checkBrokerCalls(3, broker.Bind)
	})
}
