package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// An Action is the kind of step that a Plan asks for.
type Action int

// The actions.
const (
	Nothing Action = iota
	Wait
	Tag
	Create
	Delete
)

// Observed is what a resource has found in EKS.
type Observed struct {
	// Owned are the profiles that the resource may manage.
	Owned []*Profile
	// NameConflict is set if the name for a new profile is taken by one that it may not manage.
	NameConflict error
}

// A Plan is the next step toward the desired profile.
type Plan struct {
	Action Action
	// Blocked is the reason for Wait. It is an Invalid fault if a person has to act.
	Blocked error
	// Tags are what Tag changes on Current.
	Tags TagPlan
	// NewName is the name that Create uses. It is set whenever a profile is missing, even if
	// another action comes first, so that the caller can check whether the name is taken.
	NewName string
	// Obsolete is the profile that Delete deletes.
	Obsolete *Profile

	// Current is the profile that the resource's status describes, if it has one.
	Current *Profile
	// InTransition is a profile that EKS is creating or deleting, if there is one.
	InTransition *Profile
	// Drift lists all differences, whether or not this step fixes them.
	Drift drift.Report
	// NeedsReplacement says that an immutable field differs, or that an old profile is left.
	NeedsReplacement bool
}

// Decide plans only from the profiles that exist now, so it is right after a crash at any
// point. It never deletes a profile that may be running pods until a matching one is ACTIVE.
func Decide(want *Desired, have Observed) Plan {
	if len(have.Owned) == 0 {
		return decideFirst(want, have.NameConflict)
	}
	plan := decideReplacement(want, byPreference(want, have.Owned), have.NameConflict)
	plan.Tags = PlanTags(want.Tags, want.Claim.Mark, plan.Current.Tags)
	plan.Drift = append(plan.Drift, plan.Tags.Drift...)
	if !want.CanUpdate {
		return plan.do(Nothing)
	}
	plan.Drift = append(plan.Drift, plan.Tags.OwnDrift...)

	switch {
	case plan.Tags.Empty():
		return plan
	case plan.Current.InTransition():
		return plan.wait(transitionWait(plan.InTransition))
	default:
		return plan.do(Tag)
	}
}

// DecideDeletion returns the next step for a resource that is being deleted.
func DecideDeletion(owned []*Profile) Plan {
	if len(owned) == 0 {
		return Plan{}
	}
	if p := first(owned, (*Profile).InTransition); p != nil {
		return Plan{Current: p, InTransition: p}.wait(transitionWait(p))
	}
	last := owned[len(owned)-1]
	return Plan{Action: Delete, Current: last, Obsolete: last}
}

// decideFirst plans for a resource that has no profile.
func decideFirst(want *Desired, conflict error) Plan {
	plan := Plan{NewName: cmp.Or(want.Claim.Adopt, want.Name)}
	switch {
	case conflict != nil:
		return Plan{}.wait(conflict)
	case !want.CanCreate:
		return plan
	case want.Role == "":
		return plan.wait(fault.Missing(fault.Waitingf("podExecutionRoleArn waits for its optional reference to resolve")))
	default:
		return plan.do(Create)
	}
}

// decideReplacement plans for the immutable fields. The profiles are in order of preference.
func decideReplacement(want *Desired, owned []*Profile, conflict error) Plan {
	current, others := owned[0], owned[1:]
	plan := Plan{Current: current, InTransition: first(owned, (*Profile).InTransition), Drift: want.Differences(current)}
	currentMatches := len(plan.Drift) == 0
	leftOver := func(p *Profile) bool { return currentMatches || !want.Matches(p) }
	for _, p := range others {
		if leftOver(p) {
			plan.Drift.Add(fmt.Sprintf("profile %q", p.Name), drift.None, "one left from a replacement")
		}
	}
	plan.NeedsReplacement = len(plan.Drift) > 0

	switch {
	case !plan.NeedsReplacement:
		return plan
	case plan.InTransition != nil:
		return plan.wait(transitionWait(plan.InTransition))
	case want.Replace && want.Protected:
		return plan.wait(fault.Invalidf("EKS cannot change a profile in place (%s), and the annotation %s forbids replacing it; restore the spec, or remove the annotation", &plan.Drift, v1alpha1.AnnotationProtected))
	case !want.Replace:
		return plan.wait(fault.Invalidf("EKS cannot change a profile in place (%s); restore the spec, or set onImmutableChange: Replace with managementPolicies that allow Create, Update and Delete", &plan.Drift))
	}

	// Failed profiles are deleted before a successor is created, because they use the cluster's quota.
	replaced := currentMatches && current.Status == Active
	plan.Obsolete = first(others, func(p *Profile) bool {
		failed := p.Status == DeleteFailed || (p.Status == CreateFailed && leftOver(p))
		return replaced || failed
	})
	if plan.Obsolete != nil {
		return plan.do(Delete)
	}
	if currentMatches {
		return plan.wait(fault.Waitingf("waiting for profile %q to be ACTIVE before any other is deleted", current.Name))
	}
	name, err := successorName(want, current, owned)
	if err := cmp.Or(err, conflict); err != nil {
		return plan.wait(err)
	}
	plan.NewName = name
	return plan.do(Create)
}

func (p Plan) do(action Action) Plan {
	p.Action = action
	p.Blocked = nil
	return p
}

func (p Plan) wait(reason error) Plan {
	p.Action = Wait
	p.Blocked = reason
	return p
}

func transitionWait(p *Profile) error {
	verb := "create"
	if p.Status == Deleting {
		verb = "delete"
	}
	return fault.Waitingf("waiting for EKS to %s profile %q", verb, p.Name)
}

// successorName returns the name of the profile that is to replace current, or why none can.
func successorName(want *Desired, current *Profile, owned []*Profile) (string, error) {
	if failed := first(owned, want.Matches); failed != nil {
		return "", fault.Invalidf("the new profile %q is %s (%s), so %q stays; change the spec, or mend the cause and delete the new profile in EKS to have it made again",
			failed.Name, failed.Status, cmp.Or(failed.Health(), "EKS gives no reason"), current.Name)
	}
	if want.Role == "" || len(want.Selectors) == 0 {
		return "", fault.Invalidf("a profile cannot be replaced without podExecutionRoleArn and selectors; set both")
	}
	// A new name that the user chose is used as it is.
	name := want.Name
	if !want.Named || first(owned, want.matchesName) != nil {
		name = want.SuccessorName()
	}
	if existing := first(owned, func(p *Profile) bool { return p.Name == name && p.Location == want.Location }); existing != nil {
		differences := want.Differences(existing)
		return "", fault.Invalidf("EKS made the new profile %q with other settings than were sent (%s); change the spec to match", name, &differences)
	}
	return name, nil
}

// statusRanks puts a status that EKS may add, which gets 0, directly after ACTIVE.
var statusRanks = map[string]int{Active: -1, Creating: 1, CreateFailed: 2, DeleteFailed: 3, Deleting: 4}

// byPreference sorts the profiles so that the one most able to run pods comes first.
func byPreference(want *Desired, owned []*Profile) []*Profile {
	rank := func(p *Profile) int { return statusRanks[p.Status] }
	mismatch := func(p *Profile) int { return min(len(want.Differences(p)), 1) }
	return slices.SortedFunc(slices.Values(owned), func(a, b *Profile) int {
		return cmp.Or(
			cmp.Compare(rank(a), rank(b)),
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
