package association

import (
	"context"
	"time"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
)

// propagationDelay is how long a new credential may take to reach every node.
const propagationDelay = 30 * time.Second

// lastIssue is the last call of Issue, until its credential is published.
type lastIssue struct {
	// attempt is the stamp's. Another provider may have issued the same serial, and be about to publish it.
	attempt string
	id      string
	// value is nil if the call got no reply.
	value value
	at    time.Time
}

// verify sets the state of a credential whose value cannot be read back. It takes the value
// from the Secret or from the last Issue, and tries to log in with it.
func (i *issuer) verify(ctx context.Context, e *entry) error {
	if e.State != rotation.Lost {
		return nil
	}
	last := i.state.lastIssue
	published := e.ID == i.published.Record.Published
	switch {
	case published:
		e.value = publishedValue(i.published)
		if last.id == e.ID && e.value != nil {
			i.state.lastIssue = lastIssue{}
		}
	case last.id == e.ID && last.value != nil:
		e.value = last.value
	case last.attempt != "" && last.attempt == e.Stamp.Attempt:
		// The reply with its value was lost, so no application uses it.
		e.markUnused()
	}
	if e.value == nil {
		return nil
	}

	accepted, err := i.server.Realm().Accepts(ctx, e.value.login())
	if err != nil {
		return err
	}
	test := loginTest{
		accepted:   accepted,
		published:  published,
		repairable: i.users() != nil && e.backend == i.own,
		age:        i.request.Env.Clock.Since(last.at),
	}
	e.State, e.Problem = test.state()
	if test.needsPasswordReset() {
		i.users().passwordRejected = true
	}
	return nil
}

// A loginTest is a try to log in with a credential.
type loginTest struct {
	accepted  bool
	published bool
	// repairable says that the credential is a user whose password the provider may set again.
	repairable bool
	// age is the time since the credential was issued, if it is not published.
	age time.Duration
}

func (t loginTest) needsPasswordReset() bool { return !t.accepted && t.published && t.repairable }

// state returns the credential's state and problem.
func (t loginTest) state() (rotation.State, string) {
	switch {
	case t.accepted:
		return rotation.Ready, ""
	case t.needsPasswordReset():
		return rotation.Ready, "the cluster does not accept the published password"
	case t.published:
		return rotation.Lost, ""
	case t.age < propagationDelay:
		return rotation.Pending, ""
	default:
		return rotation.Failed, "the cluster made a credential, and then did not accept it"
	}
}
