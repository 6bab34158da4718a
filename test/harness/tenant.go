package harness

import (
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Tenant returns e as a user who has the role edit in one namespace, and nothing else.
// Only the client differs: Meta and $NS still stand for the test's namespace.
func (e *Env) Tenant(namespace string) *Env {
	e.Helper()
	user := "tenant-of-" + namespace
	e.Must(client.IgnoreAlreadyExists(e.Client.Create(e.Context(), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: user}, Rules: e.aggregate("edit")})))
	e.Must(client.IgnoreAlreadyExists(e.Client.Create(e.Context(), &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: user},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: user},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}},
	})))

	cfg := rest.CopyConfig(e.Admin)
	cfg.Impersonate.UserName = user
	tenant := *e
	cluster := *e.Cluster
	var err error
	cluster.Client, err = client.NewWithWatch(cfg, client.Options{Scheme: e.Client.Scheme(), Mapper: e.Client.RESTMapper()})
	e.Must(err)
	tenant.Cluster = &cluster
	// The authorizer learns of the role and its binding through a watch.
	e.Eventually(func() string {
		return Diff("the tenant may create Secrets", true, tenant.May(authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "create", Resource: "secrets"}))
	})
	return &tenant
}

// aggregate returns a ClusterRole's rules as Kubernetes' controller would fill them in,
// which not every test's cluster runs.
func (e *Env) aggregate(name string) []rbacv1.PolicyRule {
	e.Helper()
	all := &rbacv1.ClusterRoleList{}
	e.Must(e.Client.List(e.Context(), all))
	var rulesOf func(rbacv1.ClusterRole) []rbacv1.PolicyRule
	rulesOf = func(role rbacv1.ClusterRole) []rbacv1.PolicyRule {
		if role.AggregationRule == nil {
			return role.Rules
		}
		var rules []rbacv1.PolicyRule
		for _, term := range role.AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&term)
			e.Must(err)
			for _, part := range all.Items {
				if selector.Matches(labels.Set(part.Labels)) {
					rules = append(rules, rulesOf(part)...)
				}
			}
		}
		return rules
	}
	return rulesOf(all.Items[slices.IndexFunc(all.Items, func(r rbacv1.ClusterRole) bool { return r.Name == name })])
}

// May reports whether the API server lets e's client do something.
func (e *Env) May(do authorizationv1.ResourceAttributes) bool {
	e.Helper()
	review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &do}}
	e.Create(review)
	return review.Status.Allowed
}
