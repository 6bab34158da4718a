package credential

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/providerappstack/provider-appstack/internal/pass"
)

const (
	// At two calls a rotation, this leaves room under a limit of 600 calls a minute.
	spreadPerSecond = 3
	spreadBurst     = 20
)

// A Spread staggers scheduled rotations where many fall due together, and delays
// no other. Since a schedule counts from the switch, they stay apart afterwards.
type Spread struct{ limiter *rate.Limiter }

// NewSpread returns a Spread for the credentials of one account.
func NewSpread() *Spread { return &Spread{limiter: rate.NewLimiter(spreadPerSecond, spreadBurst)} }

type turn struct {
	credential string
	at         time.Time
}

// defers reports whether the rotation of a credential that is due must wait its turn.
func (s *Spread) defers(ctx context.Context, credential string) bool {
	t, now := pass.Recall[turn](ctx), time.Now()
	if t.credential != credential {
		*t = turn{credential: credential, at: now.Add(s.limiter.ReserveN(now, 1).DelayFrom(now))}
	}
	if !now.Before(t.at) {
		return false
	}
	pass.From(ctx).WakeAt(t.at)
	return true
}
