package credential

import (
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/clock"

	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

func TestLimiterDelaysOnlyRotationsBeyondTheBurst(t *testing.T) {
	limiter := NewLimiters().For("account")
	reservations := make([]reservation, 26)
	now := time.Unix(0, 0)
	var got []int
	for range 3 {
		allowed := 0
		for i := range reservations {
			if turn := limiter.reserve(&reservations[i], "credential", now); !now.Before(turn) {
				allowed++
			}
		}
		got = append(got, allowed)
		now = now.Add(time.Second + time.Millisecond)
	}
	if diff := cmp.Diff([]int{20, 23, 26}, got); diff != "" {
		t.Errorf("rotations allowed by each second (-want +got):\n%s", diff)
	}
}

func TestLimitersAreBounded(t *testing.T) {
	limiters := NewLimiters()
	first := limiters.For("first")
	if limiters.For("first") != first {
		t.Error("an account has two limiters")
	}
	for i := range maxAccounts {
		limiters.For(strconv.Itoa(i))
	}
	if limiters.For("first") == first {
		t.Error("the oldest account's limiter was kept")
	}
}

func TestRevocationsGoFirstWhileTheyAreThrottled(t *testing.T) {
	l, now := NewLimiters().For("account"), time.Now()
	l.revocationFailed(fault.Invalidf("refused"), now)
	if err := l.yieldToRevocations(t.Context(), now); err != nil {
		t.Errorf("a refusal holds up others: %v", err)
	}
	l.revocationFailed(fault.Throttledf(time.Minute, "slow down"), now)
	if l.yieldToRevocations(t.Context(), now.Add(time.Minute)) == nil {
		t.Error("a credential is issued as soon as the throttling ends")
	}
	if err := l.yieldToRevocations(t.Context(), now.Add(time.Minute+revocationLead)); err != nil {
		t.Errorf("no credential is issued after the revocations have had their time: %v", err)
	}
}

func TestRevocationsGoFirstWhileTheyComeInBulk(t *testing.T) {
	l, now := NewLimiters().For("account"), time.Now()
	for range rotationBurst {
		l.revocationSent(now)
	}
	if err := l.yieldToRevocations(t.Context(), now); err != nil {
		t.Errorf("a few revocations hold up others: %v", err)
	}
	l.revocationSent(now)
	if l.yieldToRevocations(t.Context(), now) == nil {
		t.Error("a credential is issued amid many revocations")
	}
	if err := l.yieldToRevocations(t.Context(), now.Add(bulkLead)); err != nil {
		t.Errorf("no credential is issued after the last revocation: %v", err)
	}

	l.revocationFailed(fault.Throttledf(time.Minute, "slow down"), now)
	l.revocationSent(now)
	if l.yieldToRevocations(t.Context(), now.Add(time.Minute)) == nil {
		t.Error("a revocation that was under way has cut the wait for the throttling short")
	}
}

func TestAReconcileKeepsItsTurn(t *testing.T) {
	limiter := NewLimiters().For("account")
	newReconcile := func() *External[Resource] {
		return &External[Resource]{Options: Options{Limiter: limiter}, env: &lifecycle.Env{Clock: clock.RealClock{}}}
	}
	first := newReconcile()
	if err := first.yieldToRevocations(t.Context()); err != nil {
		t.Fatalf("a reconcile waits with no revocation under way: %v", err)
	}
	limiter.revocationFailed(fault.Throttledf(time.Hour, "slow down"), time.Now())
	if err := first.yieldToRevocations(t.Context()); err != nil {
		t.Errorf("a reconcile has lost its turn: %v", err)
	}
	if newReconcile().yieldToRevocations(t.Context()) == nil {
		t.Error("a later reconcile does not wait")
	}
}
