package association

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/credential"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/rotation"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	api "github.com/providerappstack/provider-appstack/internal/search/security"
)

const (
	// spanNote is a stored format.
	spanNote  = "Made by provider-appstack for its users %d to %d"
	maxNumber = 1 << 30
)

// A span is the numbers that an owner's users may have. It is written on the role before
// a user is made, so all can be found without listing every user of the cluster.
type span struct{ from, to int }

func parseSpan(note string) (span, bool) {
	var s span
	_, err := fmt.Sscanf(note, spanNote, &s.from, &s.to)
	return s, err == nil && s.from > 0 && s.to < maxNumber && s.to-s.from < maxLive
}

// users are an owner's numbered users and their one role. A user has one password, so
// an overlap takes two users.
type users struct {
	realm api.Realm
	mark  owner.Mark
	held  credential.Published
	// want is nil if no user is to be made or mended.
	want            *userWant
	keepRole, final bool

	role *api.Role
	span span
	live map[int]api.User
	// vanished is the number of the published user if the cluster has lost it, and
	// lockedOut says that the cluster does not accept its password.
	vanished  int
	lockedOut bool
	unused    *unused
}

// unused is the number of the last mint, if that is known to have made no user.
type unused int

type userWant struct {
	rights api.Rights
	roles  []string
	inputs string
	// value is the published credential, if it is in hand, and shown says that the status
	// names it too.
	value value
	shown bool
}

func (u *users) name(number int) string { return stem(u.mark) + "-" + strconv.Itoa(number) }

// number returns 0 for a name that is not one of the owner's users.
func (u *users) number(name string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(name, stem(u.mark)+"-"))
	if n < 1 || n >= maxNumber || name != u.name(n) {
		return 0
	}
	return n
}

func (u *users) published() int {
	return u.number(strings.TrimPrefix(u.held.Record.Published, idOf(v1alpha1.CredentialUser, "")))
}

func (u *users) numbers() []int { return slices.Sorted(maps.Keys(u.live)) }

func (u *users) list(ctx context.Context) ([]entry, error) {
	candidates, noted, err := u.candidates(ctx)
	if err != nil {
		return nil, err
	}
	var entries []entry
	u.live = map[int]api.User{}
	for _, n := range candidates {
		user, err := u.realm.User(ctx, u.name(n))
		if err != nil {
			return nil, err
		}
		if user != nil {
			u.live[n], entries = *user, append(entries, lost(u.name(n), string(user.Stamp)))
		}
	}

	// A Secret from an old backup must not bring back a user that was revoked.
	n := u.published()
	current := n > 0 && slices.Max(append(u.numbers(), n-1)) < n && u.want != nil && u.want.value != nil
	if current && (noted && u.span.from <= n && n <= u.span.to || !noted && u.want.shown) {
		stamp := rotation.Stamp{Serial: u.held.Record.Serial, Inputs: u.want.inputs}.String()
		u.vanished, u.live[n], entries = n, api.User{Marks: api.Marks{Stamp: api.Text(stamp)}}, append(entries, lost(u.name(n), stamp))
	}
	if all := u.numbers(); !noted && len(all) > 0 {
		last := all[len(all)-1]
		u.span = span{max(all[0], last-maxLive+1), last}
	}
	if len(entries) == 0 && u.role != nil && !u.keepRole {
		entries = []entry{{Credential: rotation.Credential{ID: stem(u.mark), State: rotation.Failed, Stamp: rotation.Stamp{Inputs: outdated}}}}
	}
	return entries, nil
}

// candidates reads the role, and returns the numbers to look for.
func (u *users) candidates(ctx context.Context) (numbers []int, noted bool, err error) {
	if u.role, err = u.realm.Role(ctx, stem(u.mark)); err != nil {
		return nil, false, err
	}
	if u.role != nil {
		if u.span, noted = parseSpan(u.role.Note); !noted {
			u.span = span{}
		}
	}
	for n := u.span.from; noted && n <= u.span.to; n++ {
		numbers = append(numbers, n)
	}
	for _, name := range namesOf(v1alpha1.CredentialUser, u.held.Record.IDs()) {
		if n := u.number(name); n > 0 && len(numbers) < 2*maxLive && !slices.Contains(numbers, n) {
			numbers = append(numbers, n)
		}
	}
	return numbers, noted, nil
}

// next returns the span that ends with a new user.
func (u *users) next() span {
	all := u.numbers()
	n := max(u.span.from, u.span.to, slices.Max(append(all, 0))+1)
	// The record would take a namesake for the user that it names. It is the referrer's
	// to edit, so it may move the span by one at most.
	for _, name := range namesOf(v1alpha1.CredentialUser, u.held.Record.IDs()) {
		if known := u.number(name); known >= n && (known <= u.span.to || u.span == span{} && known < maxNumber/2) {
			n = known + 1
		}
	}
	if n != u.span.to {
		return span{slices.Min(append(all, n)), n}
	}
	// An earlier mint of this number may yet land, and would set another password. It stays in
	// the span, so that it is found. A long outage must not use the span up.
	if *u.unused != unused(n) && n-u.span.from < maxLive/2 {
		n++
	}
	return span{slices.Min(append(all, u.span.from)), n}
}

func (u *users) admit() error {
	if s := u.next(); s.to-s.from >= maxLive || s.to >= maxNumber {
		return tooMany()
	}
	return nil
}

func (u *users) putRole(ctx context.Context, rights api.Rights, s span) error {
	role := api.Role{Rights: rights, Note: fmt.Sprintf(spanNote, s.from, s.to)}
	err := u.realm.PutRole(ctx, stem(u.mark), role)
	if err == nil {
		u.role, u.span = &role, s
	}
	return err
}

func (u *users) wantedUser(stamp api.Text) api.User {
	roles := slices.Compact(slices.Sorted(slices.Values(append([]string{stem(u.mark)}, u.want.roles...))))
	return api.User{Marks: api.Marks{Owner: api.Text(u.mark), Stamp: stamp}, Roles: roles}
}

func (u *users) mint(ctx context.Context, stamp rotation.Stamp) (string, value, error) {
	s, random := u.next(), make([]byte, 24)
	*u.unused = unused(s.to)
	if err := u.putRole(ctx, u.want.rights, s); err != nil {
		return "", nil, err
	}
	_, _ = rand.Read(random) // Never fails.
	// The ending meets the rules that clusters commonly set.
	secret := base64.RawURLEncoding.EncodeToString(random) + "aA1-"
	err := u.realm.PutUser(ctx, u.name(s.to), u.wantedUser(api.Text(stamp.String())), secret)
	if fault.Of(err).Class == "" {
		*u.unused = 0
	}
	return u.name(s.to), password(u.name(s.to), secret), err
}

func (u *users) revoke(ctx context.Context, name string) error {
	n := u.number(name)
	if n > 0 {
		if err := u.realm.DeleteUser(ctx, name); err != nil {
			return err
		}
		delete(u.live, n)
	}
	switch {
	case u.role == nil:
		return nil
	case len(u.live) == 0 && !u.keepRole:
		return u.realm.DeleteRole(ctx, stem(u.mark))
	case n == u.published() && !u.final:
		// So that it does not pass for a user that has vanished.
		return u.putRole(ctx, u.role.Rights, span{slices.Min(append(u.numbers(), u.span.to+1)), u.span.to})
	default:
		return nil
	}
}

func (u *users) roleDrift() drift.Report {
	var report drift.Report
	switch field := "role " + stem(u.mark); {
	case len(u.live) == 0:
	case u.role == nil:
		report.Add(field, u.want.rights.String(), drift.None)
	default:
		report.Compare(field, u.want.rights.String(), u.role.String())
		report.Compare("the note on "+field, fmt.Sprintf(spanNote, u.span.from, u.span.to), text.Shorten(u.role.Note, len(spanNote)*2))
	}
	return report
}

func (u *users) userDrift(n int) drift.Report {
	var report drift.Report
	have, field := u.live[n], "user "+u.name(n)
	want := u.wantedUser(have.Stamp)
	switch {
	case n == u.vanished:
		report.Add(field, "one", drift.None)
	case have.Disabled:
		report.Add(field, "enabled", "disabled")
	case n == u.published() && u.lockedOut:
		report.Add(field, "the published password", "another")
	default:
		report.Compare("the roles of "+field, strings.Join(want.Roles, ", "), strings.Join(slices.Sorted(slices.Values(have.Roles)), ", "))
		report.Compare("the owner mark of "+field, string(want.Owner), string(have.Owner))
	}
	return report
}

func (u *users) compare() drift.Report {
	report := u.roleDrift()
	for _, n := range u.numbers() {
		report = append(report, u.userDrift(n)...)
	}
	return report
}

// mend writes the role first, since OpenSearch refuses a user whose role does not exist.
func (u *users) mend(ctx context.Context) error {
	if len(u.roleDrift()) > 0 {
		if err := u.putRole(ctx, u.want.rights, u.span); err != nil {
			return err
		}
	}
	for _, n := range u.numbers() {
		if len(u.userDrift(n)) == 0 {
			continue
		}
		secret := ""
		if n == u.published() {
			secret = string(u.want.value[operator.KeyPassword])
		}
		if err := u.realm.PutUser(ctx, u.name(n), u.wantedUser(u.live[n].Stamp), secret); err != nil {
			return err
		}
	}
	return nil
}
