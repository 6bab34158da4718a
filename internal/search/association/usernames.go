package association

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

const (
	// noteFormat is a stored format.
	noteFormat = "Made by provider-appstack for its users %d to %d"
	maxNumber  = 1 << 30
)

// A numberRange is the numbers that an owner's users may have. It is written on the role before
// a user is created, so that all can be found without listing every user of the cluster.
type numberRange struct{ from, to int }

// parseRange returns the zero range if the note is not valid.
func parseRange(note string) numberRange {
	var r numberRange
	if _, err := fmt.Sscanf(note, noteFormat, &r.from, &r.to); err != nil || r.from < 1 || r.tooLarge() {
		return numberRange{}
	}
	return r
}

func (r numberRange) note() string { return fmt.Sprintf(noteFormat, r.from, r.to) }

func (r numberRange) unknown() bool { return r == numberRange{} }

func (r numberRange) tooLarge() bool {
	return r.to >= maxNumber || r.to-r.from >= operator.MaxCredentials
}

func (u *users) name(number int) string {
	return operator.BaseName(u.mark) + "-" + strconv.Itoa(number)
}

// number returns 0 for a name that is not one of the owner's users.
func (u *users) number(name string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(name, operator.BaseName(u.mark)+"-"))
	if n < 1 || n >= maxNumber || name != u.name(n) {
		return 0
	}
	return n
}

// published returns the number of the user in the Secret, or 0.
func (u *users) published() int {
	return u.number(strings.TrimPrefix(u.record.Published, operator.CredentialID(v1alpha1.CredentialUser, "")))
}

func (u *users) liveNumbers() []int { return slices.Sorted(maps.Keys(u.live)) }

// usedNumbers is the role's range, extended to the reserved number. The consumer can edit that
// annotation, so it counts only if it is near the range.
func (u *users) usedNumbers() numberRange {
	extended := numberRange{cmp.Or(u.numbers.from, u.reserved), u.reserved}
	plausible := u.reserved < maxNumber/2 && extended.to-extended.from <= operator.MaxCredentials/2
	if u.reserved > u.numbers.to && plausible {
		return extended
	}
	return u.numbers
}

// candidates returns the used numbers, and a bounded count of those in the record.
func (u *users) candidates() []int {
	var all []int
	used := u.usedNumbers()
	for n := max(used.from, 1); n <= used.to; n++ {
		all = append(all, n)
	}
	for _, name := range recordedNames(u.record, v1alpha1.CredentialUser) {
		if n := u.number(name); n > 0 && len(all) < 2*operator.MaxCredentials && !slices.Contains(all, n) {
			all = append(all, n)
		}
	}
	return all
}

// nextRange returns the range that ends with a new user.
func (u *users) nextRange() numberRange {
	live := u.liveNumbers()
	used := u.usedNumbers()
	n := max(used.from, used.to, slices.Max(append(live, 0))+1)
	// Skip the numbers in the record, which would mistake a new user for the one that it names.
	// The consumer can edit the record, so it may extend a known range by one at most.
	for _, name := range recordedNames(u.record, v1alpha1.CredentialUser) {
		recorded := u.number(name)
		plausible := recorded <= used.to || (u.numbers.unknown() && recorded < maxNumber/2)
		if recorded >= n && plausible {
			n = recorded + 1
		}
	}
	if n != used.to {
		return numberRange{slices.Min(append(live, n)), n}
	}

	// An earlier write of this user may still arrive, and would set another password. So skip
	// its number and keep it in the range, unless a long outage has used up half of that.
	if *u.unusedNumber != n && n-used.from < operator.MaxCredentials/2 {
		n++
	}
	return numberRange{slices.Min(append(live, used.from)), n}
}
