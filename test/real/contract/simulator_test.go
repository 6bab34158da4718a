package contract

import (
	"sync"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/real/broker"
)

// openSource makes the simulator behave as the open-source server wherever the hosted one differs.
func openSource() smsim.Conditions {
	return smsim.Conditions{
		Offerings: []smsim.Offering{
			{Name: "postgres", Tags: []string{"sql"}, Plans: []string{"small", "large", smsim.ReferencePlan}, Shareable: true, PrivatePlans: []string{"large"}},
			{Name: "xsuaa", Plans: []string{"application", "broker", smsim.ReferencePlan}, Retrievable: true, Shareable: true, PrivatePlans: []string{"broker"}},
			{Name: "destination", Plans: []string{"lite"}},
		},
		Limits:         smsim.PublishedLimits(),
		MaxOperations:  20,
		RescheduleTime: 15 * time.Minute,
		MitigationTime: time.Second,
		PlainErrors:    true,
		NoRetryAfter:   true,
		NoDataCenters:  true,
		Lenient:        true,
	}
}

func simulated(t *testing.T) subaccount {
	t.Helper()
	server := smsim.Start()
	t.Cleanup(server.Close)
	return simulatedSubaccount(server)
}

func simulatedSubaccount(server *smsim.Server) subaccount {
	account := server.AddSubaccount(openSource())
	return subaccount{
		id:            account.ID,
		credentials:   func() map[string]string { return account.AddClient().Data() },
		neighbor:      func() subaccount { return simulatedSubaccount(server) },
		ignoreHangUps: func() { account.Set(func(c *smsim.Conditions) { c.IgnoreHangUps = true }) },
		broker:        &simulatedBroker{account: account},
	}
}

// A simulatedBroker turns a broker's behavior into the simulator's conditions.
type simulatedBroker struct {
	account *smsim.Subaccount

	mu       sync.Mutex
	behavior broker.Behavior
}

type simulatedCall struct{ operation, collection string }

var simulatedCalls = map[broker.Operation]simulatedCall{
	broker.Provision:   {"create", smsim.Instances},
	broker.Update:      {"update", smsim.Instances},
	broker.Deprovision: {"delete", smsim.Instances},
	broker.Bind:        {"create", smsim.Bindings},
	broker.Unbind:      {"delete", smsim.Bindings},
}

func (b *simulatedBroker) Set(change func(*broker.Behavior)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change(&b.behavior)
	behavior := b.behavior
	refusals := map[simulatedCall]*smsim.BrokerError{}
	for op, description := range behavior.Fail {
		// Only an asynchronous operation can fail after it was accepted.
		if behavior.OperationTime > 0 {
			refusals[simulatedCalls[op]] = &smsim.BrokerError{Description: description}
		}
	}
	for op, refusal := range behavior.Refuse {
		refusals[simulatedCalls[op]] = &smsim.BrokerError{StatusCode: refusal.Status, Description: refusal.Description}
	}

	b.account.Set(func(c *smsim.Conditions) {
		c.OperationTime, c.Frozen = behavior.OperationTime, behavior.Frozen
		c.Broker = func(operation string, o smsim.Object) *smsim.BrokerError {
			if o.InstanceID != "" {
				return refusals[simulatedCall{operation, smsim.Bindings}]
			}
			return refusals[simulatedCall{operation, smsim.Instances}]
		}
		if behavior.Credentials != nil {
			c.Credentials = func(instance smsim.Object) string {
				return behavior.Credentials(broker.Resource{ID: instance.ID, Name: instance.Name}, broker.Resource{})
			}
		}
	})
}

func (b *simulatedBroker) Hold(op broker.Operation) (release func()) {
	return b.account.HoldBroker(simulatedCalls[op].operation, simulatedCalls[op].collection)
}

func (b *simulatedBroker) Calls(op broker.Operation) int {
	return b.account.BrokerCalls(simulatedCalls[op].operation, simulatedCalls[op].collection)
}
