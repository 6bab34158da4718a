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

// pause stops all calls for d, or for as long as they are stopped already.
func (l *rateLimiter) pause(d time.Duration) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(d); until.After(l.pausedUntil) {
		l.pausedUntil = until
	}
	return fault.Throttledf(time.Until(l.pausedUntil), "%w", errPaused)
}

// Paused returns a Throttled fault while a 429 keeps the client from calling.
func (l *rateLimiter) Paused() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if remaining := time.Until(l.pausedUntil); remaining > 0 {
		return fault.Throttledf(remaining, "%w", errPaused)
	}
	return nil
}

// ReserveInstance takes one of this minute's instance creates, if one is left.
func (l *rateLimiter) ReserveInstance() error {
	if err := l.Paused(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.creates = slices.DeleteFunc(l.creates, func(t time.Time) bool { return now.Sub(t) >= createWindow })
	if len(l.creates) >= maxCreates {
		return fault.Throttledf(l.creates[0].Add(createWindow).Sub(now), "Service Manager allows %d new instances a minute", maxCreates)
	}
	l.creates = append(l.creates, now)
	return nil
}
