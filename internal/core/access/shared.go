package access

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxQuestions bounds the memory, since tenants can name any account and any target.
const maxQuestions = 16384

// A question is what one SubjectAccessReview asks.
type question struct {
	account client.ObjectKey
	right   Link
}

// A lastAnswer is the API server's latest answer to a question.
type lastAnswer struct {
	// asking is a lock whose waiters can time out. Consumers that would share an answer hold it, so that only one asks.
	asking chan struct{}

	mu      sync.Mutex
	asked   time.Time
	granted bool
}

func newLastAnswer() *lastAnswer { return &lastAnswer{asking: make(chan struct{}, 1)} }

func (a *lastAnswer) record(asked time.Time, granted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// Answers can arrive out of order.
	if !asked.Before(a.asked) {
		a.asked = asked
		a.granted = granted
	}
}

func (a *lastAnswer) get() (asked time.Time, granted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.asked, a.granted
}

// answer returns a recent grant if the review may share one, and otherwise asks. Neither a
// denial nor a failure is shared, and both end the sharing of an earlier grant.
func (r *Reviewer) answer(ctx context.Context, review *Review, q question) (bool, error) {
	if review.maxAge == 0 {
		return r.ask(ctx, q)
	}
	last := r.answers.Get(q, newLastAnswer)
	oldest := r.clock.Now().Add(-review.maxAge)
	select {
	case last.asking <- struct{}{}:
		defer func() { <-last.asking }()
	case <-ctx.Done():
		return false, errors.New("cannot review access: no reply came in time")
	}
	asked, granted := last.get()
	if !granted || asked.Before(oldest) {
		return r.ask(ctx, q)
	}
	review.shared = append(review.shared, q)
	if review.SharedFrom.IsZero() || asked.Before(review.SharedFrom) {
		review.SharedFrom = asked
	}
	return true, nil
}

// ask asks the API server, and keeps its answer.
func (r *Reviewer) ask(ctx context.Context, q question) (bool, error) {
	asked := r.clock.Now()
	allowed, err := r.allowed(ctx, q.account, q.right)
	r.answers.Get(q, newLastAnswer).record(asked, allowed && err == nil)
	return allowed, err
}

// Confirm asks again for the grants that a review has shared, and reports whether all still hold.
func (r *Reviewer) Confirm(ctx context.Context, review *Review) bool {
	for _, q := range review.shared {
		if allowed, err := r.ask(ctx, q); err != nil || !allowed {
			return false
		}
	}
	review.shared = nil
	return true
}
