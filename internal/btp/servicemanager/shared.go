package servicemanager

import (
	"context"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	firstFailureBackoff = 500 * time.Millisecond
	maxFailureBackoff   = 30 * time.Second
)

// A sharedCall lets one reconcile at a time fetch what many need. It caches a failure
// for a while, so that a thousand reconciles do not each try.
type sharedCall struct {
	// lock is a mutex whose wait can be cancelled. It guards the other fields.
	lock chan struct{}

	failure error
	backoff time.Duration
	until   time.Time
}

func newSharedCall() *sharedCall { return &sharedCall{lock: make(chan struct{}, 1)} }

// do runs fetch, unless another reconcile has met the need while this one waited for the lock.
func (s *sharedCall) do(ctx context.Context, needed func() bool, fetch func() error) error {
	if !needed() {
		return nil
	}
	select {
	case s.lock <- struct{}{}:
		defer func() { <-s.lock }()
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
		s.backoff = 0
	case ctx.Err() == nil && !errors.Is(err, errPaused) && !fault.Is(err, fault.Waiting):
		s.backoff = min(max(2*s.backoff, firstFailureBackoff), maxFailureBackoff)
		s.failure = err
		s.until = time.Now().Add(max(s.backoff, fault.Of(err).RetryAfter))
	}
	return err
}
