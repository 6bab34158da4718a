package servicemanager

import (
	"context"
	"net/url"

	"github.com/pkg/errors"
)

// CheckLogin gets a token, and tries it on the shortest list. It leaves the cached token alone,
// since that works for hours after its key was revoked.
func (c *Client) CheckLogin(ctx context.Context) error {
	fresh := &Client{rateLimiter: c.rateLimiter, access: c.access, http: c.http, tokens: newTokens(c.access, c.http)}
	_, err := getPage[struct{}](ctx, fresh, "service_instances", url.Values{"max_items": {"1"}})
	return errors.WithMessage(err, "cannot log in")
}
