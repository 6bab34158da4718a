package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
)

const (
	rotations       = 2
	otherNamespaces = 100
)

// besidePods rotates bindings that have consumers: alone, and then beside the pods of other namespaces.
func (b *bench) besidePods(ctx context.Context) error {
	alone, err := b.peakOfRotations(ctx, 0)
	if err != nil {
		return err
	}
	otherPods := 10 * b.Size
	beside, err := b.peakOfRotations(ctx, otherPods)
	if err != nil {
		return err
	}
	b.atMost(fmt.Sprintf("consumers: more memory beside %d pods", otherPods), beside-alone, 10, "MiB")
	return nil
}

// peakOfRotations returns the provider's peak memory, in MiB.
func (b *bench) peakOfRotations(ctx context.Context, otherPods int) (peak float64, err error) {
	w, n := &bindings{}, b.Size/10
	err = b.withStage(ctx, w, func(s *stage) error {
		if err := s.addOtherPods(ctx, otherPods); err != nil {
			return err
		}
		if err := s.addConsumers(ctx, n); err != nil {
			return err
		}
		p, err := s.start(ctx, ours)
		if err != nil {
			return err
		}
		if err := s.awaitReady(ctx, n); err != nil {
			return err
		}
		for round := range rotations {
			if err := s.rotateAndRoll(ctx, n, round); err != nil {
				return err
			}
			if err := until(ctx, "the old bindings to be revoked", func() bool { return len(w.account.Objects(smsim.Bindings)) == n }); err != nil {
				return err
			}
		}
		peak, err = p.peak()
		b.withoutTarget(fmt.Sprintf("consumers: peak memory of %d bindings beside %d pods", n, otherPods), peak, "MiB")
		return err
	})
	return peak, err
}

// addOtherPods creates pods that use Secrets of the same names as the consumers do, in other namespaces.
func (s *stage) addOtherPods(ctx context.Context, n int) error {
	namespaceOf := func(i int) string { return fmt.Sprint("other-", i%otherNamespaces) }
	err := s.create(ctx, 0, otherNamespaces, func(i int) client.Object {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespaceOf(i)}}
	})
	if err != nil {
		return err
	}
	return s.create(ctx, 0, n, func(i int) client.Object {
		return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespaceOf(i), Name: nameOf(i)}, Spec: podUsing(nameOf(i / otherNamespaces))}
	})
}

func podUsing(secret string) corev1.PodSpec {
	source := corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}}
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "shop", EnvFrom: []corev1.EnvFromSource{source}}}}
}

// addConsumers creates n bindings that restart their consumers, and a Deployment with one pod for each.
func (s *stage) addConsumers(ctx context.Context, n int) error {
	rbac, err := sandbox.Load(cluster.RBAC)
	if err != nil {
		return err
	}
	if err := sandbox.Apply(ctx, s.Client, rbac...); err != nil {
		return err
	}
	for i := range n {
		app := map[string]string{"app": nameOf(i)}
		d := &appsv1.Deployment{ObjectMeta: metaOf(i), Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: app},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: app}, Spec: podUsing(nameOf(i))},
		}}
		if err := s.Client.Create(ctx, d); err != nil {
			return err
		}
		if err := s.createPod(ctx, d); err != nil {
			return err
		}
	}
	return s.create(ctx, 0, n, func(i int) client.Object {
		binding := newBinding(i)
		binding.Spec.ForProvider.Rotation = &v1alpha1.Rotation{Overlap: "1s"}
		binding.Spec.ForProvider.Consumers = &v1alpha1.ConsumerSettings{Policy: v1alpha1.ConsumersRestart}
		return binding
	})
}

func podName(deployment string, generation int64) string {
	return fmt.Sprint(deployment, "-", generation)
}

// createPod does the work of Kubernetes' own controllers, which a stage lacks.
func (s *stage) createPod(ctx context.Context, d *appsv1.Deployment) error {
	controlledBy := func(controller metav1.Object, kind string) metav1.ObjectMeta {
		m := *d.Spec.Template.ObjectMeta.DeepCopy()
		m.Namespace = d.Namespace
		m.Name = podName(d.Name, d.Generation)
		m.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(controller, appsv1.SchemeGroupVersion.WithKind(kind))}
		return m
	}
	set := &appsv1.ReplicaSet{ObjectMeta: controlledBy(d, "Deployment"), Spec: appsv1.ReplicaSetSpec{Selector: d.Spec.Selector, Template: d.Spec.Template}}
	if err := s.Client.Create(ctx, set); err != nil {
		return err
	}
	return s.Client.Create(ctx, &corev1.Pod{ObjectMeta: controlledBy(set, "ReplicaSet"), Spec: d.Spec.Template.Spec})
}

// rotateAndRoll asks each binding to rotate, and replaces the pods once the provider has restarted every Deployment.
func (s *stage) rotateAndRoll(ctx context.Context, n, round int) error {
	request := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"round-%d"}}}`, v1alpha1.AnnotationRotate, round))
	for i := range n {
		if err := s.Client.Patch(ctx, &btpv1alpha1.ServiceBinding{ObjectMeta: metaOf(i)}, request); err != nil {
			return err
		}
	}
	oldGeneration := int64(round) + 1
	deployments := &appsv1.DeploymentList{}
	err := wait.PollUntilContextTimeout(ctx, time.Second, waitTimeout, false, func(ctx context.Context) (bool, error) {
		err := s.Client.List(ctx, deployments, client.InNamespace(namespace))
		return !slices.ContainsFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.Generation == oldGeneration }), err
	})
	if err != nil {
		return errors.Wrap(err, "gave up waiting for the restarts")
	}
	for _, d := range deployments.Items {
		if err := s.createPod(ctx, &d); err != nil {
			return err
		}
		old := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: podName(d.Name, oldGeneration)}}
		if err := s.Client.Delete(ctx, old); err != nil {
			return err
		}
	}
	return nil
}
