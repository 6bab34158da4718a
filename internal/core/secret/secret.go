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
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// The annotations on a Secret. They are stored formats.
const (
	annotationOwner = v1alpha1.Group + "/owner"
	annotationKind  = v1alpha1.Group + "/owner-kind"
	// annotationRecord holds the caller's record of what the data is.
	annotationRecord = v1alpha1.Group + "/rotation"
	// These two list the keys that came from Content, so that we can remove those that it drops.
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

// A Handle is one Secret as one reconcile read it. Its writes fail if the Secret has changed since.
type Handle struct {
	writer *Writer
	key    client.ObjectKey
	mg     resource.Managed
	claim  owner.Claim
	state  *State
	// stored is nil if the Secret does not exist.
	stored *corev1.Secret
	ours   bool
}

// State is what a resource remembers of its Secret between reconciles.
type State struct {
	// uid identifies the Secret even after an edit has stripped all of its metadata.
	uid types.UID
	// The rest is what was last written, for Repair.
	name, record string
	content      kube.Packed
}

// Open reads a Secret of mg's namespace, and enqueues mg when that Secret changes.
func (w *Writer) Open(ctx context.Context, mg resource.Managed, claim owner.Claim, name string, state *State) (*Handle, error) {
	h := &Handle{writer: w, key: client.ObjectKey{Namespace: mg.GetNamespace(), Name: name}, mg: mg, claim: claim, state: state}
	stored, err := w.secrets.Get(ctx, h.key)
	if err != nil {
		return h, errors.Wrapf(client.IgnoreNotFound(err), "cannot get Secret %q", name)
	}
	h.read(stored)
	return h, nil
}

func (h *Handle) read(stored *corev1.Secret) {
	mark := owner.Mark(stored.Annotations[annotationOwner])
	hasOurMark := h.claim.Owns(mark) && stored.Annotations[annotationKind] == h.kind()
	wasStripped := stored.UID == h.state.uid && mark == "" && metav1.GetControllerOf(stored) == nil
	h.stored = stored
	h.ours = WrittenBy(stored, h.mg) || hasOurMark || wasStripped
	if h.ours {
		h.state.uid = stored.UID
	}
}

// CheckWritable returns why mg may not write a Secret that exists, or nil if it may.
func CheckWritable(stored *corev1.Secret, mg resource.Managed, claim owner.Claim) error {
	h := &Handle{key: client.ObjectKeyFromObject(stored), mg: mg, claim: claim, state: &State{}}
	h.read(stored)
	return h.CheckWritable()
}

// RecordOf returns the record on a Secret, whoever has written it.
func RecordOf(s metav1.Object) string { return s.GetAnnotations()[annotationRecord] }

func (h *Handle) kind() string { return h.mg.GetObjectKind().GroupVersionKind().Kind }

// Record returns the record on the Secret, or "" if it has none or is not ours.
func (h *Handle) Record() string {
	if !h.ours {
		return ""
	}
	return h.stored.Annotations[annotationRecord]
}

// Data returns what the Secret holds, or nil if it is not ours or does not exist.
func (h *Handle) Data() map[string][]byte {
	if !h.ours {
		return nil
	}
	return h.stored.Data
}

// Annotations returns the Secret's annotations, or nil if it is not ours or does not exist.
func (h *Handle) Annotations() map[string]string {
	if !h.ours {
		return nil
	}
	return h.stored.Annotations
}

// Exists reports whether there is a Secret, whoever owns it.
func (h *Handle) Exists() bool { return h.stored != nil }

// Controlled reports whether this very resource has written the Secret, and not its original before a restore.
func (h *Handle) Controlled() bool { return h.stored != nil && WrittenBy(h.stored, h.mg) }

// Checksum returns the checksum of a Secret that exists.
func (h *Handle) Checksum() string { return Checksum(h.stored) }

// CheckWritable returns why the Secret may not be written, or nil if it may.
func (h *Handle) CheckWritable() error {
	if h.stored == nil || h.ours {
		return nil
	}
	switch mark := h.stored.Annotations[annotationOwner]; {
	case mark != "":
		return fault.Invalidf("Secret %q belongs to %s %s; name another in writeConnectionSecretToRef, or delete it if that resource is gone", h.key.Name, h.stored.Annotations[annotationKind], mark)
	case h.stored.Type == corev1.SecretTypeServiceAccountToken:
		return fault.Invalidf("Secret %q is a ServiceAccount's token; name another in writeConnectionSecretToRef", h.key.Name)
	case !Adopts(h.mg):
		return fault.Invalidf(`Secret %q exists and was not made by this resource; name another in writeConnectionSecretToRef, or take it over with the annotation %s: "true"`, h.key.Name, v1alpha1.AnnotationAdoptSecret)
	case h.claim.ReadOnly:
		return fault.Invalidf("Secret %q is not taken over while this resource only observes; widen managementPolicies when you are ready", h.key.Name)
	default:
		return nil
	}
}

// DifferingKeys returns the sorted keys whose values writing c would change.
func (h *Handle) DifferingKeys(c Content) []string {
	have := cmp.Or(h.stored, &corev1.Secret{}).Data
	keys := sets.List(sets.KeySet(have).Union(sets.KeySet(c.Data)))
	return slices.DeleteFunc(keys, func(key string) bool {
		a, inA := have[key]
		b, inB := c.Data[key]
		return inA == inB && string(a) == string(b)
	})
}

// CheckType reports a type that c asks for and the Secret does not have.
func (h *Handle) CheckType(c Content) error {
	if h.stored == nil || c.Type == "" || c.Type == h.stored.Type {
		return nil
	}
	return fault.Invalidf("Secret %q has the type %s, which Kubernetes cannot change; delete the Secret to have it made again", h.key.Name, h.stored.Type)
}

// Write makes the Secret hold c and record, unless it does already.
func (h *Handle) Write(ctx context.Context, c Content, record string) error {
	if err := cmp.Or(h.CheckWritable(), c.Check()); err != nil {
		return err
	}
	want := h.build(c, record)
	var err error
	switch {
	case h.stored == nil:
		err = h.writer.client.Create(ctx, want)
	case !equality.Semantic.DeepEqual(want, h.stored):
		err = h.writer.client.Update(ctx, want)
	}
	switch {
	case err == nil:
		h.writer.secrets.Remember(want)
		h.stored = want
		h.ours = true
		*h.state = State{uid: want.UID, name: want.Name, record: record, content: c.pack()}
		return nil
	case kerrors.IsConflict(err), kerrors.IsAlreadyExists(err), kerrors.IsNotFound(err):
		// Confirm also refreshes the cached copy.
		if err := h.Confirm(ctx); err != nil {
			return err
		}
		return h.changed()
	case kerrors.IsInvalid(err) && want.Immutable != nil && *want.Immutable:
		return fault.Invalidf("Secret %q is immutable; delete it to have it made again", h.key.Name)
	case kerrors.IsInvalid(err):
		return fault.Invalidf("Kubernetes refuses Secret %q; give it the keys and values that its type, %s, demands", h.key.Name, want.Type)
	default:
		return errors.Wrapf(err, "cannot write Secret %q", h.key.Name)
	}
}

// Repair undoes an edit or a deletion from memory, so that it needs no external system.
// It leaves a Secret that has another record, such as a restored one, for the caller to check.
func (h *Handle) Repair(ctx context.Context) error {
	remembered := h.state.name == h.key.Name
	someoneElses := h.stored != nil && !h.ours
	hasOtherRecord := h.Record() != h.state.record && json.Valid([]byte(h.Record()))
	if !remembered || someoneElses || hasOtherRecord {
		return nil
	}
	return h.Write(ctx, unpack(h.state.content), h.state.record)
}

func (h *Handle) build(c Content, record string) *corev1.Secret {
	want := h.stored.DeepCopy()
	if want == nil {
		want = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: h.key.Namespace, Name: h.key.Name}, Type: cmp.Or(c.Type, resource.SecretTypeConnection)}
	}
	want.Data = c.Data
	meta.RemoveLabels(want, strings.Split(want.Annotations[annotationLabelKeys], ",")...)
	meta.RemoveAnnotations(want, strings.Split(want.Annotations[annotationAnnotationKeys], ",")...)
	meta.AddLabels(want, map[string]string{v1alpha1.LabelPublishedBy: h.kind()})
	meta.AddLabels(want, c.Labels)
	meta.AddAnnotations(want, map[string]string{annotationOwner: string(h.claim.Mark), annotationKind: h.kind(), annotationRecord: record})
	meta.AddAnnotations(want, c.Annotations)
	for annotation, set := range map[string]map[string]string{annotationLabelKeys: c.Labels, annotationAnnotationKeys: c.Annotations} {
		delete(want.Annotations, annotation)
		if len(set) > 0 {
			want.Annotations[annotation] = strings.Join(slices.Sorted(maps.Keys(set)), ",")
		}
	}

	SetOwner(want, h.mg)
	return want
}

// Confirm returns a wait unless the API server still has the Secret as it was read.
func (h *Handle) Confirm(ctx context.Context) error {
	latest, err := h.writer.secrets.GetUncached(ctx, h.key)
	if client.IgnoreNotFound(err) != nil {
		return errors.Wrapf(err, "cannot get Secret %q", h.key.Name)
	}
	if none := new(corev1.Secret); cmp.Or(latest, none).ResourceVersion != cmp.Or(h.stored, none).ResourceVersion {
		return h.changed()
	}
	return nil
}

func (h *Handle) changed() error {
	return fault.Waitingf("waiting to read Secret %q again, since it has just changed", h.key.Name)
}

// Forget keeps Repair from writing again what was last written.
func (h *Handle) Forget() {
	if h.state.name == h.key.Name {
		h.state.name = ""
	}
}

// Remove deletes the Secret if it is ours.
func (h *Handle) Remove(ctx context.Context) error {
	h.Forget()
	if !h.ours || meta.WasDeleted(h.stored) {
		return nil
	}
	err := h.writer.client.Delete(ctx, h.stored, client.Preconditions{UID: &h.stored.UID})
	if kerrors.IsConflict(err) {
		return h.changed()
	}
	if client.IgnoreNotFound(err) != nil {
		return errors.Wrapf(err, "cannot delete Secret %q", h.key.Name)
	}
	if len(h.stored.Finalizers) == 0 {
		h.stored = nil
		h.ours = false
	}
	return nil
}
