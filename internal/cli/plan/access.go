package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/core/access"
)

// checkAccess makes the provider's review of a target in another namespace. It reports whether
// the plan goes on. Either target is nil if the resource needs no rights.
func (p *planner) checkAccess(ctx context.Context, e *edit, before, after *access.Target) bool {
	if after == nil || after.Links[0].Key.Namespace == e.Namespace {
		return true
	}
	namespace := after.Links[0].Key.Namespace
	review, _ := p.reviews.get(fmt.Sprint(e.Namespace, after.ServiceAccount, after.Links), func() (access.Review, error) {
		return access.NewReviewer(p.cluster, p.cluster).Review(ctx, e.Namespace, after), nil
	})
	denial := cmp.Or(review.Denial, review.EditDenial)

	switch {
	case review.Err != nil && isGranted(e, before, after):
	case review.Err != nil:
		for _, link := range after.Links {
			e.unknownf("ServiceAccount %s needs the verb %s on %s %s. To check that, you need to create subjectaccessreviews.",
				cmp.Or(after.ServiceAccount, "default"), link.Verb, link.Resource, link.Key)
		}
	case denial == nil, review.OnlyOldCredential:
	case p.changesRBAC(ctx, namespace):
		e.unknownf("The files change roles or bindings, which may give a right that is missing now: %s.", denial)
	case review.Denial == nil:
		e.stopsAt(access.Decide(review, access.Consumer{}, p.Now).RefusedEdit)
		return false
	default:
		e.despitePause = true
		e.stopsAt(denial)
		if mg, _ := e.after.(credentialResource); mg.CredentialStatus().ID != "" {
			e.effectf("Its credential is revoked once that has lasted the provider's --revocation-delay.")
			p.secretGoes(ctx, e, mg.SecretName())
		}
		return false
	}
	return true
}

// isGranted reports whether the provider's last review covers all that the resource will need.
func isGranted(e *edit, before, after *access.Target) bool {
	mg, exists := e.before.(credentialResource)
	if !exists || before == nil || before.ServiceAccount != after.ServiceAccount {
		return false
	}
	authorized := mg.GetCondition(v1alpha1.TypeAuthorized).Status == corev1.ConditionTrue && !isRefused(mg)
	isNew := func(link access.Link) bool {
		return !slices.ContainsFunc(before.Links, func(had access.Link) bool { return had.Verb == link.Verb })
	}
	return authorized && !slices.ContainsFunc(after.Links, isNew)
}

// changesRBAC reports whether the files add or change a role or a binding that applies in a namespace.
func (p *planner) changesRBAC(ctx context.Context, namespace string) bool {
	changes, _ := p.rbacChanges.get(namespace, func() (bool, error) {
		return slices.ContainsFunc(p.files.Others, func(r input.Resource) bool {
			manifest := &unstructured.Unstructured{Object: r.Map()}
			if r.Kind() == "Role" || r.Kind() == "RoleBinding" {
				manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), p.Namespace))
			}
			applies := manifest.GetNamespace() == "" || manifest.GetNamespace() == namespace
			return r.Group() == rbacv1.GroupName && applies && !p.isApplied(ctx, manifest)
		}), nil
	})
	return changes
}

// isApplied reports whether the cluster has a role or a binding as its manifest has it.
func (p *planner) isApplied(ctx context.Context, manifest *unstructured.Unstructured) bool {
	type rights struct {
		Rules    []rbacv1.PolicyRule `json:"rules"`
		Subjects []rbacv1.Subject    `json:"subjects"`
		RoleRef  rbacv1.RoleRef      `json:"roleRef"`
	}
	var want, have rights
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(manifest.GroupVersionKind())
	err := cmp.Or(
		p.cluster.Get(ctx, client.ObjectKeyFromObject(manifest), stored),
		runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &want),
	)
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &have) != nil {
		return false
	}
	// This ignores the fields that the API server has filled in.
	return equality.Semantic.DeepDerivative(want, have)
}
