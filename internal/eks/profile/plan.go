package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A Plan is the next step toward the desired profile. At most one of Await,
// Create, Delete and Blocked is set; with none, there is nothing to do.
type Plan struct {
	// Current is the profile that the resource stands for, if it has one.
	Current *Profile
	// Drift names the immutable fields that differ, and the profiles left over.
	Drift drift.Report

	// Await is being created or deleted.
	Await *Profile
	// Create is the name of the profile to create.
	Create string
	Delete *Profile
	// Blocked says what a person has to do.
	Blocked error
}

// Decide plans from the profiles that a resource owns now, and from nothing
// else, so it is right after a crash at any point. It never deletes a profile
// that may be running pods until one that matches is ACTIVE.
func Decide(want *Desired, owned []*Profile) Plan {
	if len(owned) == 0 {
		return Plan{Create: want.Name}
	}
	owned = byPreference(want, owned)
	current, others := owned[0], owned[1:]

	plan := Plan{Current: current, Drift: want.Differences(current)}
	arrived := len(plan.Drift) == 0
	for _, p := range others {
		if arrived || !want.Matches(p) {
			plan.Drift.Add(fmt.Sprintf("profile %q", p.Name), drift.None, "one left from a replacement")
		}
	}

	if plan.Await = first(owned, (*Profile).InTransition); plan.Await != nil || len(plan.Drift) == 0 {
		return plan
	}
	if !want.Replace {
		plan.Blocked = fault.Invalidf("EKS cannot change a profile in place (%s); restore the spec, or set onImmutableChange: Replace with managementPolicies that allow Create, Update and Delete", &plan.Drift)
		return plan
	}

	// Failed leftovers go first, since each takes a place in the cluster's quota.
	plan.Delete = first(others, func(p *Profile) bool {
		return arrived && current.Status == Active || p.Status == DeleteFailed || p.Status == CreateFailed && (arrived || !want.Matches(p))
	})
	if plan.Delete == nil && !arrived {
		plan.Create, plan.Blocked = successor(want, current, owned)
	}
	return plan
}

func successor(want *Desired, current *Profile, owned []*Profile) (string, error) {
	if failed := first(owned, want.Matches); failed != nil {
		return "", fault.Invalidf("the new profile %q is %s (%s), so %q stays; change the spec, or mend the cause and delete the new profile in EKS to have it made again",
			failed.Name, failed.Status, cmp.Or(failed.Health(), "EKS gives no reason"), current.Name)
	}
	if want.Role == "" || len(want.Selectors) == 0 {
		return "", fault.Invalidf("a profile cannot be replaced without podExecutionRoleArn and selectors; set both")
	}
	// A new name that the user chose is used as it is.
	name := want.Name
	if !want.Named || first(owned, want.names) != nil {
		name = want.SuccessorName()
	}
	if made := first(owned, func(p *Profile) bool { return p.Name == name && p.Location == want.Location }); made != nil {
		differences := want.Differences(made)
		return "", fault.Invalidf("EKS made the new profile %q with other settings than were sent (%s); change the spec to match", name, &differences)
	}
	return name, nil
}

// NextToDelete returns the profile to wait for, or else to delete, when all are to go.
func NextToDelete(owned []*Profile) *Profile {
	return cmp.Or(first(owned, (*Profile).InTransition), owned[len(owned)-1])
}

// byPreference puts first the profile that pods are best off on.
func byPreference(want *Desired, owned []*Profile) []*Profile {
	usefulness := func(p *Profile) int {
		switch p.Status {
		case Active:
			return 0
		case Creating:
			return 2
		case CreateFailed:
			return 3
		case DeleteFailed:
			return 4
		case Deleting:
			return 5
		default:
			return 1
		}
	}
	mismatch := func(p *Profile) int { return min(len(want.Differences(p)), 1) }
	return slices.SortedFunc(slices.Values(owned), func(a, b *Profile) int {
		return cmp.Or(
			cmp.Compare(usefulness(a), usefulness(b)),
			cmp.Compare(mismatch(a), mismatch(b)),
			b.CreatedAt.Compare(a.CreatedAt),
			cmp.Compare(a.ARN, b.ARN),
		)
	})
}

func first(profiles []*Profile, match func(*Profile) bool) *Profile {
	if i := slices.IndexFunc(profiles, match); i >= 0 {
		return profiles[i]
	}
	return nil
}
