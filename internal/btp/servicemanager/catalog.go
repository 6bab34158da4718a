package servicemanager

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxSuggestion = 400
	catalogTTL    = 30 * time.Minute
	// missTTL is how long a missing plan is cached. It is short because entitlements arrive late.
	// It is also the time per page between reloads, which keeps within SAP's 1,000 calls an hour.
	missTTL        = 5 * time.Second
	reloadBurst    = 10
	maxDataCenters = 16
	maxSuggested   = 5
)

// An Offering is a service.
type Offering struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	CatalogName string   `json:"catalog_name"`
	Tags        []string `json:"tags"`
	DataCenter  string   `json:"data_center"`
}

// A Plan is a service plan of an Offering.
type Plan struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	CatalogName string `json:"catalog_name"`
	OfferingID  string `json:"service_offering_id"`

	Offering *Offering `json:"-"`
}

// A PlanQuery names a plan. Its empty fields match any.
type PlanQuery struct {
	Offering, Plan, PlanID, DataCenter string
	// Optional says that a miss is no reason to read the catalogue again.
	Optional bool
}

// A catalog is all that one data centre offers to a client.
type catalog struct {
	call    *sharedCall
	current atomic.Pointer[snapshot]
}

type snapshot struct {
	listing

	offerings []*Offering
	plans     []*Plan
}

// Plan finds a plan. A fault of class Invalid lists the names that come close.
func (c *Client) Plan(ctx context.Context, q PlanQuery) (*Plan, error) {
	cat := c.catalogOf(q.DataCenter)

	needed := func() bool {
		s := cat.current.Load()
		if s == nil || time.Since(s.at) > catalogTTL {
			return true
		}
		return !q.Optional && len(s.matches(q)) == 0 && time.Since(s.at) > missTTL
	}
	err := cat.call.doInBackground(ctx, needed, func(ctx context.Context) error { return cat.reload(ctx, c, q.DataCenter) })

	// After a failed reload, the old catalogue is used if it has the plan.
	s := cat.current.Load()
	if s == nil || (err != nil && len(s.matches(q)) == 0) {
		return nil, errors.WithMessage(err, "cannot read the service catalogue")
	}
	return s.find(q)
}

func (c *Client) catalogOf(dataCenter string) *catalog {
	return c.catalogs.Get(dataCenter, func() *catalog { return &catalog{call: newSharedCall()} })
}

// reload loads the catalogue if the rate limit allows, and otherwise keeps the old one.
func (cat *catalog) reload(ctx context.Context, c *Client, dataCenter string) error {
	last := cat.current.Load()
	calls := 1
	if last != nil {
		calls = min(last.pages, reloadBurst)
	}
	switch {
	case c.catalogReloads.AllowN(time.Now(), calls):
		return cat.load(ctx, c, dataCenter)
	case last == nil:
		return fault.Throttledf(missTTL, "%w", errPaused)
	default:
		return nil
	}
}

func (cat *catalog) load(ctx context.Context, c *Client, dataCenter string) error {
	start := time.Now()
	filter := url.Values{}
	if dataCenter != "" {
		// The filter is sent only when it is set, since the open-source server rejects the field.
		filter.Set("fieldQuery", oneOf("data_center", dataCenter))
	}
	offerings, offeringPages, err := list[Offering](ctx, c, "service_offerings", filter)
	if err != nil {
		return err
	}
	plans, planPages, err := list[Plan](ctx, c, "service_plans", nil)
	if err != nil {
		return err
	}

	s := &snapshot{listing: listing{at: start, pages: max(offeringPages, planPages)}, offerings: offerings}
	byID := map[string]*Offering{}
	for _, o := range offerings {
		o.Name = cmp.Or(o.CatalogName, o.Name)
		byID[o.ID] = o
	}
	for _, p := range plans {
		p.Name = cmp.Or(p.CatalogName, p.Name)
		p.Offering = byID[p.OfferingID]
		if p.Offering != nil {
			s.plans = append(s.plans, p)
		}
	}
	cat.current.Store(s)
	return nil
}

// Matches reports whether q names the plan.
func (q PlanQuery) Matches(p *Plan) bool {
	return p.Offering.Name == cmp.Or(q.Offering, p.Offering.Name) && p.Name == cmp.Or(q.Plan, p.Name) && p.ID == cmp.Or(q.PlanID, p.ID)
}

func (s *snapshot) matches(q PlanQuery) []*Plan {
	all := slices.DeleteFunc(slices.Clone(s.plans), func(p *Plan) bool { return !q.Matches(p) })
	// An offering in exactly this data centre wins. So a query without one finds the offering without one.
	exact := slices.ContainsFunc(s.offerings, func(o *Offering) bool { return o.Name == q.Offering && o.DataCenter == q.DataCenter })
	if q.PlanID == "" && exact {
		return slices.DeleteFunc(all, func(p *Plan) bool { return p.Offering.DataCenter != q.DataCenter })
	}
	return all
}

func (s *snapshot) find(q PlanQuery) (*Plan, error) {
	matches := s.matches(q)
	if len(matches) == 1 {
		return matches[0], nil
	}
	var ids, offerings, plans []string
	for _, p := range matches {
		ids = append(ids, p.ID)
	}
	for _, o := range s.offerings {
		offerings = append(offerings, o.Name)
	}
	for _, p := range s.matches(PlanQuery{Offering: q.Offering, DataCenter: q.DataCenter}) {
		plans = append(plans, p.Name)
	}
	const remedy = "correct the name or dataCenter, or entitle the subaccount to it"
	switch {
	case len(matches) > 1:
		return nil, fault.Invalidf("several plans match; set servicePlanID to one of %s, or set dataCenter", closest("", ids))
	case q.Offering != "" && !slices.Contains(offerings, q.Offering):
		return nil, fault.Invalidf("the catalogue has no offering %q (closest: %s); %s", q.Offering, closest(q.Offering, offerings), remedy)
	case q.Plan != "" && !slices.Contains(plans, q.Plan):
		return nil, fault.Invalidf("offering %q has no plan %q (closest: %s); %s", q.Offering, q.Plan, closest(q.Plan, plans), remedy)
	case q.Plan == "" && q.PlanID == "":
		return nil, fault.Invalidf("offering %q has no plans; entitle the subaccount to one", q.Offering)
	default:
		return nil, fault.Invalidf("the catalogue has no plan with the ID %q and these names; correct or remove servicePlanID", q.PlanID)
	}
}

// closest lists the few names that are most like name.
func closest(name string, names []string) string {
	name = strings.ToLower(name)
	distance := func(other string) int {
		other = strings.ToLower(other)
		if strings.Contains(other, name) || strings.Contains(name, other) {
			return 0
		}
		return levenshtein.ComputeDistance(name, other)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	slices.SortStableFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	return cmp.Or(text.Shorten(strings.Join(names[:min(len(names), maxSuggested)], ", "), maxSuggestion), "none")
}
