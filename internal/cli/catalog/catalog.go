// Package catalog lists the offerings and plans that a config's Service Manager has, and writes
// a ServiceInstance for one.
package catalog

import (
	"cmp"
	"context"
	"io"
	"slices"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/btp/instance"
	sm "github.com/providerappstack/provider-appstack/internal/btp/servicemanager"
	"github.com/providerappstack/provider-appstack/internal/cli/output"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxDescription = 80

// An Item is one plan.
type Item struct {
	Offering    string `json:"offering"`
	Plan        string `json:"plan"`
	ID          string `json:"id"`
	DataCenter  string `json:"dataCenter"`
	Description string `json:"description"`
	// Allowed is false if the config's allowedPlans refuse the plan.
	Allowed bool `json:"allowed"`

	plan    *sm.Plan
	details sm.PlanDetails
	refusal error
}

// A Catalog is what one config may see in one data centre.
type Catalog struct {
	config     *config.Config
	client     *sm.Client
	dataCenter string
	items      []Item
}

// Read reads the whole catalogue.
func Read(ctx context.Context, cfg *config.Config, client *sm.Client, dataCenter string) (*Catalog, error) {
	plans, err := client.Plans(ctx, dataCenter)
	if err != nil {
		return nil, cfg.Attribute(err)
	}
	details, err := client.PlanDetails(ctx)
	if err != nil {
		return nil, cfg.Attribute(err)
	}
	c := &Catalog{config: cfg, client: client, dataCenter: dataCenter}
	limits := instance.NewLimits(cfg.String(), cfg.ServiceManager)
	for _, plan := range plans {
		refusal := limits.Check(plan, "")
		c.items = append(c.items, Item{
			Offering: plan.Offering.Name, Plan: plan.Name, ID: plan.ID, DataCenter: plan.Offering.DataCenter,
			Description: details[plan.ID].Description, Allowed: refusal == nil,
			plan: plan, details: details[plan.ID], refusal: refusal,
		})
	}
	slices.SortFunc(c.items, func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Offering, b.Offering), cmp.Compare(a.Plan, b.Plan), cmp.Compare(a.DataCenter, b.DataCenter), cmp.Compare(a.ID, b.ID))
	})
	return c, nil
}

// Select returns the plans of an offering. Either name may be empty, to match any. plan may be an ID.
func (c *Catalog) Select(ctx context.Context, offering, plan string) ([]Item, error) {
	byName := sm.PlanQuery{Offering: offering, Plan: plan, DataCenter: c.dataCenter, Optional: true}
	byID := sm.PlanQuery{Offering: offering, PlanID: plan}
	selected := slices.DeleteFunc(slices.Clone(c.items), func(i Item) bool { return !byName.Matches(i.plan) && !byID.Matches(i.plan) })
	if len(selected) > 0 || offering == "" {
		return selected, nil
	}
	// The provider's own error suggests the names that come close.
	_, err := c.client.Plan(ctx, byName)
	return nil, err
}

// Naming returns the fields by which a ServiceInstance names a plan of a data centre's catalogue.
// They include its ID only if the names would lead to another plan, or to several.
func Naming(ctx context.Context, client *sm.Client, plan *sm.Plan, dataCenter string) btpv1alpha1.ServiceInstanceParameters {
	fields := btpv1alpha1.ServiceInstanceParameters{ServiceOfferingName: plan.Offering.Name, ServicePlanName: plan.Name, DataCenter: dataCenter}
	named, err := client.Plan(ctx, sm.PlanQuery{Offering: plan.Offering.Name, Plan: plan.Name, DataCenter: dataCenter, Optional: true})
	if err != nil || named.ID != plan.ID {
		fields.ServicePlanID = plan.ID
	}
	return fields
}

// WriteTable writes one row for each plan.
func WriteTable(w io.Writer, items []Item) error {
	rows := [][]string{{"OFFERING", "PLAN", "ALLOWED", "DATA-CENTER", "DESCRIPTION"}}
	for _, i := range items {
		allowed := "yes"
		if !i.Allowed {
			allowed = "no"
		}
		rows = append(rows, []string{i.Offering, i.Plan, allowed, i.DataCenter, text.Shorten(i.Description, maxDescription)})
	}
	return output.WriteTable(w, rows)
}
