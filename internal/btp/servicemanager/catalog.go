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
	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	catalogLasts = 30 * time.Minute
	// missLasts is short because entitlements arrive late. It also spaces a client's
	// reloads, for each page, to stay within SAP's 1,000 calls an hour.
	missLasts      = 5 * time.Second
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

// A Plan is one way to have a service.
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

type catalogs struct {
	all     *memo.Cache[string, *catalog]
	reloads *rate.Limiter
}

func newCatalogs() *catalogs {
	return &catalogs{all: memo.New[string, *catalog](maxDataCenters), reloads: rate.NewLimiter(rate.Every(missLasts), reloadBurst)}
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
	cat := c.catalogs.all.Get(q.DataCenter, func() *catalog { return &catalog{call: newSharedCall()} })

	err := cat.call.do(ctx, func() bool {
		s := cat.current.Load()
		if s == nil || time.Since(s.at) > catalogLasts {
			return true
		}
		return !q.Optional && len(s.matches(q)) == 0 && time.Since(s.at) > missLasts
	}, func() error {
		last := cat.current.Load()
		switch {
		case c.catalogs.reloads.AllowN(time.Now(), min(max(cmp.Or(last, &snapshot{}).pages, 1), reloadBurst)):
			return cat.load(ctx, c, q.DataCenter)
		case last == nil:
			return fault.Throttledf(missLasts, "%w", errPaused)
		default:
			return nil
		}
	})

	// An old catalogue is better than none.
	s := cat.current.Load()
	if s == nil || err != nil && len(s.matches(q)) == 0 {
		return nil, errors.WithMessage(err, "cannot read the service catalogue")
	}
	return s.find(q)
}

func (cat *catalog) load(ctx context.Context, c *Client, dataCenter string) error {
	s, filter := &snapshot{listing: listing{at: time.Now()}}, url.Values{}
	if dataCenter != "" {
		// Only when asked for, since the open-source server refuses the field.
		filter.Set("fieldQuery", oneOf("data_center", dataCenter))
	}
	var err error
	if s.offerings, s.pages, err = list[Offering](ctx, c, "service_offerings", filter); err != nil {
		return err
	}
	plans, pages, err := list[Plan](ctx, c, "service_plans", nil)
	if err != nil {
		return err
	}
	s.pages = max(s.pages, pages)

	byID := map[string]*Offering{}
	for _, o := range s.offerings {
		o.Name, byID[o.ID] = cmp.Or(o.CatalogName, o.Name), o
	}
	for _, p := range plans {
		if p.Name, p.Offering = cmp.Or(p.CatalogName, p.Name), byID[p.OfferingID]; p.Offering != nil {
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
	// With no data centre asked for, SAP means the offering that has none, if there is one.
	if q.PlanID == "" && slices.ContainsFunc(s.offerings, func(o *Offering) bool { return o.Name == q.Offering && o.DataCenter == q.DataCenter }) {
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
	default:
		return nil, fault.Invalidf("the catalogue has no plan with the ID %q and these names; correct or remove servicePlanID", q.PlanID)
	}
}

// closest lists the few names that are most like name.
func closest(name string, names []string) string {
	name = strings.ToLower(name)
	distance := func(other string) int {
		if other = strings.ToLower(other); strings.Contains(other, name) || strings.Contains(name, other) {
			return 0
		}
		return levenshtein.ComputeDistance(name, other)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	slices.SortStableFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	return cmp.Or(text.Shorten(strings.Join(names[:min(len(names), maxSuggested)], ", "), maxQuoted), "none")
}
