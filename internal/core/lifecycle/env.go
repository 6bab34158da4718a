package lifecycle

import (
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/controller"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/core/reference"
	"github.com/providerappstack/provider-appstack/internal/core/rollout"
	"github.com/providerappstack/provider-appstack/internal/core/secret"
	"github.com/providerappstack/provider-appstack/internal/core/uninstall"
	"github.com/providerappstack/provider-appstack/internal/core/watch"
)

// Env is what all kinds share.
type Env struct {
	// Poll is the time between two reconciles of a resource at rest.
	Poll time.Duration
	// Workers is the number of reconciles at once, for each kind.
	Workers int
	// Selector picks the resources that this process reconciles.
	Selector labels.Selector
	// ObserveOnly treats every resource as if its policies were [Observe].
	ObserveOnly bool
	// RevocationDelay is how long access may be denied before credentials are revoked.
	RevocationDelay time.Duration
	// StalledAfter is how long a wait for something that the user has named is no failure.
	StalledAfter time.Duration
	// Clock is the only source of time for controllers, so that tests can step it.
	Clock clock.PassiveClock
	// Runtime holds crossplane-runtime's own options: logger, features, metrics,
	// change logs and, if there is to be one, the global rate limiter.
	Runtime controller.Options

	// Cache reads the provider's own kinds, and Hub watches them.
	Cache       client.Reader
	Hub         *watch.Hub
	Clusters    *kube.Clusters
	Configs     *config.Resolver
	References  *reference.Resolver
	Secrets     *kube.Secrets
	Writer      *secret.Writer
	Uninstaller *uninstall.Uninstaller
	Rollout     *rollout.Client
	Access      *access.Reviewer
	Outbound    *outbound.Clients
	Metrics     *Metrics
	Tracer      trace.Tracer
}

// Selects reports whether mg is in this process's shard.
func (e *Env) Selects(mg Managed) bool { return e.Selector.Matches(labels.Set(mg.GetLabels())) }

// PollOf returns the time between two reconciles of mg while it is at rest.
func (e *Env) PollOf(mg Managed) time.Duration {
	if poll, ok := meta.GetPollInterval(mg); ok {
		return max(poll, minPoll)
	}
	return e.Poll
}

// MaxAge returns how old a cached read of mg's external resource may be. That is one poll
// interval, or zero if a user has asked for a reconcile.
func (e *Env) MaxAge(mg Managed) time.Duration {
	if token, ok := meta.GetReconcileRequest(mg); ok && token != mg.ManagedStatus().LastHandledReconcileAt {
		return 0
	}
	return e.PollOf(mg)
}
