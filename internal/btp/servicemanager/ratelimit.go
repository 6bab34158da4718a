package servicemanager

import (
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	// SAP allows 50 instance creates a minute. One more would get a 429, which pauses all calls.
	maxCreates   = 50
	createWindow = 61 * time.Second
)

var errPaused = errors.New("Service Manager is limiting the rate of calls")

// A rateLimiter is the state of one OAuth client's rate limits.
type rateLimiter struct {
	mu          sync.Mutex
	pausedUntil time.Time
	creates     []time.Time
}

func (l *rateLimiter) pause(d time.Duration, now time.Time) error {
	l.mu.Lock()
	if until := now.Add(d); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
	l.mu.Unlock()
	return l.check(now)
}

func (l *rateLimiter) check(now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Before(l.pausedUntil) {
		return fault.Throttledf(l.pausedUntil.Sub(now), "%w", errPaused)
	}
	return nil
}

func (l *rateLimiter) reserveCreate(now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.creates = slices.DeleteFunc(l.creates, func(t time.Time) bool { return now.Sub(t) >= createWindow })
	if len(l.creates) >= maxCreates {
		return fault.Throttledf(l.creates[0].Add(createWindow).Sub(now), "Service Manager allows %d new instances a minute", maxCreates)
	}
	l.creates = append(l.creates, now)
	return nil
}

// Paused returns a Throttled fault while a 429 keeps the client from calling.
func (c *Client) Paused() error { return c.limiter.check(time.Now()) }

// ReserveInstance takes one of this minute's instance creates, if one is left.
func (c *Client) ReserveInstance() error {
	if err := c.Paused(); err != nil {
		return err
	}
	return c.limiter.reserveCreate(time.Now())
}
