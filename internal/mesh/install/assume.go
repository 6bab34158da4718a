package install

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// Assume returns the state of a cluster that has a healthy mesh, and nothing else. It is for
// whoever cannot read the objects. If t is nil, the cluster is empty.
func Assume(claim owner.Claim, t *Target) (*LiveState, error) {
	s := &LiveState{Claim: claim, Objects: map[Ref]*object{}, IgnoredDifferences: map[Ref]string{}, assumed: true}
	if t == nil {
		return s, nil
	}
	s.Revision = t.Revision
	s.Claim.ReadOnly = false
	p, items := s.decideItems(t)
	s.Claim = claim

	inventory := Inventory{Holder: p.holder, Completed: t.Version}
	for _, it := range items {
		if it.write != nil {
			s.Objects[it.Ref] = asApplied(it.write.Body)
			inventory.Objects = append(inventory.Objects, it.Entry)
		}
	}
	s.Objects[s.InventoryRef(t.Namespace)] = inventory.configMap(t.Namespace)
	return s, s.ReadInventories(t.Namespace)
}

// asApplied returns an object with the managedFields that Dropped goes by, if client-go knows its kind.
func asApplied(body *object) *object {
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(body)
	if err != nil {
		return body
	}
	fields, err := typed.ToFieldSet()
	if err != nil {
		return body
	}
	encoded, err := fields.ToJSON()
	if err != nil {
		return body
	}
	stored := body.DeepCopy()
	stored.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager: owner.FieldManager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(string(encoded)),
	}})
	return stored
}
