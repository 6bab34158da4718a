package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A backup is what the provider had written at some time.
type backup struct {
	resources map[*resource]stored
	secrets   map[*resource]*corev1.Secret
	usages    []*unstructured.Unstructured
	// currentSecrets says that no credential has changed since the Secrets were saved.
	currentSecrets bool
	// revoke, if set, is the value of that annotation. Otherwise it has the latest.
	revoke string
}

func (s *stack) backUp() *backup {
	b := &backup{resources: map[*resource]stored{}, secrets: map[*resource]*corev1.Secret{}}
	for _, r := range s.members {
		var err error
		b.resources[r], err = r.get()
		s.must(err)
		secret, err := r.secret()
		s.must(client.IgnoreNotFound(err))
		if err == nil {
			b.secrets[r] = secret
		}
	}
	for _, namespace := range []string{s.namespace, s.consumers()} {
		usages := &unstructured.UnstructuredList{}
		usages.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderConfigUsageKind + "List"))
		s.must(s.cluster.Client.List(s.ctx(), usages, client.InNamespace(namespace)))
		for i := range usages.Items {
			b.usages = append(b.usages, &usages.Items[i])
		}
	}
	return b
}

// objects returns a backup as a restore tool creates it: with no status, UID or owner.
func (b *backup) objects(s *stack) []*unstructured.Unstructured {
	all := slices.Clone(b.usages)
	for _, r := range s.members {
		if secret := b.secrets[r]; secret != nil {
			content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(secret)
			s.must(err)
			u := &unstructured.Unstructured{Object: content}
			u.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
			all = append(all, u)
		}
		if have, ok := b.resources[r]; ok {
			all = append(all, have.Unstructured)
		}
	}
	for i, u := range all {
		u = u.DeepCopy()
		delete(u.Object, "status")
		u.SetUID("")
		u.SetResourceVersion("")
		u.SetOwnerReferences(nil)
		u.SetManagedFields(nil)
		u.SetCreationTimestamp(metav1.Time{})
		all[i] = u
	}
	return all
}

// restore brings the stack back from a backup, and waits for a steady state.
func (s *stack) restore(b *backup) {
	s.t.Helper()
	s.bringBack(b)
	s.mustSettle()
}

// bringBack erases the stack from its cluster and creates it from a backup, RoleBindings last.
// The specs are the latest, since an older spec would be an edit.
func (s *stack) bringBack(b *backup) {
	s.t.Helper()
	totals.count(restore, nil, "")
	latest := s.backUp()
	s.provider.kill()
	s.proxy.disarm()
	for _, r := range s.members {
		r.expect(func(e *expectation) {
			e.skipSecretCheck = true
			e.published = false
		})
	}
	s.erase(append(latest.objects(s), s.prerequisites...))

	restored := &backup{resources: map[*resource]stored{}, secrets: b.secrets, usages: b.usages}
	for _, r := range s.members {
		manifest := s.manifests[r].DeepCopy()
		if have, ok := b.resources[r]; ok {
			manifest = have.DeepCopy()
		}
		manifest.Object["spec"] = latest.resources[r].Object["spec"]
		if request, ok := latest.resources[r].GetAnnotations()[v1alpha1.AnnotationRotate]; ok {
			meta.AddAnnotations(manifest, map[string]string{v1alpha1.AnnotationRotate: request})
		}
		if request := cmp.Or(b.revoke, latest.resources[r].GetAnnotations()[v1alpha1.AnnotationRevoke]); request != "" && r.kind.hasCredential() {
			meta.AddAnnotations(manifest, map[string]string{v1alpha1.AnnotationRevoke: request})
		}
		restored.resources[r] = stored{manifest}
		r.expect(func(e *expectation) {
			e.skipSecretCheck = false
			e.renewable = r.kind.showsOnce && !b.currentSecrets
			if b.secrets[r] != nil {
				e.restoredSecret = harness.Strings(b.secrets[r])
			}
		})
	}

	// The provider starts before the restore, which creates objects in any order.
	s.provider.start()
	objects := append(restored.objects(s), s.prerequisites...)
	s.random.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	put := func(roleBindings bool) {
		for _, u := range objects {
			if (u.GetKind() == "RoleBinding") == roleBindings {
				s.must(client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx(), u.DeepCopy())))
			}
		}
	}
	put(false)
	consumers := slices.DeleteFunc(slices.Clone(s.members), func(r *resource) bool { return !r.consumer })
	s.awaitEach("to be refused", consumers, func(have stored) bool { return have.condition(v1alpha1.TypeAuthorized).Status == corev1.ConditionFalse })
	put(true)
}

// restoreAtWrite kills the provider at a random write of a step, and restores the stack from Git.
func (s *stack) restoreAtWrite(phaseOf func(*kind) phase, act func(*resource)) {
	s.t.Helper()
	var killed atomic.Bool
	// A late create could not be told from none, since Git has no annotation that records it.
	kill := func(*kind) *injection {
		return &injection{fault: gitRestore, delivery: pick(s.random, never, atOnce), action: func() {
			s.provider.kill()
			killed.Store(true)
		}}
	}
	// The earliest of the kinds' injections counts.
	s.arm(s.each(1, kill), phaseOf)
	for _, r := range s.members {
		act(r)
	}
	s.await("a write to kill the provider at", func() bool {
		return killed.Load() || (s.resourcesSettled() && len(s.checkExternal(map[*kind][]object{})) == 0)
	})
	s.proxy.disarm()
	s.await("the kill to end", func() bool { return !s.faultInProgress() })
	s.restore(&backup{})
}

// restoreEarlierRevoke revokes twice, and restores a copy from between the two. Its value of the
// annotation was carried out long ago, so the credentials that applications hold must go on working.
func (s *stack) restoreEarlierRevoke(plan faultPlan) {
	s.t.Helper()
	s.revokePublished(noFaults)
	old := s.backUp()
	old.revoke = old.resources[s.credentials()[0]].handledRevoke()
	s.revokeBoth(plan)

	source := pick(s.random, "an old backup", "an old backup, with current Secrets", "Git")
	s.t.Logf("%s comes back from %s", old.revoke, source)
	switch source {
	case "an old backup, with current Secrets":
		old.secrets, old.currentSecrets = s.backUp().secrets, true
	case "Git":
		old = &backup{revoke: old.revoke}
	}
	totals.count(staleRevoke, nil, "")
	inUse := s.publishedData()
	// An Association that has lost its Secret issues another credential, and keeps this one for the overlap.
	s.setRotation("overlap: 48h")
	s.bringBack(old)
	s.awaitEach("to be restored", s.credentials(), stored.settled)
	for r, data := range inUse {
		if err := s.try(r, data); err != nil {
			s.findingLog.add(finding{invalidCredential, fmt.Sprintf("%s came back from %s with %s, and ended the credential in use: %v", r, source, old.revoke, err)})
		}
	}
	s.setRotation("overlap: 1s")
	s.mustSettle()
}

// startRound starts a round, and returns when each old object exists beside its replacement.
func (s *stack) startRound(in round) {
	s.t.Helper()
	tried := s.proxy.dropDeletes()
	for _, r := range s.members {
		s.change(r, in.of(r))
	}
	for k, p := range in {
		s.await(k.name+" to delete what it has replaced", func() bool { return !p.renews() || tried(k) })
	}
}

// erase makes objects vanish as with the loss of etcd: no finalizer runs.
func (s *stack) erase(objects []*unstructured.Unstructured) {
	s.t.Helper()
	for _, u := range objects {
		s.remove(u.DeepCopy())
		s.await(u.GetName()+" to be erased", func() bool {
			s.patch(u.DeepCopy(), "metadata: {finalizers: null}")
			return kerrors.IsNotFound(s.cluster.Client.Get(s.ctx(), client.ObjectKeyFromObject(u), u.DeepCopy()))
		})
	}
}
