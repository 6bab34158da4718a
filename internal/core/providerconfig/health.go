package providerconfig

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/lifecycle"
)

// patience is how long the status waits for all sections, so that an edit usually costs one write.
const patience = 2 * time.Second

// Health says how configs are checked.
type Health struct {
	// Checks has one for each section.
	Checks map[config.Section]Check
	// Interval is the time between two checks of a section that works.
	Interval time.Duration
	Metrics  prometheus.Registerer
}

// A healthReconciler keeps a monitor running for each config of its shard, and writes their
// results to the status. It makes no external call, so one worker serves all configs.
type healthReconciler struct {
	Health

	client  client.Client
	env     *lifecycle.Env
	metrics metrics

	monitors map[client.ObjectKey]*monitor
	// These two are set as the controller starts. A monitor's context ends with the controller's.
	enqueue    func(reconcile.Request)
	newContext func() (context.Context, context.CancelFunc)
}

// SetupHealth starts the controller that checks configs.
func SetupHealth(mgr manager.Manager, env *lifecycle.Env, h Health) error {
	r := &healthReconciler{Health: h, client: mgr.GetClient(), env: env, metrics: newMetrics(h.Metrics), monitors: map[client.ObjectKey]*monitor{}}
	results := source.Func(func(ctx context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.enqueue = q.Add
		r.newContext = func() (context.Context, context.CancelFunc) {
			return context.WithCancel(log.IntoContext(ctx, mgr.GetLogger()))
		}
		return nil
	})
	err := builder.ControllerManagedBy(mgr).
		Named("config-health").
		Watches(&v1alpha1.ProviderConfig{}, &handler.EnqueueRequestForObject{}).
		Watches(&v1alpha1.ClusterProviderConfig{}, &handler.EnqueueRequestForObject{}).
		WatchesRawSource(results).
		Complete(ignoreShutdown(r))
	return errors.Wrap(err, "cannot start the controller that checks configs")
}

// emptyConfig returns a config of the kind that key names, and a pointer to its status.
func emptyConfig(key client.ObjectKey) (client.Object, *v1alpha1.ProviderConfigStatus) {
	if key.Namespace == "" {
		pc := &v1alpha1.ClusterProviderConfig{}
		return pc, &pc.Status
	}
	pc := &v1alpha1.ProviderConfig{}
	return pc, &pc.Status
}

func (r *healthReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	obj, status := emptyConfig(req.NamespacedName)
	err := r.client.Get(ctx, req.NamespacedName, obj)
	if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, errors.Wrap(err, "cannot get the config")
	}
	// Shards may differ in network and identity, so only one of them speaks for a config.
	if kerrors.IsNotFound(err) || !r.env.Selector.Matches(labels.Set(obj.GetLabels())) {
		r.stopMonitor(req.NamespacedName)
		r.metrics.record((&config.Config{Namespace: req.Namespace, Name: req.Name}).ID(), nil)
		return reconcile.Result{}, nil
	}

	cfg, m := r.env.Configs.Of(obj), r.monitorOf(req, obj) //nolint:contextcheck // A monitor outlives the reconcile.
	results := m.latest()
	complete := fillIn(results, cfg, status, obj.GetGeneration())
	if left := patience - time.Since(m.began); !complete && left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	r.metrics.record(cfg.ID(), results)

	before := deepCopy(obj)
	setHealth(status, results, obj.GetGeneration(), r.env.Clock.Now())
	if equality.Semantic.DeepEqual(before, obj) {
		return reconcile.Result{}, nil
	}
	// The counter of users writes the same status. Its change, or a user's, starts another reconcile.
	err = r.client.Status().Patch(ctx, obj, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	if kerrors.IsConflict(err) {
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, errors.Wrap(client.IgnoreNotFound(err), "cannot write the config's status")
}

// fillIn adds the sections whose first check has not ended, and reports whether all are known. The
// stored results stand for them if they are for this generation, so a restart costs no write.
func fillIn(results sections, cfg *config.Config, stored *v1alpha1.ProviderConfigStatus, generation int64) (complete bool) {
	complete = true
	for _, section := range config.Sections() {
		_, checked := results[section]
		switch last := *field(stored, section); {
		case checked || !cfg.Has(section):
		case last != nil && stored.ObservedGeneration == generation:
			results[section] = *last
		default:
			results[section] = v1alpha1.SectionStatus{State: v1alpha1.SectionChecking, Message: "waiting for an answer", Secret: cfg.SecretOf(section)}
			complete = false
		}
	}
	return complete
}

// monitorOf returns the monitor of obj's present generation, which it starts if there is none.
func (r *healthReconciler) monitorOf(req reconcile.Request, obj client.Object) *monitor {
	if m := r.monitors[req.NamespacedName]; m != nil && m.uid == obj.GetUID() && m.generation == obj.GetGeneration() {
		return m
	}
	r.stopMonitor(req.NamespacedName)

	ctx, stop := r.newContext()
	m := &monitor{
		uid:        obj.GetUID(),
		generation: obj.GetGeneration(),
		began:      time.Now(),
		stop:       stop,
		interval:   r.Interval,
		clock:      r.env.Clock,
		checked:    func() { r.enqueue(req) },
		results:    sections{},
	}
	for section, check := range r.Checks {
		if cfg := r.env.Configs.Of(obj); cfg.Has(section) {
			go m.run(ctx, cfg, section, check)
		}
	}
	r.monitors[req.NamespacedName] = m
	return m
}

func (r *healthReconciler) stopMonitor(key client.ObjectKey) {
	if m := r.monitors[key]; m != nil {
		m.stop()
		delete(r.monitors, key)
	}
}
