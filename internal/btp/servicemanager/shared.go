package servicemanager

import (
	"context"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	firstFailureLasts = 500 * time.Millisecond
	maxFailureLasts   = 30 * time.Second
)

// A sharedCall lets one pass at a time fetch what many need. For a while after a
// failure it answers with that failure, so that a thousand passes do not each try.
type sharedCall struct {
	// turn is a lock that a pass can give up on. It guards the other fields.
	turn chan struct{}

	failure error
	lasts   time.Duration
	until   time.Time
}

func newSharedCall() *sharedCall { return &sharedCall{turn: make(chan struct{}, 1)} }

// do runs fetch if needed still holds when its turn comes.
func (s *sharedCall) do(ctx context.Context, needed func() bool, fetch func() error) error {
	if !needed() {
		return nil
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return errors.New("no reply came in time from Service Manager")
	}
	if !needed() {
		return nil
	}
	if time.Now().Before(s.until) {
		return s.failure
	}

	err := fetch()
	switch {
	case err == nil:
		s.lasts = 0
	case ctx.Err() == nil && !errors.Is(err, errPaused) && !fault.Is(err, fault.Waiting):
		s.lasts = min(max(2*s.lasts, firstFailureLasts), maxFailureLasts)
		s.failure, s.until = err, time.Now().Add(max(s.lasts, fault.Of(err).RetryAfter))
	}
	return err
}
