package providerconfig

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

const (
	checkTimeout = 20 * time.Second
	// firstRetry doubles with each failure, up to the interval.
	firstRetry = 5 * time.Second
	// minPause keeps a Secret that changes all the time from causing as many logins.
	minPause = time.Second
	jitter   = 0.1
)

// A Check logs in with one section of a config. An Invalid fault says that a person must act, and
// any other error counts as an outage.
type Check func(context.Context, *config.Config) (config.Login, error)

// sections holds the latest result for each section of a config.
type sections map[config.Section]v1alpha1.SectionStatus

// A monitor checks one generation of a config. Each section has a goroutine of its own, so one
// that hangs holds up no other, and no worker.
type monitor struct {
	uid        types.UID
	generation int64
	began      time.Time
	stop       context.CancelFunc

	interval time.Duration
	clock    clock.PassiveClock
	// checked is called after each result.
	checked func()

	mu      sync.Mutex
	results sections
}

// run checks a section until ctx ends: when its Secret changes, and whenever a check is due.
func (m *monitor) run(ctx context.Context, cfg *config.Config, section config.Section, check Check) {
	secretChanged := make(chan struct{}, 1)
	watcher := scope.NewResource(func() {
		select {
		case secretChanged <- struct{}{}:
		default:
		}
	})
	defer watcher.Release()

	retry, hadOutage := firstRetry, false
	for ctx.Err() == nil {
		login, err := runCheck(ctx, watcher, cfg, check)
		result := judge(login, err, m.clock.Now())
		result.Secret = cfg.SecretOf(section)

		// One lost request is no outage.
		outage := result.State == v1alpha1.SectionUnreachable
		if ctx.Err() == nil && (!outage || hadOutage) {
			m.record(section, result)
		}
		delay := m.interval
		switch {
		case result.State == v1alpha1.SectionReady:
			retry = firstRetry
		case outage && !hadOutage:
			delay = min(delay, firstRetry)
		default:
			delay = min(delay, retry)
			retry = 2 * delay
		}
		hadOutage = outage
		delay = wait.Jitter(max(delay, fault.Of(err).RetryAfter), jitter)
		if left := login.Expires.Sub(m.clock.Now()); left > 0 {
			delay = min(delay, left)
		}
		sleep(ctx, minPause, nil)
		sleep(ctx, delay-minPause, secretChanged)
	}
}

// runCheck has watcher enqueued when a Secret that the check read changes.
func runCheck(ctx context.Context, watcher *scope.Resource, cfg *config.Config, check Check) (login config.Login, err error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	ctx, s := watcher.Begin(ctx)
	defer s.End()
	// controller-runtime does the same for a reconcile, so that one tenant's input stops no other.
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("the check failed; see the provider's log")
			log.FromContext(ctx).Error(errors.Errorf("%v", cause), "Observed a panic")
		}
	}()
	return check(ctx, cfg)
}

func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}

func (m *monitor) record(section config.Section, result v1alpha1.SectionStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results[section] = result
	m.checked()
}

func (m *monitor) latest() sections {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.results)
}
