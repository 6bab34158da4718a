package conformance

import (
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
)

// whileSwapped acts while every login leads to the other account, and then puts them back.
func (s *stack) whileSwapped(act func(*resource)) {
	s.t.Helper()
	totals.count(swap, nil, "")
	s.logIn(other)
	s.awaitEach("to notice the swap", s.members, func(have stored) bool { return !have.synced() })
	for _, r := range s.members {
		act(r)
	}
	// Two passes, since the first may only have saved something.
	for pass := range 2 {
		token := fmt.Sprint("swap-", s.dice.Uint32(), "-", pass)
		for _, r := range s.members {
			s.patch(r.blank(), fmt.Sprintf("metadata: {annotations: {%s: %s}}", meta.AnnotationKeyReconcileRequestedAt, token))
		}
		s.awaitEach("to have a pass", s.members, func(have stored) bool { return have.status().LastHandledReconcileAt == token })
	}
	s.logIn(own)
	s.rest()
}

func (s *stack) logIn(to account) {
	for _, l := range s.logins {
		if l.secret != "" {
			s.must(sandbox.Apply(s.ctx(), s.cluster.Client, s.secretManifest(l.secret, l.data(to))))
		}
	}
}

// awaitEach passes over a resource that is gone. The checks say whether it may be.
func (s *stack) awaitEach(what string, resources []*resource, done func(stored) bool) {
	s.t.Helper()
	for _, r := range resources {
		var have stored
		if !s.eventually(func() bool {
			var err error
			have, err = r.get()
			return kerrors.IsNotFound(err) || err == nil && done(have)
		}) {
			s.t.Fatalf("gave up waiting for %s %s: %s", r, what, have)
		}
	}
}

// rival applies the same manifests to a second control plane, and deletes them there. A clone
// also has the first one's annotations, which name its objects.
func (s *stack) rival(clones ...bool) {
	s.t.Helper()
	second := s.newPlane("second", map[account]account{own: other, other: own}[s.home]).newStack()
	second.provider.start()
	for _, clone := range clones {
		totals.count(rival, nil, "")
		for i, r := range second.members {
			if original, err := s.members[i].get(); clone {
				s.must(err)
				// Each wire gives an account another address, which alone would stop the clone.
				meta.RemoveAnnotations(original, v1alpha1.AnnotationAccount)
				second.manifests[r].SetAnnotations(original.GetAnnotations())
			}
			r.expect(func(e *expectation) { *e = expectation{refused: true, made: map[string]bool{}} })
		}
		second.createAll(peace)
		if !clone {
			second.changeAll(peace)
		}
		second.deleteAll(peace)
	}
	second.dismantle()
	second.provider.end()
}

// soonRevoked is a flag for wipe, whose targets wait for the guests to lose their access.
const soonRevoked = "--revocation-delay=2s"

// wipe deletes the namespace of the targets, which also holds the configs' Secrets. The
// guests' namespace goes with it, or else the guests lose their grant.
func (s *stack) wipe(v volley) {
	s.t.Helper()
	totals.count(wipe, nil, "")
	s.aim(v, always(deletion))
	for _, r := range s.members {
		r.expect(func(e *expectation) { e.deleted, e.unwatched = true, true })
	}
	namespaces := []*unstructured.Unstructured{s.namespaceManifest(s.namespace), s.namespaceManifest(s.guests())}
	s.remove(namespaces[0].DeepCopy())
	if pick(s.dice, false, true) {
		hosts := slices.DeleteFunc(slices.Clone(s.members), func(r *resource) bool { return r.guest })
		s.eventually(func() bool {
			return !slices.ContainsFunc(hosts, func(r *resource) bool { _, err := r.get(); return !kerrors.IsNotFound(err) })
		})
		s.t.Log("the guests outlive their targets")
	}
	s.remove(namespaces[1].DeepCopy())
	s.rest(s.checkGone(namespaces...))
}

func (s *stack) namespaceManifest(name string) *unstructured.Unstructured {
	return s.decode(fmt.Sprintf("{apiVersion: %s, kind: Namespace, metadata: {name: %s}}", corev1.SchemeGroupVersion, name))
}
