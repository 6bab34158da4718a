package serviceinstance

import (
	"cmp"
	"context"

	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// brokerAnswer remembers whether a broker reported other parameters than the spec's.
type brokerAnswer struct {
	question string
	differs  bool
	// failures counts the tries that the broker has failed.
	failures int
}

// maxBrokerFailures tells a passing failure from a broker that cannot report parameters.
const maxBrokerFailures = 3

// brokerReportsOthers asks once for each version of the instance and of the parameters.
// A broker that cannot report parameters reports no others.
func (e *external) brokerReportsOthers(ctx context.Context) (bool, error) {
	o, last := e.current, &e.state.brokerParameters
	question := o.ID + e.parameters.Digest() + cmp.Or(o.LastOperation, &sm.Operation{}).ID
	if last.question == question {
		return last.differs, nil
	}
	reported, err := e.client.Parameters(ctx, o.ID)
	if sm.FromBroker(err) && last.failures < maxBrokerFailures {
		last.failures++
		return false, fault.Waitingf("waiting for the broker to report the instance's parameters")
	}
	if err != nil && !fault.Is(err, fault.Invalid) {
		return false, err
	}
	*last = brokerAnswer{question: question, differs: err == nil && !e.parameters.Within(reported)}
	return last.differs, nil
}
