package association

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// propagationDelay is how long a new credential may take to reach every node.
const propagationDelay = 30 * time.Second

// lastIssue is the last call of Issue, until its credential is published.
type lastIssue struct {
	// stamp has a random Attempt. Another provider may have issued the same serial, and be about to publish it.
	stamp    rotation.Stamp
	name, id string
	// value is nil if the call got no reply.
	value value
	at    time.Time
}

// verify sets the state of a credential whose value cannot be read back. It takes the value
// from the Secret or from the last Issue, tries to log in with it, and tests its rights.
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
	case last.stamp.Attempt != "" && last.stamp.Attempt == e.Stamp.Attempt:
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
	switch {
	case !accepted || e.backend != i.own:
	case i.users() != nil:
		i.verifyRoles(ctx, e)
	case i.keys() != nil:
		i.verifyKeyRights(ctx, e, published)
	}
	return nil
}

// verifyRoles gives a user a problem if the cluster lacks one of the spec's roles. Elasticsearch
// accepts such a user, who gets the role's rights once it exists.
func (i *issuer) verifyRoles(ctx context.Context, e *entry) {
	if len(i.want.Roles) == 0 {
		return
	}
	u := i.users()
	login := e.value.login()
	unknown, err := u.realm.UnknownRoles(ctx, login, u.live[u.number(login.Username)].Roles)
	if err != nil {
		// An error would stop a revocation, so the next reconcile asks again.
		log.FromContext(ctx).V(1).Info("Cannot look up the roles", "cause", err.Error())
		return
	}
	// The user's other roles are drift, and about to be repaired.
	unknown = slices.DeleteFunc(unknown, func(role string) bool { return !slices.Contains(i.want.Roles, role) })
	if len(unknown) > 0 {
		u.unknownRoles = fault.Invalidf("the cluster does not have the roles %q; create them there, or correct credential.roles", unknown)
		e.Problem = u.unknownRoles.Error()
	}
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
