package operatorsim

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// A reconciliation holds what one reconcile of one object works with.
type reconciliation struct {
	client.Client
	key
	*cluster

	operators *Operators
	object    *unstructured.Unstructured
}

// read decodes the object's spec or status.
func read[T any](rec *reconciliation, field string) (T, error) {
	var value T
	data, err := json.Marshal(rec.object.Object[field])
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// writeBack saves the whole object, as an operator does that holds it in Go types.
func (rec *reconciliation) writeBack(ctx context.Context, annotations map[string]string, rewrite func(spec tree)) error {
	next := rec.object.DeepCopy()
	if rec.kind.finalizer != "" {
		controllerutil.AddFinalizer(next, rec.kind.finalizer)
	}
	for name, value := range annotations {
		if _, set := next.GetAnnotations()[name]; !set {
			tree(next.Object).ensure("metadata.annotations")[name] = value
		}
	}
	// A CRD may prune or default what was rewritten, so each generation is rewritten only once.
	if next.GetGeneration() != rec.rewrittenGeneration {
		rewrite(tree(next.Object).ensure("spec"))
	}
	if !reflect.DeepEqual(next, rec.object) {
		if err := rec.Update(ctx, next); err != nil {
			return err
		}
	}
	rec.object, rec.rewrittenGeneration = next, next.GetGeneration()
	return nil
}

func report[T any](ctx context.Context, rec *reconciliation, status T) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil || reflect.DeepEqual(fields, rec.object.Object["status"]) {
		return err
	}
	rec.object.Object["status"] = fields
	return rec.Status().Update(ctx, rec.object)
}

type condition struct {
	Type    string      `json:"type"`
	Status  string      `json:"status"`
	Reason  string      `json:"reason,omitempty"`
	Message string      `json:"message,omitempty"`
	Since   metav1.Time `json:"lastTransitionTime"`
}

// newCondition keeps the time of an old condition that says the same.
func newCondition(old []condition, name string, holds bool) condition {
	c := condition{Type: name, Status: "False", Since: metav1.Now()}
	if holds {
		c.Status = "True"
	}
	if i := slices.IndexFunc(old, func(o condition) bool { return o.Type == name && o.Status == c.Status }); i >= 0 {
		c.Since = old[i].Since
	}
	return c
}

func (rec *reconciliation) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: rec.Namespace, Name: name}
}

func (rec *reconciliation) owner() []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(rec.object, rec.object.GroupVersionKind())}
}
