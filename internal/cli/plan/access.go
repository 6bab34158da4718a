package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/inventory"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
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
	if denial == nil && p.changeOfRBAC(ctx, namespace) == rbacEdited {
		e.unknownf("The files edit a role or a binding that applies in namespace %s. If that ends this resource's access there, its credential is revoked.", namespace)
	}

	switch {
	case review.Err != nil && isGranted(e, before, after):
	case review.Err != nil:
		for _, link := range after.Links {
			e.unknownf("ServiceAccount %s needs the verb %s on %s %s. To check that, you need to create subjectaccessreviews.",
				cmp.Or(after.ServiceAccount, "default"), link.Verb, link.Resource, link.Key)
		}
	case denial == nil, review.OnlyOldCredential:
	case p.changeOfRBAC(ctx, namespace) != rbacUnchanged:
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

// An rbacChange is what the files do to the roles and bindings that apply in a namespace.
type rbacChange int

const (
	rbacUnchanged rbacChange = iota
	// rbacAdded can give a right, and take none.
	rbacAdded
	rbacEdited
)

// changeOfRBAC takes "" for any namespace.
func (p *planner) changeOfRBAC(ctx context.Context, namespace string) rbacChange {
	change, _ := p.rbacChanges.get(namespace, func() (rbacChange, error) {
		change := rbacUnchanged
		for _, r := range p.files.Others {
			if r.Group() != rbacv1.GroupName {
				continue
			}
			manifest := &unstructured.Unstructured{Object: r.Map()}
			if r.Kind() == "Role" || r.Kind() == "RoleBinding" {
				manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), p.Namespace))
			}
			if namespace == "" || manifest.GetNamespace() == "" || manifest.GetNamespace() == namespace {
				change = max(change, p.compareRBAC(ctx, manifest))
			}
		}
		return change, nil
	})
	return change
}

// compareRBAC compares a role or a binding with the cluster's. One that cannot be read counts as edited.
func (p *planner) compareRBAC(ctx context.Context, manifest *unstructured.Unstructured) rbacChange {
	type rights struct {
		Rules    []rbacv1.PolicyRule `json:"rules"`
		Subjects []rbacv1.Subject    `json:"subjects"`
		RoleRef  rbacv1.RoleRef      `json:"roleRef"`
	}
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(manifest.GroupVersionKind())
	err := p.cluster.Get(ctx, client.ObjectKeyFromObject(manifest), stored)
	if kerrors.IsNotFound(err) {
		return rbacAdded
	}
	var want, have rights
	wantErr := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, &want)
	haveErr := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &have)
	for i := range min(len(want.Subjects), len(have.Subjects)) {
		// The API server fills in the API groups.
		want.Subjects[i].APIGroup = have.Subjects[i].APIGroup
	}
	want.RoleRef.APIGroup = have.RoleRef.APIGroup
	if cmp.Or(err, wantErr, haveErr) == nil && equality.Semantic.DeepEqual(want, have) {
		return rbacUnchanged
	}
	return rbacEdited
}

// mayChangeAccess reports whether the files' roles and bindings can change the result of a consumer's review.
func (p *planner) mayChangeAccess(ctx context.Context, mg live.Managed) bool {
	target, hasTarget := inventory.TargetOf(mg)
	if !hasTarget || target.Namespace == mg.GetNamespace() {
		return false
	}
	change := p.changeOfRBAC(ctx, target.Namespace)
	return change == rbacEdited || (change == rbacAdded && isRefused(mg))
}
