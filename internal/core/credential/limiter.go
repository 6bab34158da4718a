package credential

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	// At two calls for each rotation, this leaves room under a limit of 600 calls a minute.
	rotationsPerSecond = 3
	rotationBurst      = 20
	// maxAccounts bounds the memory, since tenants can make any number of configs.
	maxAccounts = 1024
)

// A Limiter staggers the scheduled rotations of one account when many are due together.
// A schedule counts from the last rotation, so they stay apart afterwards.
type Limiter struct{ rate *rate.Limiter }

// Limiters keeps a Limiter for each account.
type Limiters struct{ byAccount *memo.Cache[string, *Limiter] }

// NewLimiters returns an empty Limiters.
func NewLimiters() Limiters { return Limiters{byAccount: memo.New[string, *Limiter](maxAccounts)} }

// For returns an account's Limiter.
func (l Limiters) For(account string) *Limiter {
	return l.byAccount.Get(account, func() *Limiter { return &Limiter{rate: rate.NewLimiter(rotationsPerSecond, rotationBurst)} })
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
