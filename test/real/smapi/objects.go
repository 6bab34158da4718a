package smapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
)

// List returns all of a collection's objects, oldest first, with their last operations.
func (c *Client) List(ctx context.Context, collection string) ([]Object, error) {
	query := url.Values{"attach_last_operations": {"true"}, "max_items": {"200"}}
	var all []Object
	for {
		page, err := Call[Page](ctx, c, http.MethodGet, collection+"?"+query.Encode(), "")
		if err != nil {
			return nil, err
		}
		all = append(all, page.Items...)
		if page.Token == "" {
			return all, nil
		}
		query.Set("token", page.Token)
	}
}

// PlanID returns Service Manager's ID of a plan.
func (c *Client) PlanID(ctx context.Context, offering, plan string) (string, error) {
	offerings, err := c.List(ctx, Offerings)
	if err != nil {
		return "", err
	}
	plans, err := c.List(ctx, Plans)
	if err != nil {
		return "", err
	}
	offerings = slices.DeleteFunc(offerings, func(o Object) bool { return o.CatalogName != offering })
	for _, p := range plans {
		offered := slices.ContainsFunc(offerings, func(o Object) bool { return o.ID == p.OfferingID })
		if offered && p.CatalogName == plan {
			return p.ID, nil
		}
	}
	return "", fmt.Errorf("the catalog has no plan %s of the offering %s", plan, offering)
}
