package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
)

const (
	// poll is the provider's default.
	poll = time.Minute
	// consumersPerNamespace gives 50 namespaces at the default size.
	consumersPerNamespace = 20
)

// profilesAtRest counts the calls to EKS at rest, and then times how soon a deleted profile is made again.
func (b *bench) profilesAtRest(ctx context.Context) error {
	w := &profiles{operationTime: operationTime}
	return b.withStage(ctx, w, func(s *stage) error {
		// Lists come in bursts a poll apart, so their rate needs a longer look.
		r, _, err := s.bulk(ctx, "profiles, at rest", ours, b.Size, 2*b.Rest)
		if err != nil || b.Rest == 0 {
			return err
		}
		b.atMost(r.name+": calls a minute, per 1,000", 1000*r.each(float64(r.rest.calls))/r.restFor.Minutes(), 250, "")

		created, start := w.wire().Count(w.creates()), time.Now()
		for i, c := range w.clusters {
			_, name := s.readiness.of(nameOf(i * perCluster))
			c.Remove(name)
		}
		err = until(ctx, "the deleted profiles to be made again", func() bool { return w.wire().Count(w.creates()) >= created+len(w.clusters) })
		if err == nil {
			// A poll comes up to a tenth late.
			b.atMost(r.name+": a deletion in each cluster is noticed in", time.Since(start).Seconds(), 1.1*poll.Seconds(), "s")
		}
		return err
	})
}

// guests are bindings of an instance in another namespace.
type guests struct {
	bindings

	size int
}

func (*guests) String() string { return "consumers in other namespaces" }

func guestNamespace(i int) string { return fmt.Sprint("guest-", i) }

func (*guests) resource(i int) client.Object {
	binding := newBinding(i)
	binding.Namespace = guestNamespace(i / consumersPerNamespace)
	binding.Spec.ForProvider.ServiceInstanceRef.Namespace = namespace
	return binding
}

func (g *guests) open(ctx context.Context, s *stage) error {
	if err := g.bindings.open(ctx, s); err != nil {
		return err
	}
	rbac, err := sandbox.Load(cluster.RBAC)
	if err != nil {
		return err
	}
	if err := sandbox.Apply(ctx, s.Client, rbac...); err != nil {
		return err
	}
	binding := guestGrant()
	role := &rbacv1.Role{ObjectMeta: binding.ObjectMeta, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{btpv1alpha1.Group}, Resources: []string{"serviceinstances"}, Verbs: []string{access.Use}},
	}}
	if err := s.Client.Create(ctx, role); err != nil {
		return err
	}
	if err := s.Client.Create(ctx, binding); err != nil {
		return err
	}
	return s.create(ctx, 0, (g.size-1)/consumersPerNamespace+1, func(i int) client.Object {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: guestNamespace(i)}}
	})
}

func guestGrant() *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "guests"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: "guests"},
		Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: "system:serviceaccounts"}},
	}
}

// reviews counts the access reviews at rest, and then times how soon every consumer shows that its grant is withdrawn.
func (b *bench) reviews(ctx context.Context) error {
	w := &guests{size: b.Size}
	return b.withStage(ctx, w, func(s *stage) error {
		r, _, err := s.bulk(ctx, w.String(), ours, b.Size, 2*b.Rest)
		if err != nil || b.Rest == 0 {
			return err
		}
		reviews := r.rest.writes["POST subjectaccessreviews"]
		b.atMost(r.name+": access reviews a minute at rest, per 1,000", 1000*r.each(reviews)/r.restFor.Minutes(), 100, "")

		start := time.Now()
		if err := s.Client.Delete(ctx, guestGrant()); err != nil {
			return err
		}
		last, err := s.awaitRefusals(ctx)
		if err == nil {
			b.atMost(r.name+": a withdrawn grant is noticed in", last.Sub(start).Seconds(), 1.1*poll.Seconds(), "s")
		}
		return err
	})
}

// awaitRefusals waits until no binding is Authorized, and returns when the last one found that out.
func (s *stage) awaitRefusals(ctx context.Context) (last time.Time, err error) {
	err = until(ctx, "every consumer to be refused", func() bool {
		// A list of all bindings takes CPU from the programs that are measured.
		_ = sleep(ctx, 5*time.Second)
		list := &btpv1alpha1.ServiceBindingList{}
		if s.Client.List(ctx, list) != nil {
			return false
		}
		for _, binding := range list.Items {
			authorized := binding.GetCondition(v1alpha1.TypeAuthorized)
			if authorized.Reason != access.ReasonRefused {
				return false
			}
			if authorized.LastTransitionTime.After(last) {
				last = authorized.LastTransitionTime.Time
			}
		}
		return true
	})
	return last, err
}
