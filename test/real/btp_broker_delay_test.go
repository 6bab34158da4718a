//go:build real

package real_test

import (
	"syscall"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/real/broker"
)

// slowAnswer is longer than a reconcile, and shorter than the two minutes that SAP's
// operator waits. Service Manager has no record of a create until it is answered.
const slowAnswer = 80 * time.Second

// answerSlowly makes the broker late with the first request for an operation, which
// cause brings about. It returns once that has arrived; answer waits out the delay.
func (e *btp) answerSlowly(op broker.Operation, cause func()) (answer func()) {
	e.Helper()
	release := e.hold(op)
	cause()
	e.awaitBrokerCalls(1, op)
	due := time.After(slowAnswer)
	return func() {
		<-due
		release()
	}
}

func TestSlowCreateIsSentOnce(t *testing.T) {
	e := newBTP(t)
	e.Start()
	var i *instance
	answer := e.answerSlowly(broker.Provision, func() { i = e.instance() })
	answer()
	e.AwaitSettled(i)
	e.checkRequests(1, createInstance)
	e.awaitOnly([]string{i.Status.AtProvider.ID}, nil)
}

func TestSlowCreateThatOutlastsTheProviderIsSentOnce(t *testing.T) {
	e := newBTP(t)
	provider := e.startBinary()
	e.withholdReply(broker.Provision)
	var i *instance
	answer := e.answerSlowly(broker.Provision, func() { i = e.instance() })
	provider.Stop(syscall.SIGKILL)
	e.startBinary()
	answer()
	e.AwaitSettled(i)
	e.checkRequests(1, createInstance)
	e.awaitOnly([]string{i.Status.AtProvider.ID}, nil)
}

func TestSlowBindThatOutlastsTheProviderIsSentOnce(t *testing.T) {
	e := newBTP(t)
	provider := e.startBinary()
	i := e.instance()
	e.withholdReply(broker.Bind)
	var b *binding
	answer := e.answerSlowly(broker.Bind, func() { b = e.binding("app") })
	provider.Stop(syscall.SIGKILL)
	e.startBinary()
	answer()
	e.AwaitSettled(b)
	e.checkRequests(1, createBinding)
	e.awaitOnlyPublished(i, b)
}

func TestDeletionDuringASlowCreateLeavesNothing(t *testing.T) {
	e := newBTP(t)
	e.Start()
	var i *instance
	answer := e.answerSlowly(broker.Provision, func() { i = e.instance() })
	e.Delete(i)
	answer()
	e.awaitBrokerCalls(1, broker.Deprovision)
	e.awaitNothingLeft(i)
	e.checkRequests(1, createInstance)
}

func TestDeletionAfterACrashDuringASlowCreateLeavesNothing(t *testing.T) {
	e := newBTP(t)
	provider := e.startBinary()
	e.withholdReply(broker.Provision)
	var i *instance
	answer := e.answerSlowly(broker.Provision, func() { i = e.instance() })
	provider.Stop(syscall.SIGKILL)
	e.Delete(i)
	e.startBinary()
	answer()
	e.awaitBrokerCalls(1, broker.Deprovision)
	e.awaitNothingLeft(i)
	e.checkRequests(1, createInstance)
}
