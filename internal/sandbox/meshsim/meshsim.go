// Package meshsim plays what a mesh needs of a cluster that has no nodes: the workload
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
	// retryDelay follows a conflict, and paces pods that are starting.
	retryDelay = 100 * time.Millisecond

	controllerManager = "kube-controller-manager"
	labelRevision     = "istio.io/rev"
	// labelName is on all of Istio's workloads, and keeps the simulator from others'.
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
	// born has the time at which each starting pod was first seen.
	born map[client.ObjectKey]time.Time

	mu     sync.Mutex
	broken map[string]bool
}

// Start starts a simulator whose pods take startTime to be ready. The caller must Stop it.
func Start(cfg *rest.Config, startTime time.Duration) (*Cluster, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.WarningHandlerWithContext = -1, rest.NoWarnings{}
	named, err := labels.Parse(labelName)
	if err != nil {
		return nil, err
	}
	informers, err := cache.New(cfg, cache.Options{DefaultLabelSelector: named})
	if err != nil {
		return nil, fmt.Errorf("cannot create a cache: %w", err)
	}
	c := &Cluster{startTime: startTime, changed: make(chan struct{}, 1), born: map[client.ObjectKey]time.Time{}, broken: map[string]bool{}}
	if c.root, _, err = cert.GenerateSelfSignedCertKey("istiod", nil, nil); err != nil {
		return nil, fmt.Errorf("cannot make a root certificate: %w", err)
	}
	if c.client, err = client.New(cfg, client.Options{Cache: &client.CacheOptions{Reader: informers}}); err != nil {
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
		wake := func(any) { c.wake() }
		if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: wake, DeleteFunc: wake, UpdateFunc: func(_, _ any) { c.wake() }}); err != nil {
			return err
		}
	}
	return nil
}

// Stop ends the simulator, and leaves its objects.
func (c *Cluster) Stop() {
	c.cancel()
	c.running.Wait()
}

// BreakImage keeps new pods from pulling an image, until mend is called.
func (c *Cluster) BreakImage(image string) (mend func()) {
	set := func(broken bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.broken[image] = broken
		c.wake()
	}
	set(true)
	return func() { set(false) }
}

// pulls is false for auto, which only an injector turns into an image.
func (c *Cluster) pulls(image string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return image != "auto" && !c.broken[image]
}

func (c *Cluster) wake() {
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
		if again = nil; c.sync(ctx) != nil || len(c.born) > 0 {
			again = time.After(retryDelay)
		}
	}
}

// A snapshot is what one round acts on.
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
	return errors.Join(c.autoscale(ctx, s), c.runWorkloads(ctx, s), c.runPods(ctx, s), c.balance(ctx, s), c.runIstiods(ctx, s))
}
