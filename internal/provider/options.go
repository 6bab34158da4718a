package provider

import (
	"time"

	"github.com/alecthomas/kong"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/clock"

	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// Options are the provider's flags.
type Options struct {
	Poll                    time.Duration `default:"1m" env:"POLL,POLL_INTERVAL"          help:"How often to compare a resource that is up to date with its external system."`
	Sync                    time.Duration `default:"1h" env:"SYNC,SYNC_INTERVAL"          help:"How often the informers resync their caches of Kubernetes objects."`
	PollStateMetric         time.Duration `default:"15s" env:"POLL_STATE_METRIC"          help:"How often to update the metrics that count resources."`
	ConfigCheckInterval     time.Duration `default:"5m" env:"CONFIG_CHECK_INTERVAL"       help:"How often to check that each provider config's credentials work."`
	MaxConcurrentReconciles int           `default:"64" env:"MAX_CONCURRENT_RECONCILES"   help:"How many resources of each kind to reconcile at once. Resources that share a namespace and a provider config get at most half of these workers."`
	MaxReconcileRate        int           `default:"0"  env:"MAX_RECONCILE_RATE"          help:"The most reconciles per second, across all kinds. 0 means no limit."`

	LeaderElection          bool   `env:"LEADER_ELECTION" help:"Use leader election, so that you can run several replicas. Only the leader reconciles." short:"l"`
	LeaderElectionNamespace string `default:"crossplane-system" env:"LEADER_ELECTION_NAMESPACE,POD_NAMESPACE" help:"The namespace of the lease for leader election."`
	Selector                string `env:"SELECTOR" help:"Reconcile only the resources that match this label selector, to split them among several providers. Each selector has its own lease."`

	ObserveOnly     bool          `env:"OBSERVE_ONLY" help:"Only observe every resource, whatever its management policies say. Use this to rehearse a restore, or in a copy of a cluster."`
	RevocationDelay time.Duration `default:"5m" env:"REVOCATION_DELAY" help:"The grace period before a credential is revoked, after its resource loses access to another namespace or its search cluster disappears."`
	StalledAfter    time.Duration `default:"10m" env:"STALLED_AFTER" help:"How long a resource may wait for a missing reference, target or grant before the provider reports a failure."`
	BrokerTimeout   time.Duration `default:"3m" env:"BROKER_TIMEOUT" help:"How long an SAP service broker may take to answer a create request. During this time the provider does not repeat the request, and a deletion waits for it."`
	AllowLoopback   bool          `env:"ALLOW_LOOPBACK" help:"Allow tenants' provider configs and search clusters to point to loopback addresses."`

	EnableManagementPolicies bool   `default:"true" env:"ENABLE_MANAGEMENT_POLICIES" help:"Honour spec.managementPolicies." negatable:""`
	EnableChangelogs         bool   `env:"ENABLE_CHANGE_LOGS,ENABLE_CHANGELOGS" help:"Send each external change to Crossplane's change log sidecar."`
	ChangelogsSocketPath     string `default:"/var/run/changelogs/changelogs.sock" env:"CHANGELOGS_SOCKET_PATH" help:"The path of the socket of the change log sidecar."`

	MetricsBindAddress     string `default:":8080" env:"METRICS_BIND_ADDRESS" help:"The address on which to serve /metrics. 0 turns it off."`
	HealthProbeBindAddress string `default:":8081" env:"HEALTH_PROBE_BIND_ADDRESS" help:"The address on which to serve /healthz and /readyz. 0 turns them off."`
	PprofBindAddress       string `env:"PPROF_BIND_ADDRESS" help:"The address on which to serve /debug/pprof, which has no authentication. It is off by default."`

	// Resolve, if set, rewrites addresses. The sandbox uses it in place of a cluster's DNS.
	Resolve func(address string) string `kong:"-"`
	// Releases, if set, is a cache of Istio's releases that the caller shares.
	Releases *release.Cache `kong:"-"`
	// Clock, if set, is what the controllers read in place of the system's clock.
	Clock clock.PassiveClock `kong:"-"`
}

// DefaultOptions returns the flags' defaults, whatever the environment holds.
func DefaultOptions() Options {
	var o Options
	parser := kong.Must(&o)
	for _, flag := range parser.Model.Flags {
		flag.Tag.Envs = nil
	}
	if _, err := parser.Parse(nil); err != nil {
		panic(err) // The defaults are constants, and a test parses them.
	}
	return o
}

// Validate rejects flags that cannot work.
func (o *Options) Validate() error {
	switch {
	case o.Poll <= 0, o.Sync <= 0, o.PollStateMetric <= 0:
		return errors.New("--poll, --sync and --poll-state-metric must be longer than zero, as in 1m")
	case o.BrokerTimeout <= 0:
		return errors.New("--broker-timeout must be longer than zero, as in 3m")
	case o.StalledAfter < 0:
		return errors.New("--stalled-after cannot be negative; use a duration such as 10m")
	case o.RevocationDelay < 0:
		return errors.New("--revocation-delay cannot be negative; use a duration such as 5m")
	case o.ConfigCheckInterval < time.Second:
		return errors.New("--config-check-interval must be at least 1s")
	case o.MaxConcurrentReconciles < 1:
		return errors.New("--max-concurrent-reconciles must be at least 1")
	case o.MaxReconcileRate < 0:
		return errors.New("--max-reconcile-rate cannot be negative; use 0 for no limit")
	case o.ObserveOnly && !o.EnableManagementPolicies:
		return errors.New("--observe-only works through management policies; leave those enabled")
	}
	_, err := o.selector()
	return err
}

func (o *Options) selector() (labels.Selector, error) {
	s, err := labels.Parse(o.Selector)
	return s, errors.Wrap(err, "--selector must be a label selector, as in shard=a")
}
