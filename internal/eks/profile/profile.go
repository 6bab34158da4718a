// Package profile decides what to do about Fargate profiles: their names, their
// tags, and the order of a replacement. It does no I/O. Start at Decide.
package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/drift"
)

// The statuses of a profile. EKS may add others, which count as unavailable.
const (
	Creating     = "CREATING"
	Active       = "ACTIVE"
	Deleting     = "DELETING"
	CreateFailed = "CREATE_FAILED"
	DeleteFailed = "DELETE_FAILED"
)

// A Location is an EKS cluster.
type Location struct {
	Region  string
	Cluster string
}

// A Selector matches pods.
type Selector = eksv1alpha1.PodSelector

// Settings are the fields of a profile that EKS cannot change.
type Settings struct {
	Location

	Role      string
	Subnets   []string
	Selectors []Selector
}

// A Profile is a Fargate profile as EKS describes it.
type Profile struct {
	Settings

	Name      string
	ARN       string
	Status    string
	CreatedAt time.Time
	Tags      map[string]string
	Issues    []eksv1alpha1.HealthIssue
}

// Mark returns the profile's owner mark, or "" if it has none.
func (p *Profile) Mark() owner.Mark { return owner.Mark(p.Tags[OwnerTag]) }

// InTransition reports whether the profile is being created or deleted, which blocks other
// changes to its cluster.
func (p *Profile) InTransition() bool { return p.Status == Creating || p.Status == Deleting }

// Health describes the profile's issues, or is "" if it has none.
func (p *Profile) Health() string {
	issues := make([]string, len(p.Issues))
	for i, issue := range p.Issues {
		issues[i] = issue.Code + ": " + issue.Message
		if len(issue.ResourceIDs) > 0 {
			issues[i] += " (" + strings.Join(issue.ResourceIDs, ", ") + ")"
		}
	}
	return strings.Join(issues, "; ")
}

// Differences lists the immutable fields in which p is not what is desired.
func (d *Desired) Differences(p *Profile) drift.Report {
	var r drift.Report
	if d.Named && !d.matchesName(p) {
		r.Add("name", d.Name, p.Name)
	}
	r.Compare("region", d.Region, p.Region)
	r.Compare("clusterName", d.Cluster, p.Cluster)
	if d.Role != "" {
		r.Compare("podExecutionRoleArn", d.Role, p.Role)
	}
	if len(d.Subnets) > 0 {
		r.Compare("subnets", asSet(d.Subnets), asSet(p.Subnets))
	}
	if len(d.Selectors) > 0 {
		r.Compare("selectors", selectorSet(d.Selectors), selectorSet(p.Selectors))
	}
	return r
}

// Matches reports whether p has all the desired immutable fields.
func (d *Desired) Matches(p *Profile) bool { return len(d.Differences(p)) == 0 }

// asSet formats items in sorted order, because EKS may return them in any order.
func asSet(items []string) string {
	return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", ") + "]"
}

func selectorSet(selectors []Selector) string {
	items := make([]string, len(selectors))
	for i, s := range selectors {
		items[i] = fmt.Sprintf("{namespace: %q", s.Namespace)
		for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
			items[i] += fmt.Sprintf(", %q: %q", key, s.Labels[key])
		}
		items[i] += "}"
	}
	return asSet(items)
}
