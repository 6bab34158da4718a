package install

import (
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// These field managers make the writes that are not applies. They are stored formats.
const (
	MarkManager   = "provider-appstack-marks"
	RepairManager = "provider-appstack-repair"
)

// InheritFields returns o's managedFields with those of earlier installers moved to manager, or
// nil if there are none. Otherwise an apply could never remove a field that they set.
func InheritFields(o *object, manager string) ([]metav1.ManagedFieldsEntry, error) {
	entries := o.GetManagedFields()
	if !slices.ContainsFunc(entries, isInherited) {
		return nil, nil
	}
	var others []metav1.ManagedFieldsEntry
	all := &fieldpath.Set{}
	for _, e := range entries {
		if !isApplyBy(e, manager) && !isInherited(e) {
			others = append(others, e)
			continue
		}
		fields, err := fieldsOf(e)
		if err != nil {
			return nil, errors.Wrapf(err, "cannot read the fields of %s", e.Manager)
		}
		all = all.Union(fields)
	}
	encoded, err := all.ToJSON()
	return append(others, metav1.ManagedFieldsEntry{
		Manager: manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: o.GetAPIVersion(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(encoded)),
	}), errors.Wrap(err, "cannot encode the inherited fields")
}

func isInherited(e metav1.ManagedFieldsEntry) bool {
	predecessors := []string{"istio-operator", "helm", RepairManager}
	return e.Subresource == "" && e.FieldsV1 != nil && slices.Contains(predecessors, e.Manager)
}

func isApplyBy(e metav1.ManagedFieldsEntry, manager string) bool {
	return e.Manager == manager && e.Operation == metav1.ManagedFieldsOperationApply && e.FieldsV1 != nil
}

// adoptedRelease returns the Helm release from which an object is being adopted. Anyone who can
// edit an object can annotate it, so a namespaced object counts only for its own namespace.
func (s *LiveState) adoptedRelease(ref Ref) (HelmRelease, bool) {
	o := s.Objects[ref]
	record, _ := s.record(ref)
	if o == nil || s.Claim.Adopt == "" || Marked(o) || len(record.Holders) > 0 {
		return HelmRelease{}, false
	}
	r := helmReleaseOf(o)
	return r, r.Namespace != "" && r.Name != "" && (ref.Namespace == "" || ref.Namespace == r.Namespace)
}

func helmReleaseOf(o metav1.Object) HelmRelease {
	annotations := o.GetAnnotations()
	return HelmRelease{Namespace: annotations["meta.helm.sh/release-namespace"], Name: annotations["meta.helm.sh/release-name"]}
}
