// Package secret writes the Secrets that hold credentials: whole, in one write,
// and never over someone else's.
package secret

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/core/scope"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The annotations on a Secret. They are stored formats.
const (
	annotationOwner = v1alpha1.Group + "/owner"
	annotationKind  = v1alpha1.Group + "/owner-kind"
	// annotationRecord holds the caller's record of what the data is.
	annotationRecord = v1alpha1.Group + "/rotation"
	// These two list the keys that came from Content, so that dropped ones go.
	annotationLabelKeys      = v1alpha1.Group + "/label-keys"
	annotationAnnotationKeys = v1alpha1.Group + "/annotation-keys"
)

// A Writer opens Secrets.
type Writer struct {
	client  client.Writer
	secrets *kube.Secrets
}

// NewWriter returns a Writer that reads through secrets.
func NewWriter(c client.Writer, secrets *kube.Secrets) *Writer {
	return &Writer{client: c, secrets: secrets}
}

// A Slot is one Secret as one pass read it. Its writes fail if it has changed since.
type Slot struct {
	writer *Writer
	key    client.ObjectKey
	mg     resource.Managed
	claim  owner.Claim
	// stored is nil if the Secret does not exist.
	stored *corev1.Secret
	ours   bool
}

// lastOwned recognises a Secret from which an edit has stripped all metadata, and
// remembers what was last written to it.
type lastOwned struct {
	uid          types.UID
	name, record string
	content      kube.Packed
}

// Open reads a Secret of mg's namespace, and wakes mg when that changes.
func (w *Writer) Open(ctx context.Context, mg resource.Managed, claim owner.Claim, name string) (*Slot, error) {
	s := &Slot{writer: w, key: client.ObjectKey{Namespace: mg.GetNamespace(), Name: name}, mg: mg, claim: claim}
	stored, err := w.secrets.Get(ctx, s.key)
	if err != nil {
		return s, errors.Wrapf(client.IgnoreNotFound(err), "cannot get Secret %q", name)
	}
	mark, last := owner.Mark(stored.Annotations[annotationOwner]), scope.Recall[lastOwned](ctx)
	s.stored = stored
	s.ours = metav1.IsControlledBy(stored, mg) ||
		claim.Owns(mark) && stored.Annotations[annotationKind] == s.kind() ||
		stored.UID == last.uid && mark == "" && metav1.GetControllerOf(stored) == nil
	if s.ours {
		last.uid = stored.UID
	}
	return s, nil
}

func (s *Slot) kind() string { return s.mg.GetObjectKind().GroupVersionKind().Kind }

// Record returns the record on the Secret, or "" if it has none or is not ours.
func (s *Slot) Record() string {
	if !s.ours {
		return ""
	}
	return s.stored.Annotations[annotationRecord]
}

// Data returns what the Secret holds, or nil if it is not ours or does not exist.
func (s *Slot) Data() map[string][]byte {
	if !s.ours {
		return nil
	}
	return s.stored.Data
}

// Exists reports whether there is a Secret, whoever's.
func (s *Slot) Exists() bool { return s.stored != nil }

// Obstacle returns why the Secret may not be written, or nil if it may.
func (s *Slot) Obstacle() error {
	if s.stored == nil || s.ours {
		return nil
	}
	switch mark := s.stored.Annotations[annotationOwner]; {
	case mark != "":
		return fault.Invalidf("Secret %q belongs to %s %s; name another in writeConnectionSecretToRef, or delete it if that resource is gone", s.key.Name, s.stored.Annotations[annotationKind], mark)
	case s.stored.Type == corev1.SecretTypeServiceAccountToken:
		return fault.Invalidf("Secret %q is a ServiceAccount's token; name another in writeConnectionSecretToRef", s.key.Name)
	case !strings.EqualFold(strings.TrimSpace(s.mg.GetAnnotations()[v1alpha1.AnnotationAdoptSecret]), "true"):
		return fault.Invalidf(`Secret %q exists and was not made by this resource; name another in writeConnectionSecretToRef, or take it over with the annotation %s: "true"`, s.key.Name, v1alpha1.AnnotationAdoptSecret)
	case s.claim.ReadOnly:
		return fault.Invalidf("Secret %q is not taken over while this resource only observes; widen managementPolicies when you are ready", s.key.Name)
	default:
		return nil
	}
}

// DifferingKeys returns the sorted keys whose values writing c would change.
func (s *Slot) DifferingKeys(c Content) []string {
	have := cmp.Or(s.stored, &corev1.Secret{}).Data
	keys := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(have)), maps.Keys(c.Data)))))
	return slices.DeleteFunc(keys, func(key string) bool {
		a, inA := have[key]
		b, inB := c.Data[key]
		return inA == inB && string(a) == string(b)
	})
}

// CheckType reports a type that c asks for and the Secret does not have.
func (s *Slot) CheckType(c Content) error {
	if s.stored == nil || c.Type == "" || c.Type == s.stored.Type {
		return nil
	}
	return fault.Invalidf("Secret %q has the type %s, which Kubernetes cannot change; delete the Secret to have it made again", s.key.Name, s.stored.Type)
}

// Write makes the Secret hold c and record, unless it does already.
func (s *Slot) Write(ctx context.Context, c Content, record string) error {
	if err := cmp.Or(s.Obstacle(), c.Check()); err != nil {
		return err
	}
	want := s.build(c, record)
	var err error
	switch {
	case s.stored == nil:
		err = s.writer.client.Create(ctx, want)
	case !equality.Semantic.DeepEqual(want, s.stored):
		err = s.writer.client.Update(ctx, want)
	}
	switch {
	case err == nil:
		s.writer.secrets.Saw(want)
		s.stored, s.ours = want, true
		*scope.Recall[lastOwned](ctx) = lastOwned{uid: want.UID, name: want.Name, record: record, content: c.pack()}
		return nil
	case kerrors.IsConflict(err), kerrors.IsAlreadyExists(err), kerrors.IsNotFound(err):
		return cmp.Or(s.Confirm(ctx), s.changed())
	case kerrors.IsInvalid(err) && want.Immutable != nil && *want.Immutable:
		return fault.Invalidf("Secret %q is immutable; delete it to have it made again", s.key.Name)
	case kerrors.IsInvalid(err):
		return fault.Invalidf("Kubernetes refuses Secret %q; give it the keys and values that its type, %s, demands", s.key.Name, want.Type)
	default:
		return errors.Wrapf(err, "cannot write Secret %q", s.key.Name)
	}
}

// Repair undoes an edit or a deletion from memory, so that it needs no outside
// system. A Secret with another record, such as a restored one, is left to be checked.
func (s *Slot) Repair(ctx context.Context) error {
	last := *scope.Recall[lastOwned](ctx)
	if last.name != s.key.Name || s.stored != nil && (!s.ours || s.Record() != last.record && json.Valid([]byte(s.Record()))) {
		return nil
	}
	return s.Write(ctx, unpack(last.content), last.record)
}

func (s *Slot) build(c Content, record string) *corev1.Secret {
	want := s.stored.DeepCopy()
	if want == nil {
		want = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.key.Namespace, Name: s.key.Name}, Type: cmp.Or(c.Type, resource.SecretTypeConnection)}
	}
	want.Data = c.Data
	meta.RemoveLabels(want, strings.Split(want.Annotations[annotationLabelKeys], ",")...)
	meta.RemoveAnnotations(want, strings.Split(want.Annotations[annotationAnnotationKeys], ",")...)
	meta.AddLabels(want, maps.Clone(c.Labels))
	meta.AddAnnotations(want, map[string]string{annotationOwner: string(s.claim.Mark), annotationKind: s.kind(), annotationRecord: record})
	meta.AddAnnotations(want, c.Annotations)
	for annotation, set := range map[string]map[string]string{annotationLabelKeys: c.Labels, annotationAnnotationKeys: c.Annotations} {
		if delete(want.Annotations, annotation); len(set) > 0 {
			want.Annotations[annotation] = strings.Join(slices.Sorted(maps.Keys(set)), ",")
		}
	}

	if !metav1.IsControlledBy(want, s.mg) {
		// The former controller is a resource before a restore, or the one adopted from.
		want.OwnerReferences = slices.DeleteFunc(want.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Controller != nil && *o.Controller })
		meta.AddOwnerReference(want, meta.AsController(meta.TypedReferenceTo(s.mg, s.mg.GetObjectKind().GroupVersionKind())))
	}
	return want
}

// Confirm returns a wait unless the API server still has the Secret as it was read.
func (s *Slot) Confirm(ctx context.Context) error {
	latest, err := s.writer.secrets.Fresh(ctx, s.key)
	if client.IgnoreNotFound(err) != nil {
		return errors.Wrapf(err, "cannot get Secret %q", s.key.Name)
	}
	if none := new(corev1.Secret); cmp.Or(latest, none).ResourceVersion != cmp.Or(s.stored, none).ResourceVersion {
		return s.changed()
	}
	return nil
}

func (s *Slot) changed() error {
	return fault.Waitingf("waiting to read Secret %q again, since it has just changed", s.key.Name)
}

// Remove deletes the Secret if it is ours.
func (s *Slot) Remove(ctx context.Context) error {
	if last := scope.Recall[lastOwned](ctx); last.name == s.key.Name {
		last.name = ""
	}
	if !s.ours || meta.WasDeleted(s.stored) {
		return nil
	}
	err := s.writer.client.Delete(ctx, s.stored, client.Preconditions{UID: &s.stored.UID})
	if kerrors.IsConflict(err) {
		return s.changed()
	}
	return errors.Wrapf(client.IgnoreNotFound(err), "cannot delete Secret %q", s.key.Name)
}
