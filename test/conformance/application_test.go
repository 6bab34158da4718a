package conformance

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	// restartPods has a maxWait that no scenario lasts for, so it excuses no revocation.
	restartPods = "consumers: {policy: Restart, maxWait: 24h}"

	podsPerApplication = 2
	// rolloutStep is the time to create, start or stop a pod. A rollout thus outlasts shortOverlap.
	rolloutStep = time.Second
)

// An application is a Deployment that has a resource's Secret in its environment. It stands in
// for the Deployment's controllers and for the kubelet, which the clusters lack.
type application struct {
	resource *resource
	key      client.ObjectKey
	// stop leaves the pods as they are, for good.
	stop func()

	mu sync.Mutex
	// pods has the oldest first.
	pods []*pod
	// published is what the Secret was last seen to hold, and generation is the Deployment's.
	published  map[string]string
	generation int64
	// switches and restarts count the changes of those two since the last steady state.
	switches, restarts int64
}

type pod struct {
	object *corev1.Pod
	// generation is that of the Deployment that it was made from.
	generation int64
	// environment is what the Secret held when the pod started, and nil until then.
	environment map[string]string
}

// deploy creates a resource's application, whose first pod waits for the Secret.
func (s *stack) deploy(r *resource) *application {
	a := &application{resource: r, key: client.ObjectKey{Namespace: r.key.Namespace, Name: "application-of-" + r.name}, generation: 1}
	manifest := s.decode(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: %s, name: %s}, spec: {`+
		`replicas: %d, selector: {matchLabels: {app: %[2]s}}, `+
		`template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: main, image: shop, envFrom: [{secretRef: {name: %[4]s}}]}]}}}}`,
		a.key.Namespace, a.key.Name, podsPerApplication, r.secretName()))
	s.retry(func() error { return client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx(), manifest)) })

	ctx, cancel := context.WithCancel(s.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		wait.Until(func() { //nolint:contextcheck // A step that has begun runs to its end.
			if err := a.step(); err != nil {
				s.t.Logf("%s %s will try again: %v", now(), a, err)
			}
		}, rolloutStep, ctx.Done())
	})
	a.stop = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(a.stop)
	return a
}

func (a *application) String() string { return "Deployment " + a.key.String() }

func (a *application) deployment() (*appsv1.Deployment, error) {
	s, d := a.resource.stack, &appsv1.Deployment{}
	return d, s.cluster.Client.Get(s.ctx(), a.key, d)
}

// step takes the next step of a rolling update, which starts a new pod before it stops an old one.
func (a *application) step() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	d, err := a.deployment()
	if err != nil {
		return err
	}
	pending := slices.IndexFunc(a.pods, func(p *pod) bool { return p.environment == nil })
	switch {
	case pending >= 0:
		return a.startPod(a.pods[pending])
	case len(a.pods) > podsPerApplication:
		return a.stopOldestPod()
	case len(a.pods) < podsPerApplication, a.pods[0].generation != d.Generation:
		return a.createPod(d)
	default:
		return nil
	}
}

func (a *application) createPod(d *appsv1.Deployment) error {
	s := a.resource.stack
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: fmt.Sprint(d.Name, "-", d.Generation), OwnerReferences: controlledBy(d, "Deployment")},
		Spec:       appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template},
	}
	if err := s.cluster.Client.Create(s.ctx(), set); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err := s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(set), set); err != nil {
		return err
	}
	object := &corev1.Pod{ObjectMeta: d.Spec.Template.ObjectMeta, Spec: d.Spec.Template.Spec}
	object.Namespace = d.Namespace
	object.GenerateName = set.Name + "-"
	object.OwnerReferences = controlledBy(set, "ReplicaSet")
	if err := s.cluster.Client.Create(s.ctx(), object); err != nil {
		return err
	}
	a.pods = append(a.pods, &pod{object: object, generation: d.Generation})
	return nil
}

func controlledBy(controller metav1.Object, kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(controller, appsv1.SchemeGroupVersion.WithKind(kind))}
}

// startPod leaves the pod pending while there is no Secret.
func (a *application) startPod(p *pod) error {
	s := a.resource.stack
	secret, err := a.resource.secret()
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	started := p.object.DeepCopy()
	started.Status.Phase = corev1.PodRunning
	started.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: started.Spec.Containers[0].Name, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}},
	}}
	if err := s.cluster.Client.Status().Patch(s.ctx(), started, client.MergeFrom(p.object)); err != nil {
		return err
	}
	p.environment = harness.Strings(secret)
	return nil
}

func (a *application) stopOldestPod() error {
	s, oldest := a.resource.stack, a.pods[0]
	// An external system may have finished a revocation since the provider's last write.
	a.tryCredential(oldest)
	if err := s.cluster.Client.Delete(s.ctx(), oldest.object); client.IgnoreNotFound(err) != nil {
		return err
	}
	a.pods = a.pods[1:]
	return nil
}
