package servicemanager

import (
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// SAP allows 50 instance creates a minute. A refused one would pause all calls.
	maxCreates   = 50
	createWindow = 61 * time.Second
)

var errPaused = errors.New("Service Manager is limiting the rate of calls")

// An allowance is the state of one OAuth client's rate limits.
type allowance struct {
	mu          sync.Mutex
	pausedUntil time.Time
	creates     []time.Time
}

func (a *allowance) pause(d time.Duration, now time.Time) error {
	a.mu.Lock()
	if until := now.Add(d); until.After(a.pausedUntil) {
		a.pausedUntil = until
	}
	a.mu.Unlock()
	return a.check(now)
}

func (a *allowance) check(now time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Before(a.pausedUntil) {
		return fault.Throttledf(a.pausedUntil.Sub(now), "%w", errPaused)
	}
	return nil
}

func (a *allowance) reserveCreate(now time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.creates = slices.DeleteFunc(a.creates, func(t time.Time) bool { return now.Sub(t) >= createWindow })
	if len(a.creates) >= maxCreates {
		return fault.Throttledf(a.creates[0].Add(createWindow).Sub(now), "Service Manager allows %d new instances a minute", maxCreates)
	}
	a.creates = append(a.creates, now)
	return nil
}

// Paused returns a Throttled fault while a 429 keeps the client from calling.
func (c *Client) Paused() error { return c.allowance.check(time.Now()) }

// ReserveInstance takes one of this minute's instance creates, if one is left.
func (c *Client) ReserveInstance() error {
	if err := c.Paused(); err != nil {
		return err
	}
	return c.allowance.reserveCreate(time.Now())
}
