package credential

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	// At two calls for each rotation, this leaves room under a limit of 600 calls a minute.
	rotationsPerSecond = 3
	rotationBurst      = 20
	// revocationLead is how long revocations have the external system to themselves, once it stops throttling.
	revocationLead = 10 * time.Second
	// bulkLead is how long they keep it after each, while they come faster than rotations may.
	bulkLead = 3 * time.Second
	// maxAccounts bounds the memory, since tenants can make any number of configs.
	maxAccounts = 1024
)

// A Limiter staggers the rotations of one account when many are due together. A schedule counts
// from the last rotation, so they stay apart afterwards. It also lets the revocations for a leak go first.
type Limiter struct {
	rate *rate.Limiter
	// revocations limits nothing. It tells when they come in bulk.
	revocations *rate.Limiter

	mu         sync.Mutex
	yieldUntil time.Time
}

// Limiters keeps a Limiter for each account.
type Limiters struct{ byAccount *memo.Cache[string, *Limiter] }

// NewLimiters returns an empty Limiters.
func NewLimiters() Limiters { return Limiters{byAccount: memo.New[string, *Limiter](maxAccounts)} }

// For returns an account's Limiter.
func (l Limiters) For(account string) *Limiter {
	return l.byAccount.Get(account, func() *Limiter {
		return &Limiter{rate: rate.NewLimiter(rotationsPerSecond, rotationBurst), revocations: rate.NewLimiter(rotationsPerSecond, rotationBurst)}
	})
}

// revocationFailed holds back new credentials if err says that the external system is throttling.
func (l *Limiter) revocationFailed(err error, now time.Time) {
	if f := fault.Of(err); f.Class == fault.Throttled {
		l.yield(now.Add(f.RetryAfter + revocationLead))
	}
}

// revocationSent holds back new credentials if many are being revoked at once.
func (l *Limiter) revocationSent(now time.Time) {
	if inBulk := !l.revocations.AllowN(now, 1); inBulk {
		l.yield(now.Add(bulkLead))
	}
}

func (l *Limiter) yield(until time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until.After(l.yieldUntil) {
		l.yieldUntil = until
	}
}

// yieldToRevocations returns a wait while other work would use up calls that a revocation needs.
// It requeues the resource for the end of that wait.
func (l *Limiter) yieldToRevocations(ctx context.Context, now time.Time) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !now.Before(l.yieldUntil) {
		return nil
	}
	scope.From(ctx).RequeueAt(l.yieldUntil)
	return fault.Queuedf("waiting for revocations to go first, since the external system limits the rate of calls")
}

// A reservation is the time at which a credential may be rotated.
type reservation struct {
	credential string
	at         time.Time
}

// reserve returns when a credential that is due may be rotated. It reserves only once for each credential.
func (l *Limiter) reserve(r *reservation, credential string, now time.Time) time.Time {
	if r.credential != credential {
		delay := l.rate.ReserveN(now, 1).DelayFrom(now)
		*r = reservation{credential: credential, at: now.Add(delay)}
	}
	return r.at
}
