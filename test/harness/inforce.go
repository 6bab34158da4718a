package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/cluster"
	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/internal/sandbox/controlplane"
)

// The API server learns of RBAC and of admission policies through watches, some time after it has
// stored them. A watch keeps the order of changes. So the waits in this file create a marker of
// the same kinds: once that is in force, so is every earlier change.

func newMarker() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: fmt.Sprint("marker-", serial.Add(1))}
}

// awaitInForce waits for those of the objects that are RBAC or admission policies.
func (e *Env) awaitInForce(changed ...client.Object) {
	e.Helper()
	var hasRBAC, hasPolicy bool
	for _, obj := range changed {
		kind, err := e.admin.GroupVersionKindFor(obj)
		e.Must(err)
		hasRBAC = hasRBAC || kind.Group == rbacv1.GroupName
		hasPolicy = hasPolicy || strings.HasPrefix(kind.Kind, "ValidatingAdmissionPolicy")
	}
	if hasRBAC {
		e.AwaitRBAC()
	}
	if hasPolicy {
		e.awaitPolicies()
	}
}

// ApplyRBAC applies the RBAC in the folder cluster, and waits until it is in force.
func ApplyRBAC(ctx context.Context, c *sandbox.Cluster) error {
	rbac, err := sandbox.Load(cluster.RBAC)
	if err != nil {
		return err
	}
	if err := sandbox.Apply(ctx, c.Client, rbac...); err != nil {
		return err
	}
	return awaitRBAC(ctx, c.Client)
}

// AwaitRBAC waits until every change to a role or a binding so far is in force. Create, Delete and
// Apply do so by themselves. It does not wait for an aggregated role to be filled in.
func (e *Env) AwaitRBAC() {
	e.Helper()
	e.Must(awaitRBAC(e.Context(), e.admin))
}

func awaitRBAC(ctx context.Context, admin client.Client) error {
	clusterWide := newMarker()
	namespaced := metav1.ObjectMeta{Namespace: controlplane.ProviderNamespace, Name: clusterWide.Name}
	user := clusterWide.Name
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}
	allow := func(verb string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"markers"}, Verbs: []string{verb}}}
	}
	markers := []client.Object{
		&rbacv1.Role{ObjectMeta: namespaced, Rules: allow("get")},
		&rbacv1.RoleBinding{ObjectMeta: namespaced, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: user}, Subjects: subjects},
		&rbacv1.ClusterRole{ObjectMeta: clusterWide, Rules: allow("list")},
		&rbacv1.ClusterRoleBinding{ObjectMeta: clusterWide, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user}, Subjects: subjects},
	}
	for _, marker := range markers {
		if err := admin.Create(ctx, marker); err != nil {
			return errors.Wrap(err, "cannot create a marker")
		}
	}
	for _, verb := range []string{"get", "list"} {
		do := &authorizationv1.ResourceAttributes{Namespace: namespaced.Namespace, Verb: verb, Resource: "markers"}
		err := wait.PollUntilContextTimeout(ctx, minInterval, timeout, true, func(ctx context.Context) (bool, error) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: do}}
			err := admin.Create(ctx, review)
			return review.Status.Allowed, err
		})
		if err != nil {
			return errors.Wrap(err, "RBAC has not come into force")
		}
	}
	for _, marker := range markers {
		if err := admin.Delete(ctx, marker); err != nil {
			return errors.Wrap(err, "cannot delete a marker")
		}
	}
	return nil
}

// awaitPolicies waits until every change to an admission policy or its binding so far is in force.
func (e *Env) awaitPolicies() {
	e.Helper()
	marker := newMarker()
	marked := map[string]string{"marker": marker.Name}
	policy := &registrationv1.ValidatingAdmissionPolicy{ObjectMeta: marker, Spec: registrationv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &registrationv1.MatchResources{
			ObjectSelector: &metav1.LabelSelector{MatchLabels: marked},
			ResourceRules: []registrationv1.NamedRuleWithOperations{{RuleWithOperations: registrationv1.RuleWithOperations{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
			}}},
		},
		Validations: []registrationv1.Validation{{Expression: "false", Message: "refused by the marker"}},
	}}
	binding := &registrationv1.ValidatingAdmissionPolicyBinding{ObjectMeta: marker, Spec: registrationv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName:        marker.Name,
		ValidationActions: []registrationv1.ValidationAction{registrationv1.Deny},
	}}
	awaitRefusal := func(want bool) {
		e.Helper()
		e.Eventually(func() string {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: controlplane.ProviderNamespace, Name: marker.Name, Labels: marked}}
			err := e.admin.Create(e.Context(), probe, client.DryRunAll)
			refused := strings.Contains(fmt.Sprint(err), "refused by the marker")
			if err != nil && !refused {
				return err.Error()
			}
			return Diff("the marker is in force", want, refused)
		})
	}

	e.Must(e.admin.Create(e.Context(), policy))
	e.Must(e.admin.Create(e.Context(), binding))
	awaitRefusal(true)
	// The API server reads the policies one by one, so it may have missed an earlier one and still
	// found the marker. It reads them all again to drop the marker.
	e.Must(e.admin.Delete(e.Context(), binding))
	e.Must(e.admin.Delete(e.Context(), policy))
	awaitRefusal(false)
}
