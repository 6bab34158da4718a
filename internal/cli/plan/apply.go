package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/pkg/errors"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/cli/validate"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// strict refuses unknown fields, as kubectl does.
const strict = client.FieldValidation(metav1.FieldValidationStrict)

// valueType matches the words with which the API server begins the message of a CEL rule.
var valueType = regexp.MustCompile(`^Invalid value: "(object|array|string|integer|boolean)": `)

func errGivenTwice(first, second validate.Document) error {
	return errors.Errorf("%s is in both %s and %s; keep one", first.Key, first.Source.At(""), second.Source.At(""))
}

// apply sets the resource as the API server would store it, and the fields that change.
func (p *planner) apply(ctx context.Context, e *edit, document validate.Document, schemaErrors []string) error {
	verb, dryRun := "patch", p.dryRunEdit
	if e.before == nil {
		verb, dryRun = "create", p.dryRunCreate
	}
	after, err := dryRun(ctx, e, document)
	if err == nil {
		e.after = after
		return e.listChanges(after)
	}
	if err := p.reject(ctx, e, verb, err); err != nil {
		return err
	}
	if len(schemaErrors) > 0 {
		// These have a line and a fix, and quote no value that may be secret.
		e.Effects = schemaErrors
	}
	return e.listRejectedChanges(document)
}

func (p *planner) dryRunCreate(ctx context.Context, e *edit, document validate.Document) (client.Object, error) {
	created := document.Manifest.DeepCopy()
	err := p.cluster.Create(ctx, created, client.DryRunAll, strict)
	if kerrors.IsNotFound(err) && document.Object != nil && p.createsNamespace(e.Namespace) {
		e.unknownf("Namespace %s does not exist yet, so the cluster's admission policies were not asked.", e.Namespace)
		return document.Object, nil
	}
	if err != nil {
		return nil, err
	}
	after := e.key.Kind.New()
	return after, runtime.DefaultUnstructuredConverter.FromUnstructured(created.Object, after)
}

func (p *planner) createsNamespace(name string) bool {
	return slices.ContainsFunc(p.files.Others, func(r input.Resource) bool {
		return r.Kind() == "Namespace" && tree.Read[string](r.Node, "metadata.name") == name
	})
}

func (p *planner) dryRunEdit(ctx context.Context, e *edit, document validate.Document) (client.Object, error) {
	return p.dryRunOver(ctx, e.before, document.Manifest, e.key.Kind.New())
}

// dryRunOver applies a manifest as the object was last applied, since that decides which fields it
// removes. empty is an object of the same type.
func (p *planner) dryRunOver(ctx context.Context, before client.Object, manifest *unstructured.Unstructured, empty client.Object) (client.Object, error) {
	after := empty
	after.SetNamespace(before.GetNamespace())
	after.SetName(before.GetName())
	encoded, err := json.Marshal(manifest.Object)
	if err != nil {
		return nil, err
	}
	last := lastApply(before)
	if p.FieldManager != "" || last.Operation == metav1.ManagedFieldsOperationApply {
		manager := client.FieldOwner(cmp.Or(p.FieldManager, last.Manager))
		return after, p.cluster.Patch(ctx, after, client.RawPatch(types.ApplyPatchType, encoded), client.DryRunAll, strict, manager, client.ForceOwnership)
	}
	patch, err := clientSidePatch(before, encoded)
	if err != nil || string(patch) == "{}" {
		return copyOf(before), err
	}
	return after, p.cluster.Patch(ctx, after, client.RawPatch(types.MergePatchType, patch), client.DryRunAll, strict)
}

// appliedFields matches the fields that only a whole manifest has. A tool that applies one annotation has none of them.
var appliedFields = regexp.MustCompile(`"f:(spec|data|stringData)"`)

// lastApply returns the entry of the last apply, on the server's side or the client's. It is empty if there was none.
func lastApply(o client.Object) metav1.ManagedFieldsEntry {
	var last metav1.ManagedFieldsEntry
	for _, entry := range o.GetManagedFields() {
		if entry.FieldsV1 == nil || entry.Subresource != "" {
			continue
		}
		fields := entry.FieldsV1.String()
		onServer := entry.Operation == metav1.ManagedFieldsOperationApply && appliedFields.MatchString(fields)
		onClient := entry.Operation == metav1.ManagedFieldsOperationUpdate && strings.Contains(fields, corev1.LastAppliedConfigAnnotation)
		if (onServer || onClient) && !entry.Time.Before(last.Time) {
			last = entry
		}
	}
	return last
}

// clientSidePatch returns what kubectl apply would send.
func clientSidePatch(before client.Object, manifest []byte) ([]byte, error) {
	current, err := json.Marshal(before)
	if err != nil {
		return nil, err
	}
	lastApplied := before.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	// kubectl puts its own annotation in each manifest, so that leaving out the others does not remove the provider's.
	manifest, err = jsonpatch.MergePatch(manifest, []byte(`{"metadata": {"annotations": {}}}`))
	if err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(lastApplied), manifest, current)
	return patch, errors.Wrapf(err, "cannot compare %s with its manifest", live.KeyOf(before))
}

// reject records the API server's refusal of a dry run. It returns an error if the run could not be made.
func (p *planner) reject(ctx context.Context, e *edit, verb string, failure error) error {
	right := live.Right{Verb: verb, Resource: e.key.Kind.Resource(), Namespace: e.Namespace}
	var status *kerrors.StatusError
	if !errors.As(failure, &status) || isOutage(status) {
		return errors.Wrapf(failure, "the dry run of %s failed", e.key)
	}
	// An admission policy answers Forbidden too.
	if kerrors.IsForbidden(failure) && !p.may(ctx, right, e.Name) {
		return fmt.Errorf("%w, which the dry run of %s needs", &live.ForbiddenError{Right: right}, e.key)
	}

	e.rejected = true
	e.after = e.before
	details := cmp.Or(status.ErrStatus.Details, &metav1.StatusDetails{})
	for _, cause := range details.Causes {
		message := valueType.ReplaceAllString(cause.Message, "")
		if cause.Field != "" && cause.Field != "<nil>" {
			message = shortField(cause.Field) + ": " + message
		}
		e.refuse(message)
	}
	switch {
	case kerrors.IsNotFound(failure) && e.before == nil:
		e.refuse("namespace " + e.Namespace + " does not exist; create it, or add its manifest to the files")
	case len(details.Causes) == 0:
		e.refuse(status.ErrStatus.Message)
	}
	return nil
}

// isOutage is false for the internal error with which a server-side apply refuses a field's name or type.
func isOutage(err *kerrors.StatusError) bool {
	wrongShape := strings.Contains(err.ErrStatus.Message, "failed to create typed patch object")
	serverFailed := err.ErrStatus.Code >= 500 && !wrongShape
	return serverFailed || kerrors.IsUnauthorized(err) || kerrors.IsTooManyRequests(err)
}

// may reports whether the user has a right.
func (p *planner) may(ctx context.Context, right live.Right, name string) bool {
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: right.Verb, Group: right.Resource.Group, Resource: right.Resource.Resource, Namespace: right.Namespace, Name: name,
		},
	}}
	return p.cluster.Create(ctx, review) == nil && review.Status.Allowed
}

func (p *planner) schemaErrors() map[live.Key][]string {
	lines := map[live.Key][]string{}
	for _, f := range p.files.Findings {
		if f.Severity == validate.Error {
			lines[keyOf(f)] = append(lines[keyOf(f)], fmt.Sprintf("%s:%d: %s", f.File, f.Line, describe(f)))
		}
	}
	return lines
}

func copyOf(o client.Object) client.Object {
	copied, _ := o.DeepCopyObject().(client.Object)
	return copied
}
