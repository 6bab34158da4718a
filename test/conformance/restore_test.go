package conformance

import (
	"slices"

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
}

func (s *stack) backUp() *backup {
	b := &backup{resources: map[*resource]stored{}, secrets: map[*resource]*corev1.Secret{}}
	for _, r := range s.members {
		var err error
		b.resources[r], err = r.get()
		s.must(err)
		b.secrets[r], err = r.secret()
		s.must(err)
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

// restore erases the stack from its cluster and brings it back from a backup, RoleBindings last.
// The specs are the latest, since an older spec would be an edit.
func (s *stack) restore(b *backup) {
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
		restored.resources[r] = stored{manifest}
		r.expect(func(e *expectation) {
			e.skipSecretCheck = false
			e.renewable = r.kind.showsOnce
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
