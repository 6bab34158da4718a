package lifecycle

import (
	"maps"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
)

// edited passes the changes to a resource that call for a pass.
func edited() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld, e.ObjectNew
		return before.GetGeneration() != after.GetGeneration() ||
			before.GetUID() != after.GetUID() ||
			!maps.Equal(before.GetLabels(), after.GetLabels()) ||
			!maps.Equal(inputAnnotations(before), inputAnnotations(after)) ||
			meta.WasDeleted(after) && !slices.Equal(before.GetFinalizers(), after.GetFinalizers())
	}}
}

// inputAnnotations leaves out those that every Create rewrites, which would
// otherwise cut its backoff short. A failed one may also take back the account.
func inputAnnotations(o client.Object) map[string]string {
	annotations := maps.Clone(o.GetAnnotations())
	delete(annotations, meta.AnnotationKeyExternalCreatePending)
	delete(annotations, meta.AnnotationKeyExternalCreateFailed)
	delete(annotations, meta.AnnotationKeyExternalCreateSucceeded)
	if meta.GetExternalName(o) == "" {
		delete(annotations, v1alpha1.AnnotationAccount)
	}
	return annotations
}
