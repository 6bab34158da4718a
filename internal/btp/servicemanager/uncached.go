package servicemanager

import (
	"context"
	"encoding/json"

	"github.com/pkg/errors"
)

// The CLI's reads. Each asks Service Manager, where a controller would use a shared list.

// OfOwnerID returns every object that carries an ownerID. It fails unless it has read all pages.
func (c *Collection) OfOwnerID(ctx context.Context, ownerID string) ([]*Object, error) {
	objects, _, err := c.list(ctx, "labelQuery", oneOf(LabelOwnerID, ownerID))
	return objects, errors.WithMessagef(err, "cannot list service %ss", c.noun)
}

// GetUncached returns an object as it is now, or nil if it does not exist.
func (c *Collection) GetUncached(ctx context.Context, id string) (*Object, error) {
	if !validID.MatchString(id) {
		return nil, nil
	}
	return c.fetch(ctx, id)
}

// Plans reads a data centre's catalogue. Plan then answers from the same one.
func (c *Client) Plans(ctx context.Context, dataCenter string) ([]*Plan, error) {
	cat := c.catalogOf(dataCenter)
	if err := cat.load(ctx, c, dataCenter); err != nil {
		return nil, errors.WithMessage(err, "cannot read the service catalogue")
	}
	return cat.current.Load().plans, nil
}

// PlanDetails are what a plan tells people. They are large, so a Plan does not keep them.
type PlanDetails struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	// Schemas has the JSON Schemas of the parameters, as the broker gave them.
	Schemas json.RawMessage `json:"schemas"`
}

// PlanDetails returns the details of all plans, by ID.
func (c *Client) PlanDetails(ctx context.Context) (map[string]PlanDetails, error) {
	all, _, err := list[PlanDetails](ctx, c, "service_plans", nil)
	byID := map[string]PlanDetails{}
	for _, details := range all {
		byID[details.ID] = *details
	}
	return byID, errors.WithMessage(err, "cannot read the service catalogue")
}
