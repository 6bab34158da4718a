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
	totals.count(credentialSwap, nil, "")
	s.logIn(other)
	s.awaitEach("to notice the swap", s.members, func(have stored) bool { return !have.synced() })
	for _, r := range s.members {
		act(r)
	}
	// It asks for two reconciles, since the first may only have saved something.
	for n := range 2 {
		token := fmt.Sprint("swap-", s.random.Uint32(), "-", n)
		for _, r := range s.members {
			s.patch(r.blank(), fmt.Sprintf("metadata: {annotations: {%s: %s}}", meta.AnnotationKeyReconcileRequestedAt, token))
		}
		s.awaitEach("to be reconciled", s.members, func(have stored) bool { return have.status().LastHandledReconcileAt == token })
	}
	s.logIn(own)
	s.mustSettle()
}

func (s *stack) logIn(to account) {
	for _, l := range s.logins {
		if l.secret != "" {
			s.must(sandbox.Apply(s.ctx(), s.cluster.Client, s.secretManifest(l.secret, l.data(to))))
		}
	}
}

// awaitEach skips a resource that is gone. The checks decide whether it may be.
func (s *stack) awaitEach(what string, resources []*resource, done func(stored) bool) {
	s.t.Helper()
	for _, r := range resources {
		var have stored
		if !s.eventually(func() bool {
			var err error
			have, err = r.get()
			return kerrors.IsNotFound(err) || (err == nil && done(have))
		}) {
			s.t.Fatalf("gave up waiting for %s %s: %s", r, what, have)
		}
	}
}

// runSecondInstallation applies the same manifests to a second installation, and deletes them
// there. A clone also has the first one's annotations, which name its objects.
func (s *stack) runSecondInstallation(clones ...bool) {
	s.t.Helper()
	second := s.newInstallation("second", map[account]account{own: other, other: own}[s.home]).newStack()
	second.provider.start()
	for _, clone := range clones {
		totals.count(secondInstallation, nil, "")
		for i, r := range second.members {
			if clone {
				original, err := s.members[i].get()
				s.must(err)
				// Each proxy gives an account another address, which alone would stop the clone.
				meta.RemoveAnnotations(original, v1alpha1.AnnotationAccount)
				second.manifests[r].SetAnnotations(original.GetAnnotations())
			}
			r.expect(func(e *expectation) { *e = expectation{refused: true, made: map[string]bool{}} })
		}
		second.createAll(noFaults)
		if !clone {
			second.changeAll(noFaults)
		}
		second.deleteAll(noFaults)
	}
	second.tearDown()
	second.provider.stop()
}

// shortRevocationDelay is a flag for deleteNamespaces, where targets wait for their consumers to lose access.
const shortRevocationDelay = "--revocation-delay=2s"

// deleteNamespaces deletes the targets' namespace, which also holds the configs' Secrets. The
// consumers' namespace is deleted at once, or after the targets are gone.
func (s *stack) deleteNamespaces(plan faultPlan) {
	s.t.Helper()
	totals.count(namespaceDeletion, nil, "")
	s.arm(plan, always(deletion))
	for _, r := range s.members {
		r.expect(func(e *expectation) {
			e.deleted = true
			e.skipSecretCheck = true
		})
	}
	namespaces := []*unstructured.Unstructured{s.namespaceManifest(s.namespace), s.namespaceManifest(s.consumers())}
	s.remove(namespaces[0].DeepCopy())
	if pick(s.random, false, true) {
		targets := slices.DeleteFunc(slices.Clone(s.members), func(r *resource) bool { return r.consumer })
		s.eventually(func() bool {
			return !slices.ContainsFunc(targets, func(r *resource) bool { _, err := r.get(); return !kerrors.IsNotFound(err) })
		})
		s.t.Log("the consumers outlive their targets")
	}
	s.remove(namespaces[1].DeepCopy())
	s.mustSettle(s.checkGone(namespaces...), s.checkNoUsages)
}

func (s *stack) namespaceManifest(name string) *unstructured.Unstructured {
	return s.decode(fmt.Sprintf("{apiVersion: %s, kind: Namespace, metadata: {name: %s}}", corev1.SchemeGroupVersion, name))
}
