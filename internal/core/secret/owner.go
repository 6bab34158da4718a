package secret

import (
	"context"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The annotations on a Secret that is to outlive its resource. They are stored formats.
const (
	// annotationWrittenBy takes the place of the owner reference, as <kind>/<name>/<UID>.
	annotationWrittenBy = v1alpha1.Group + "/written-by"
	// annotationReleasedBy has the UID of a resource that has let go of the Secret for good. It
	// keeps a reconcile that was already under way from putting the owner reference back.
	annotationReleasedBy = v1alpha1.Group + "/released-by"
)

// writerPrefix is the part of annotationWrittenBy that a restore does not change.
func writerPrefix(mg resource.Managed) string {
	return mg.GetObjectKind().GroupVersionKind().Kind + "/" + mg.GetName() + "/"
}

// WrittenBy reports whether this very resource has written the Secret, and not its original before a restore.
func WrittenBy(s *corev1.Secret, mg resource.Managed) bool {
	if metav1.GetControllerOf(s) != nil {
		return metav1.IsControlledBy(s, mg)
	}
	return s.Annotations[annotationWrittenBy] == writerPrefix(mg)+string(mg.GetUID())
}

// Adopts reports whether mg may take over a Secret that it did not make.
func Adopts(mg metav1.Object) bool {
	return strings.EqualFold(strings.TrimSpace(mg.GetAnnotations()[v1alpha1.AnnotationAdoptSecret]), "true")
}

// CheckNotKept returns an error if the Secret lacks an owner reference only because it is to outlive another resource.
func CheckNotKept(s *corev1.Secret, mg resource.Managed) error {
	writer := s.Annotations[annotationWrittenBy]
	if writer == "" || strings.HasPrefix(writer, writerPrefix(mg)) {
		return nil
	}
	kind, rest, _ := strings.Cut(writer, "/")
	name, _, _ := strings.Cut(rest, "/")
	return fault.Invalidf("Secret %q belongs to %s %s; name another in writeConnectionSecretToRef, or delete it if that resource is gone", s.Name, kind, name)
}

// SetOwner makes mg the Secret's controller, unless the Secret is to outlive mg. The Secret of a
// protected resource has no owner reference from the start, since a deletion in the foreground
// has it collected before the provider can act.
func SetOwner(s *corev1.Secret, mg resource.Managed) {
	releasedBy, released := s.Annotations[annotationReleasedBy]
	if released && releasedBy != string(mg.GetUID()) {
		delete(s.Annotations, annotationReleasedBy)
		released = false
	}
	// Another controller is this resource before a restore, or the one that it adopts from.
	isController := func(o metav1.OwnerReference) bool { return o.Controller != nil && *o.Controller }

	if released || policy.Protected(mg) {
		s.OwnerReferences = slices.DeleteFunc(s.OwnerReferences, isController)
		meta.AddAnnotations(s, map[string]string{annotationWrittenBy: writerPrefix(mg) + string(mg.GetUID())})
		return
	}
	delete(s.Annotations, annotationWrittenBy)
	if !metav1.IsControlledBy(s, mg) {
		s.OwnerReferences = slices.DeleteFunc(s.OwnerReferences, isController)
		meta.AddOwnerReference(s, meta.AsController(meta.TypedReferenceTo(mg, mg.GetObjectKind().GroupVersionKind())))
	}
}

// UpdateOwner applies SetOwner to the Secrets that mg has written.
func (w *Writer) UpdateOwner(ctx context.Context, mg resource.ModernManaged) error {
	return w.editWritten(ctx, mg, w.secrets.Get, func(s *corev1.Secret) { SetOwner(s, mg) })
}

// Release makes the Secrets that mg has written outlive it, whether or not it is protected.
func (w *Writer) Release(ctx context.Context, mg resource.ModernManaged) error {
	return w.editWritten(ctx, mg, w.secrets.GetUncached, func(s *corev1.Secret) {
		meta.AddAnnotations(s, map[string]string{annotationReleasedBy: string(mg.GetUID())})
		SetOwner(s, mg)
	})
}

type getter func(context.Context, client.ObjectKey) (*corev1.Secret, error)

func (w *Writer) editWritten(ctx context.Context, mg resource.ModernManaged, get getter, edit func(*corev1.Secret)) error {
	for _, name := range namesOf(mg) {
		stored, err := get(ctx, client.ObjectKey{Namespace: mg.GetNamespace(), Name: name})
		if client.IgnoreNotFound(err) != nil {
			return errors.Wrapf(err, "cannot get Secret %q", name)
		}
		if err != nil || !WrittenBy(stored, mg) {
			continue
		}
		want := stored.DeepCopy()
		edit(want)
		if equality.Semantic.DeepEqual(want, stored) {
			continue
		}
		if err := w.client.Update(ctx, want); err != nil {
			return errors.Wrapf(err, "cannot change the owner of Secret %q", name)
		}
		w.secrets.Remember(want)
	}
	return nil
}

// withCredential is a managed resource whose Secret this package writes.
type withCredential interface {
	SecretName() string
	CredentialStatus() *v1alpha1.CredentialObservation
}

// namesOf returns the Secret that mg's spec names, and the one that it is still moving from.
func namesOf(mg resource.ModernManaged) []string {
	var names []string
	if ref := mg.GetWriteConnectionSecretToReference(); ref != nil {
		names = append(names, ref.Name)
	}
	if c, ok := mg.(withCredential); ok {
		names = append(names, c.SecretName(), c.CredentialStatus().SecretName)
	}
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
