package association

import (
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

func TestStateAfterALoginTest(t *testing.T) {
	for name, tc := range map[string]struct {
		test       loginTest
		want       rotation.State
		hasProblem bool
	}{
		"Accepted":              {loginTest{accepted: true, published: true, repairable: true}, rotation.Ready, false},
		"PublishedUserRejected": {loginTest{published: true, repairable: true}, rotation.Ready, true},
		"PublishedKeyRejected":  {loginTest{published: true}, rotation.Lost, false},
		"StillPropagating":      {loginTest{repairable: true, age: propagationDelay - time.Second}, rotation.Pending, false},
		"NeverAccepted":         {loginTest{repairable: true, age: propagationDelay}, rotation.Failed, true},
	} {
		state, problem := tc.test.state()
		if state != tc.want || (problem != "") != tc.hasProblem {
			t.Errorf("%s: got %s with the problem %q", name, state, problem)
		}
	}
}
