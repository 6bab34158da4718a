package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	eksv1alpha1 "github.com/providerappstack/provider-appstack/apis/eks/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// churn makes and deletes resources in rounds, under one provider, and reads its live heap after each.
func (b *bench) churn(ctx context.Context, w timedWorkload) error {
	return b.withStage(ctx, w, func(s *stage) error {
		w.take(latency)
		s.watchesHeap = true
		p, err := s.start(ctx, ours)
		if err != nil {
			return err
		}
		for round := range b.Rounds {
			if err := s.makeAndDelete(ctx, round); err != nil {
				return err
			}
			if err := s.recordHeap(ctx, p, fmt.Sprintf("%s after round %d", w, round+1)); err != nil {
				return err
			}
		}
		if err := sleep(ctx, b.Rest); err != nil {
			return err
		}
		return s.recordHeap(ctx, p, fmt.Sprint(w, " at rest"))
	})
}

// makeAndDelete uses names and a namespace that no other round has.
func (s *stage) makeAndDelete(ctx context.Context, round int) error {
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("round-", round)}}
	if err := s.Client.Create(ctx, ns); err != nil {
		return err
	}
	if _, needsInstance := s.workload.(*bindings); needsInstance {
		if err := s.Client.Create(ctx, newInstance(ns.Name)); err != nil {
			return err
		}
	}
	n := s.bench.Size / 2
	end := (round + 1) * n
	err := s.create(ctx, end-n, end, func(i int) client.Object {
		resource := s.workload.resource(i)
		resource.SetNamespace(ns.Name)
		return resource
	})
	if err != nil {
		return err
	}
	if err := s.awaitReady(ctx, end); err != nil {
		return err
	}
	return s.deleteNamespace(ctx, ns)
}

// deleteNamespace does the work of Kubernetes' own controllers, which a stage lacks.
func (s *stage) deleteNamespace(ctx context.Context, ns *corev1.Namespace) error {
	kinds := []client.Object{
		&eksv1alpha1.FargateProfile{}, &btpv1alpha1.ServiceBinding{}, &btpv1alpha1.ServiceInstance{},
		&v1alpha1.ProviderConfigUsage{}, &corev1.Secret{},
	}
	for _, kind := range kinds {
		if err := s.deleteAll(ctx, kind, ns.Name); err != nil {
			return errors.Wrapf(err, "cannot delete each %T", kind)
		}
	}
	if err := s.Client.Delete(ctx, ns); err != nil {
		return err
	}
	// The namespace is saved without its finalizer, and so goes.
	return s.Client.SubResource("finalize").Update(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns.Name}})
}

func (s *stage) deleteAll(ctx context.Context, kind client.Object, namespace string) error {
	gvk, err := s.Client.GroupVersionKindFor(kind)
	if err != nil {
		return err
	}
	left := &metav1.PartialObjectMetadataList{}
	left.SetGroupVersionKind(gvk)
	if err := s.Client.List(ctx, left, client.InNamespace(namespace)); err != nil {
		return err
	}
	// One request for all of them can outlast the API server's timeout.
	for i := range left.Items {
		if err := s.Client.Delete(ctx, &left.Items[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return wait.PollUntilContextTimeout(ctx, time.Second, waitTimeout, true, func(ctx context.Context) (bool, error) {
		left := &metav1.PartialObjectMetadataList{}
		left.SetGroupVersionKind(gvk)
		err := s.Client.List(ctx, left, client.InNamespace(namespace), client.Limit(1))
		return len(left.Items) == 0, err
	})
}

func (s *stage) recordHeap(ctx context.Context, p *program, name string) error {
	if err := sleep(ctx, settle); err != nil {
		return err
	}
	url := "http://" + p.pprof + "/debug/pprof/heap?gc=1"
	// A sync.Pool is empty only after the second collection.
	if _, err := liveHeap(ctx, url); err != nil {
		return err
	}
	size, err := liveHeap(ctx, url)
	if err != nil {
		return err
	}
	s.bench.withoutTarget(name+": live heap", size/(1<<10), "KiB")
	return s.bench.saveProfile(ctx, http.DefaultClient, url, name+" heap")
}

// liveHeap returns the bytes in use, which a heap profile's text form ends with.
func liveHeap(ctx context.Context, url string) (float64, error) {
	resp, err := fetch(ctx, http.DefaultClient, url+"&debug=1")
	if err != nil {
		return 0, err
	}
	defer func() { _ = resp.Body.Close() }()
	profile, err := io.ReadAll(resp.Body)
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(profile), "# HeapAlloc = ")
	var size float64
	_, err = fmt.Sscan(line, &size)
	return size, errors.Wrap(err, "the heap profile has no HeapAlloc")
}
