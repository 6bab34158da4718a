package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/providerappstack/provider-appstack/internal/core/owner"
)

// neverStored is a resourceVersion that no object has. An apply ignores it when it
// creates and conflicts otherwise, so an apply that carries it can only create.
const neverStored = "1"

// Apply does a forced server-side apply over the object that was read, which is nil if
// there was none. It returns a Waiting fault if the object has changed since.
func (n Namespace) Apply(ctx context.Context, r Resource, u, read *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return n.apply(ctx, r, u, read, nil)
}

// DryRunApply returns what Apply would store.
func (n Namespace) DryRunApply(ctx context.Context, r Resource, u, read *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return n.apply(ctx, r, u, read, []string{metav1.DryRunAll})
}

func (n Namespace) apply(ctx context.Context, r Resource, u, read *unstructured.Unstructured, dryRun []string) (*unstructured.Unstructured, error) {
	options := metav1.PatchOptions{FieldManager: owner.FieldManager, Force: new(true), DryRun: dryRun}
	return n.patch(ctx, r, u.GetName(), types.ApplyPatchType, withPrecondition(read, u.Object), options)
}

// Merge sends a JSON merge patch as another field manager, so that Apply's fields stay
// its own. It returns a Waiting fault if the object has changed since it was read.
func (n Namespace) Merge(ctx context.Context, r Resource, read *unstructured.Unstructured, manager string, patch map[string]any) (*unstructured.Unstructured, error) {
	return n.patch(ctx, r, read.GetName(), types.MergePatchType, withPrecondition(read, patch), metav1.PatchOptions{FieldManager: manager})
}

// DeleteUnchanged is like Delete, but returns a Waiting fault if the object has changed since it was read.
func (n Namespace) DeleteUnchanged(ctx context.Context, r Resource, o metav1.Object) error {
	return n.delete(ctx, r, o.GetName(), &metav1.Preconditions{UID: new(o.GetUID()), ResourceVersion: new(o.GetResourceVersion())})
}

func (n Namespace) patch(ctx context.Context, r Resource, name string, as types.PatchType, body map[string]any, options metav1.PatchOptions) (*unstructured.Unstructured, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, errors.Wrap(err, "cannot encode a patch")
	}
	stored, err := n.client(r).Patch(ctx, name, as, encoded, options)
	return stored, n.explain(err, "write", r)
}

// withPrecondition returns body with the resourceVersion of the object that was read.
func withPrecondition(read *unstructured.Unstructured, body map[string]any) map[string]any {
	var version string
	if read != nil {
		version = read.GetResourceVersion()
	}
	metadata := map[string]any{"resourceVersion": cmp.Or(version, neverStored)}
	given, _ := body["metadata"].(map[string]any)
	maps.Copy(metadata, given)
	body = maps.Clone(body)
	body["metadata"] = metadata
	return body
}
