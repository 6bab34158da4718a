// Package meshsim simulates what a mesh needs of a cluster that has no nodes: the workload
// and autoscaling controllers, kubelets, a cloud's load balancers, and istiod. It writes
// the fields that they write, under their field managers. No webhook is served.
package meshsim

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// retryDelay is the wait after a conflict, and between checks of starting pods.
	retryDelay = 100 * time.Millisecond

	controllerManager = "kube-controller-manager"
	labelRevision     = "istio.io/rev"
	// labelName is on all of Istio's workloads, and the simulator ignores objects without it.
	labelName = "app.kubernetes.io/name"
)

// A Cluster is a running simulator.
type Cluster struct {
	client    client.Client
	startTime time.Duration
	changed   chan struct{}
	cancel    context.CancelFunc
	running   sync.WaitGroup
	// root is the mesh's CA certificate.
	root []byte
	// starting has the time at which each starting pod was first seen.
	starting map[client.ObjectKey]time.Time
	// realIstiod says that the caller runs istiod's pods.
	realIstiod bool

	mu     sync.Mutex
	broken map[string]bool
}

// An Option changes what is simulated.
type Option func(*Cluster)

// WithoutIstiod is for a caller that runs real istiods. The simulator creates their pods, but
// writes neither those pods' status nor the webhooks.
func WithoutIstiod() Option { return func(c *Cluster) { c.realIstiod = true } }

// Start starts a simulator whose pods take startTime to be ready. The caller must Stop it.
func Start(cfg *rest.Config, startTime time.Duration, options ...Option) (*Cluster, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	named, err := labels.Parse(labelName)
	if err != nil {
		return nil, err
	}
	informers, err := cache.New(cfg, cache.Options{DefaultLabelSelector: named})
	if err != nil {
		return nil, fmt.Errorf("cannot create a cache: %w", err)
	}
	c := &Cluster{startTime: startTime, changed: make(chan struct{}, 1), starting: map[client.ObjectKey]time.Time{}, broken: map[string]bool{}}
	for _, option := range options {
		option(c)
	}
	c.root, _, err = cert.GenerateSelfSignedCertKey("istiod", nil, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot make a root certificate: %w", err)
	}
	c.client, err = client.New(cfg, client.Options{Cache: &client.CacheOptions{Reader: informers}})
	if err != nil {
		return nil, fmt.Errorf("cannot create a client: %w", err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	if err := c.watch(ctx, informers); err != nil {
		cancel()
		return nil, fmt.Errorf("cannot watch the workloads: %w", err)
	}
	c.running.Go(func() { _ = informers.Start(ctx) })
	c.running.Go(func() { c.run(ctx) })
	return c, nil
}

func (c *Cluster) watch(ctx context.Context, informers cache.Cache) error {
	for _, kind := range []client.Object{
		&appsv1.Deployment{}, &appsv1.DaemonSet{}, &autoscalingv2.HorizontalPodAutoscaler{}, &corev1.Pod{}, &corev1.Service{},
		&admissionv1.MutatingWebhookConfiguration{}, &admissionv1.ValidatingWebhookConfiguration{},
	} {
		informer, err := informers.GetInformer(ctx, kind)
		if err != nil {
			return err
		}
		enqueue := func(any) { c.enqueue() }
		if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: enqueue, DeleteFunc: enqueue, UpdateFunc: func(_, _ any) { c.enqueue() }}); err != nil {
			return err
		}
	}
	return nil
}

// Stop stops the simulator, and leaves its objects.
func (c *Cluster) Stop() {
	c.cancel()
	c.running.Wait()
}

// BreakImage keeps new pods from pulling an image, until fix is called.
func (c *Cluster) BreakImage(image string) (fix func()) {
	set := func(broken bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.broken[image] = broken
		c.enqueue()
	}
	set(true)
	return func() { set(false) }
}

// canPull is false for the image auto too, which only an injector replaces with a real one.
func (c *Cluster) canPull(image string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return image != "auto" && !c.broken[image]
}

func (c *Cluster) enqueue() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *Cluster) run(ctx context.Context) {
	var again <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
		case <-again:
		}
		again = nil
		if err := c.sync(ctx); err != nil || len(c.starting) > 0 {
			again = time.After(retryDelay)
		}
	}
}

// A snapshot has the objects that one sync acts on.
type snapshot struct {
	deployments appsv1.DeploymentList
	daemonSets  appsv1.DaemonSetList
	autoscalers autoscalingv2.HorizontalPodAutoscalerList
	pods        corev1.PodList
	services    corev1.ServiceList
	injectors   admissionv1.MutatingWebhookConfigurationList
	validators  admissionv1.ValidatingWebhookConfigurationList
}

func (c *Cluster) sync(ctx context.Context) error {
	s := &snapshot{}
	for _, list := range []client.ObjectList{&s.deployments, &s.daemonSets, &s.autoscalers, &s.pods, &s.services, &s.injectors, &s.validators} {
		if err := c.client.List(ctx, list); err != nil {
			return err
		}
	}
	return errors.Join(c.autoscale(ctx, s), c.runWorkloads(ctx, s), c.runPods(ctx, s), c.provisionLoadBalancers(ctx, s), c.runIstiods(ctx, s))
}
