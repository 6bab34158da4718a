package association

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/security"
)

// users are an owner's numbered users and their one role. A user has one password, so
// an overlap takes two users.
type users struct {
	realm  security.Realm
	mark   owner.Mark
	record rotation.Record
	// want is nil if no user is to be issued or repaired.
	want *wantedUsers
	// keepRole keeps the role when its last user is deleted.
	keepRole bool
	// final says that all credentials are being revoked.
	final bool
	// reserved is the number of the last user that any provider has set out to create.
	reserved int
	// unusedNumber points into the resource's state.
	unusedNumber *int

	// list sets these.
	role    *security.Role
	numbers numberRange
	live    map[int]security.User
	// missing is the number of the published user, if the cluster has lost it. live still has it.
	missing int
	// passwordRejected says that the cluster does not accept the published password.
	passwordRejected bool
	// unknownRoles says which of the spec's roles the cluster does not have. It is nil if it has all.
	unknownRoles error
}

type wantedUsers struct {
	rights security.Rights
	roles  []string
	inputs string
	// published is the credential in the Secret, if that is intact.
	published value
	// inStatus says that the status names the same credential as the Secret.
	inStatus bool
}

func (u *users) list(ctx context.Context) ([]entry, error) {
	role, err := u.realm.Role(ctx, operator.BaseName(u.mark))
	if err != nil {
		return nil, err
	}
	if role != nil {
		u.role = role
		u.numbers = parseRange(role.Note)
	}

	u.live = map[int]security.User{}
	var entries []entry
	for _, n := range u.candidates() {
		user, err := u.realm.User(ctx, u.name(n))
		if err != nil {
			return nil, err
		}
		if user != nil {
			u.live[n] = *user
			entries = append(entries, lostEntry(u.name(n), string(user.Stamp)))
		}
	}
	if u.shouldRecreatePublished() {
		stamp := rotation.Stamp{Serial: u.record.Serial, Inputs: u.want.inputs, Revoke: u.record.Stamp().Revoke}.String()
		u.missing = u.published()
		u.live[u.missing] = security.User{Marks: security.Marks{Stamp: security.Text(stamp)}}
		entries = append(entries, lostEntry(u.name(u.missing), stamp))
	}
	if live := u.liveNumbers(); u.numbers.unknown() && len(live) > 0 {
		last := slices.Max(live)
		u.numbers = numberRange{max(live[0], last-operator.MaxCredentials+1), last}
	}

	if len(entries) == 0 && u.role != nil && !u.keepRole {
		// The role is listed in place of its users, so that it gets deleted.
		e := entry{Credential: rotation.Credential{ID: u.leftoverRoleID()}}
		e.markUnused()
		return []entry{e}, nil
	}
	return entries, nil
}

// leftoverRoleID names a role that has no users after a retired user, if the record has one.
// The record then keeps that user until the role is gone. After a change of the credential's
// type, nothing else would make the next reconcile look for the role.
func (u *users) leftoverRoleID() string {
	for _, name := range recordedNames(u.record, v1alpha1.CredentialUser) {
		if n := u.number(name); n > 0 && n != u.published() {
			return name
		}
	}
	return operator.BaseName(u.mark)
}

// shouldRecreatePublished reports whether the cluster has lost the published user. A Secret
// from an old backup must not bring back a user that was revoked.
func (u *users) shouldRecreatePublished() bool {
	n := u.published()
	superseded := slices.ContainsFunc(u.liveNumbers(), func(live int) bool { return live >= n })
	switch {
	case n == 0 || superseded || u.want == nil || u.want.published == nil:
		return false
	case u.numbers.unknown():
		return u.want.inStatus
	default:
		return u.numbers.from <= n && n <= u.numbers.to
	}
}

func (u *users) putRole(ctx context.Context, rights security.Rights, numbers numberRange) error {
	role := security.Role{Rights: rights, Note: numbers.note()}
	if err := u.realm.PutRole(ctx, operator.BaseName(u.mark), role); err != nil {
		return err
	}
	u.role = &role
	u.numbers = numbers
	return nil
}

func (u *users) wantedUser(stamp security.Text) security.User {
	roles := append([]string{operator.BaseName(u.mark)}, u.want.roles...)
	slices.Sort(roles)
	return security.User{Marks: security.Marks{Owner: security.Text(u.mark), Stamp: stamp}, Roles: slices.Compact(roles)}
}

func (u *users) issue(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	numbers := u.nextRange()
	*u.unusedNumber = numbers.to
	if err := u.putRole(ctx, u.want.rights, numbers); err != nil {
		return "", nil, err
	}
	name := u.name(numbers.to)
	password := newPassword()
	err := u.realm.PutUser(ctx, name, u.wantedUser(security.Text(stamp.String())), password)
	// Only a fault with a class proves that the user was not created.
	if fault.Of(err).Class == "" {
		*u.unusedNumber = 0
	}
	return name, passwordValue(name, password), err
}

func newPassword() string {
	random := make([]byte, 24)
	_, _ = rand.Read(random) // Never fails.
	// The suffix meets the password rules that clusters commonly set.
	return base64.RawURLEncoding.EncodeToString(random) + "aA1-"
}

func (u *users) revoke(ctx context.Context, name string) error {
	n := u.number(name)
	if n > 0 {
		if err := u.deleteUser(ctx, name); err != nil {
			return err
		}
		delete(u.live, n)
	}
	switch {
	case u.role == nil:
		return nil
	case len(u.live) == 0 && !u.keepRole:
		return u.realm.DeleteRole(ctx, operator.BaseName(u.mark))
	case n == u.published() && !u.final:
		// Take its number out of the range, so that list does not have it created again.
		from := slices.Min(append(u.liveNumbers(), u.numbers.to+1))
		return u.putRole(ctx, u.role.Rights, numberRange{from, u.numbers.to})
	default:
		return nil
	}
}

// deleteUser reads the user back, because it could not be found again once its role has changed.
func (u *users) deleteUser(ctx context.Context, name string) error {
	if err := u.realm.DeleteUser(ctx, name); err != nil {
		return err
	}
	user, err := u.realm.User(ctx, name)
	if user != nil {
		return errors.Errorf("the cluster accepted the deletion of user %s, and still has it", name)
	}
	return err
}

func (u *users) roleDrift() drift.Report {
	var report drift.Report
	switch field := "role " + operator.BaseName(u.mark); {
	case len(u.live) == 0:
	case u.role == nil:
		report.Add(field, u.want.rights.String(), drift.None)
	default:
		report.Compare(field, u.want.rights.String(), u.role.String())
		report.Compare("the note on "+field, u.numbers.note(), text.Shorten(u.role.Note, len(noteFormat)*2))
	}
	return report
}

func (u *users) userDrift(n int) drift.Report {
	var report drift.Report
	have := u.live[n]
	want := u.wantedUser(have.Stamp)
	switch field := "user " + u.name(n); {
	case n == u.missing:
		report.Add(field, "one", drift.None)
	case have.Disabled:
		report.Add(field, "enabled", "disabled")
	case n == u.published() && u.passwordRejected:
		report.Add(field, "the published password", "another")
	default:
		report.Compare("the roles of "+field, strings.Join(want.Roles, ", "), strings.Join(slices.Sorted(slices.Values(have.Roles)), ", "))
		report.Compare("the backend_roles of "+field, drift.None, cmp.Or(strings.Join(have.BackendRoles, ", "), drift.None))
		report.Compare("the owner mark of "+field, string(want.Owner), string(have.Owner))
	}
	return report
}

func (u *users) drift() drift.Report {
	report := u.roleDrift()
	for _, n := range u.liveNumbers() {
		report = append(report, u.userDrift(n)...)
	}
	return report
}

// repair writes the role first, because OpenSearch rejects a user whose role does not exist.
func (u *users) repair(ctx context.Context, _ []string) error {
	if len(u.roleDrift()) > 0 {
		if err := u.putRole(ctx, u.want.rights, u.numbers); err != nil {
			return err
		}
	}
	for _, n := range u.liveNumbers() {
		if len(u.userDrift(n)) == 0 {
			continue
		}
		password := ""
		if n == u.published() {
			password = string(u.want.published[operator.KeyPassword])
		}
		if err := u.realm.PutUser(ctx, u.name(n), u.wantedUser(u.live[n].Stamp), password); err != nil {
			return err
		}
	}
	return nil
}
