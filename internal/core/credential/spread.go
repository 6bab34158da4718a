package credential

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/memo"
)

const (
	// At two calls a rotation, this leaves room under a limit of 600 calls a minute.
	spreadPerSecond = 3
	spreadBurst     = 20
	// maxAccounts bounds the memory, since tenants can make any number of configs.
	maxAccounts = 1024
)

// A Spread staggers scheduled rotations where many fall due together, and delays
// no other. Since a schedule counts from the switch, they stay apart afterwards.
type Spread struct{ limiter *rate.Limiter }

// NewSpread returns a Spread for the credentials of one account.
func NewSpread() *Spread { return &Spread{limiter: rate.NewLimiter(spreadPerSecond, spreadBurst)} }

// Spreads keeps a Spread for each account.
type Spreads struct{ byAccount *memo.Cache[string, *Spread] }

// NewSpreads returns an empty Spreads.
func NewSpreads() Spreads { return Spreads{byAccount: memo.New[string, *Spread](maxAccounts)} }

// For returns an account's Spread.
func (s Spreads) For(account string) *Spread { return s.byAccount.Get(account, NewSpread) }

type turn struct {
	credential string
	at         time.Time
}

// defers reports whether the rotation of a credential that is due must wait its turn.
func (s *Spread) defers(ctx context.Context, credential string) bool {
	t, now := scope.Recall[turn](ctx), time.Now()
	if t.credential != credential {
		*t = turn{credential: credential, at: now.Add(s.limiter.ReserveN(now, 1).DelayFrom(now))}
	}
	if !now.Before(t.at) {
		return false
	}
	scope.From(ctx).WakeAt(t.at)
	return true
}
