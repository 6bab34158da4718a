package servicemanager

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	firstFailureBackoff = 500 * time.Millisecond
	maxFailureBackoff   = 30 * time.Second

	// maxWait is how long reconciles wait for a fetch in the background. It is longer than one
	// call may take, so that they report a server that hangs.
	maxWait = readTimeout + time.Second
	// maxFetch stops a list that never ends.
	maxFetch = time.Hour
)

// errSlow says that a fetch is still running in the background.
var errSlow = fault.Unanswered(fault.Waitingf("waiting for Service Manager to send the rest of a long list"))

// A flight is one fetch in the background.
type flight struct {
	began time.Time
	// lastErr is the failure of the flight before it. Those who waited for that one may have left before it failed.
	lastErr error
	// err is set before done is closed.
	done chan struct{}
	err  error
}

// A sharedCall lets one reconcile at a time fetch what many need. It caches a failure
// for a while, so that a thousand reconciles do not each try.
type sharedCall struct {
	// lock is a mutex whose wait can be cancelled. It guards the backoff.
	lock chan struct{}

	failure error
	backoff time.Duration
	until   time.Time

	flightMu sync.Mutex
	// flight is the last fetch in the background, which may still be running.
	flight *flight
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
	if ctx.Err() == nil {
		s.record(err)
	}
	return err
}

// doInBackground is do for a fetch that can take longer than a reconcile may. It returns errSlow
// once the fetch has run for a while, and the fetch goes on.
func (s *sharedCall) doInBackground(ctx context.Context, needed func() bool, fetch func(context.Context) error) error {
	for needed() {
		f, started := s.join(ctx, fetch)
		patience := time.NewTimer(time.Until(f.began.Add(maxWait)))
		select {
		case <-f.done:
			patience.Stop()
		case <-patience.C:
			return cmp.Or(f.lastErr, errSlow)
		case <-ctx.Done():
			return cmp.Or(f.lastErr, errSlow)
		}
		// Another reconcile's fetch may have been for something else.
		if started || f.err != nil {
			return f.err
		}
	}
	return nil
}

// join returns the fetch that is running, and starts one if there is none.
func (s *sharedCall) join(ctx context.Context, fetch func(context.Context) error) (f *flight, started bool) {
	s.flightMu.Lock()
	defer s.flightMu.Unlock()
	f = &flight{began: time.Now(), done: make(chan struct{})}
	if last := s.flight; last != nil {
		select {
		case <-last.done:
			f.lastErr = last.err
		default:
			return last, false
		}
	}
	s.flight = f
	go func() {
		ctx, cancel := context.WithTimeout(scope.Detach(ctx), maxFetch)
		defer cancel()
		f.err = s.do(ctx, func() bool { return true }, func() error { return fetch(ctx) })
		close(f.done)
	}()
	return f, true
}

// record starts or ends the backoff.
func (s *sharedCall) record(err error) {
	switch {
	case err == nil:
		s.backoff = 0
	case !errors.Is(err, errPaused) && !fault.Is(err, fault.Waiting):
		s.backoff = min(max(2*s.backoff, firstFailureBackoff), maxFailureBackoff)
		s.failure = err
		s.until = time.Now().Add(max(s.backoff, fault.Of(err).RetryAfter))
	}
}
