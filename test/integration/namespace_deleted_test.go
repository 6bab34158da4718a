package integration

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/access"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// holdNamespace keeps the test's namespace in Terminating, once it is deleted, until release is called.
func holdNamespace(e *harness.Env) (release func()) {
	holder := &corev1.ConfigMap{ObjectMeta: e.Meta("holder")}
	holder.Finalizers = []string{"example.test/hold"}
	e.Create(holder)
	return func() { e.Edit(holder, func() { holder.Finalizers = nil }) }
}

func TestConsumersSayThatTheirTargetsNamespaceIsDeleted(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.NeedGarbageCollection()
		e.start(harness.Poll(fastPoll))
		mg := e.settledConsumer()
		holdNamespace(e.Env)
		e.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}})

		says := `namespace "` + e.Namespace + `" is being deleted`
		e.Await(mg, harness.Not(v1alpha1.TypeAuthorized, access.ReasonNamespaceDeleted, says), harness.Invalid(says))
		e.Check(harness.Diff("it asks for a RoleBinding", false, strings.Contains(mg.GetCondition(synced).Message, "RoleBinding")))
	})
}

func TestConsumerWithAClusterWideGrantSaysSoToo(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.NeedGarbageCollection()
		name := metav1.ObjectMeta{Name: e.Namespace}
		e.Create(&rbacv1.ClusterRole{ObjectMeta: name, Rules: e.use.Rules})
		e.Create(&rbacv1.ClusterRoleBinding{
			ObjectMeta: name,
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + e.Namespace + "-consumer"}},
		})
		e.start()
		mg := e.settledConsumer()
		holdNamespace(e.Env)
		e.Delete(&corev1.Namespace{ObjectMeta: name})
		e.Await(mg, harness.Is(v1alpha1.TypeAuthorized, "Granted", `namespace "`+e.Namespace+`" is being deleted`))
	})
}

func TestDeletedNamespaceIsToldWithAndWithoutTheRightToReadIt(t *testing.T) {
	e := allNamespaces(t)
	e.NeedGarbageCollection()
	provider, err := client.New(e.Provider, client.Options{Scheme: e.Client.Scheme(), Mapper: e.Client.RESTMapper()})
	e.Must(err)
	e.AddNamespace(e.Namespace + "-consumer")
	// A tenant may not read other namespaces, like a provider with an earlier release's RBAC.
	reviewers := []*access.Reviewer{access.NewReviewer(provider, provider), access.NewReviewer(provider, e.Tenant(e.Namespace+"-consumer").Client)}
	target := &access.Target{Links: []access.Link{{Verb: access.Use, Key: client.ObjectKey{Namespace: e.Namespace, Name: "db"}}}}
	awaitDenial := func(knewNamespace bool, says string) {
		t.Helper()
		for _, reviewer := range reviewers {
			e.Eventually(func() string {
				review := reviewer.Review(t.Context(), e.Namespace+"-consumer", target)
				e.Must(review.Err)
				reviewer.ExplainDenial(t.Context(), &review, knewNamespace)
				return lacks("the denial", review.Denial.Error(), says)
			})
		}
	}

	awaitDenial(true, "ask for a Role")
	release := holdNamespace(e)
	e.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}})
	awaitDenial(false, "is being deleted")
	release()
	awaitDenial(true, "has been deleted")
	awaitDenial(false, "ask for a Role")
}
