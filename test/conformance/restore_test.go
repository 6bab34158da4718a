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
	for _, namespace := range []string{s.namespace, s.guests()} {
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

// restore erases the stack from its cluster, and brings it back from a backup, with the
// RoleBindings late. What users ask for is the latest, since an older wish would be an edit.
func (s *stack) restore(b *backup) {
	s.t.Helper()
	totals.count(restore, nil, "")
	latest := s.backUp()
	s.provider.kill()
	s.wire.calm()
	for _, r := range s.members {
		r.expect(func(e *expectation) { e.unwatched, e.published = true, false })
	}
	s.erase(append(latest.objects(s), s.groundwork...))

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
			if e.unwatched, e.renewable = false, r.kind.showsOnce; b.secrets[r] != nil {
				e.pardoned = harness.Strings(b.secrets[r])
			}
		})
	}

	// The provider is up before the restore, whose order is anyone's guess.
	s.provider.start()
	objects := append(restored.objects(s), s.groundwork...)
	s.dice.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
	put := func(roleBindings bool) {
		for _, u := range objects {
			if (u.GetKind() == "RoleBinding") == roleBindings {
				s.must(client.IgnoreAlreadyExists(s.cluster.Client.Create(s.ctx(), u.DeepCopy())))
			}
		}
	}
	put(false)
	guests := slices.DeleteFunc(slices.Clone(s.members), func(r *resource) bool { return !r.guest })
	s.awaitEach("to be refused", guests, func(have stored) bool { return have.condition(v1alpha1.TypeAuthorized).Status == corev1.ConditionFalse })
	put(true)
	s.rest()
}

// halfway starts a round, and returns when what it replaces is there beside its successor.
func (s *stack) halfway(in round) {
	s.t.Helper()
	tried := s.wire.spare()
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
