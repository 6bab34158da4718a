package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	guestIndices = `indices: [{patterns: ["$NS-guest.*"], privileges: [read]}]`
	allIndices   = `indices: [{patterns: ["*"], privileges: [read]}]`
)

// guest adds a second namespace, and returns the edit that puts an Association there.
func (e *search) guest() func(*association) {
	e.AddNamespace(e.Namespace + "-guest")
	return func(a *association) {
		a.Namespace = e.Namespace + "-guest"
		if ref := a.Spec.ForProvider.TargetRef; ref.Namespace == "" {
			ref.Namespace = e.Namespace
		}
	}
}

// grant gives the guests a verb on a resource of a namespace, and returns the Role.
func (e *search) grant(namespace, verb, resource string) *rbacv1.Role {
	e.Helper()
	groups := []string{searchv1alpha1.Group, "elasticsearch.k8s.elastic.co", "kibana.k8s.elastic.co"}
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: verb + "-"}, Rules: []rbacv1.PolicyRule{{APIGroups: groups, Resources: []string{resource}, Verbs: []string{verb}}}}
	e.Create(role)
	e.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: role.Name}, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + e.Namespace + "-guest"}},
	})
	return role
}

func TestUseAndEscalate(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	guest := e.guest()
	none, own := e.associate("none", "credential: {type: None}", guest), e.associate("own", "credential: {cluster: [monitor], "+guestIndices+"}", guest)
	for _, a := range []*association{none, own} {
		e.Await(a, refused("may not use"), pending("verb use"))
		e.Check(harness.Diff("what a stranger learns", searchv1alpha1.AssociationObservation{}, a.Status.AtProvider))
		e.Check(harness.Diff("a stranger's Secret", nil, e.login(a)))
	}
	e.Check(harness.Diff("calls for strangers", 0, server.Count(sim.Call{})))

	e.grant(e.Namespace, "use", "searchclusters")
	e.AwaitSettled(none, own)
	e.awaitRead(e.login(own), "$NS-guest.x", 200)
	e.awaitRead(e.login(own), "$NS.x", 403)

	wide := []*association{
		e.associate("all", "credential: {"+allIndices+"}", guest),
		e.associate("role", "credential: {roles: [superuser]}", guest),
		e.associate("token", mintings["ServiceToken"].credential, guest),
	}
	for _, a := range wide {
		e.Await(a, refused("may not escalate"))
	}
	e.awaitLeft(server, 2)
	e.grant(e.Namespace, "escalate", "searchclusters")
	for _, a := range wide {
		e.AwaitSettled(a)
	}
	e.awaitRead(e.login(wide[0]), "$NS.x", 200)
}

func TestWithdrawnGrantEndsTheCredential(t *testing.T) {
	each(t, mintings, func(e *search, tc minting) {
		e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
		_, server := e.logs(tc.dialect)
		use := e.grant(e.Namespace, "use", "searchclusters")
		e.grant(e.Namespace, "escalate", "searchclusters")
		a := e.established("app", tc.credential, e.guest())
		old := e.login(a)
		e.Annotate(a, v1alpha1.AnnotationRotate, "1")
		current, secret := e.awaitNew(a, old), e.secretOf(a)

		// The guest hides what it can: its type, its record, and itself.
		e.patch(a, "{metadata: {annotations: {"+meta.AnnotationKeyReconciliationPaused+": 'true'}}, spec: {forProvider: {credential: {type: None, indices: null, serviceAccount: null}}}}")
		e.Await(a, harness.Not(synced, xpv2.ReasonReconcilePaused))
		e.Edit(secret, func() {
			secret.Annotations["appstack.crossplane.io/rotation"] = `{"v":1,"published":"ServiceToken/no/such/token"}`
		})
		e.Delete(use)
		e.AwaitGone(secret)
		e.awaitLeft(server, 0)
		e.awaitRead(old, tc.index, 401)
		e.awaitRead(current, tc.index, 401)
		e.Await(a, refused(), pending())
		e.Eventually(func() string {
			e.Must(e.Reload(a))
			return harness.Diff("what is still shown", searchv1alpha1.AssociationObservation{}, a.Status.AtProvider)
		})
	})
}

func TestPausingDoesNotKeepAWideCredential(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	_, server := e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	a := e.established("app", "credential: {"+guestIndices+"}", e.guest())
	user, widen := e.login(a), sim.Call{Op: "PUT", Scope: searchsim.Roles}

	// The guest narrows and pauses while the role is being widened, so that pass saves no status.
	e.Cleanup(server.Inject(sim.Fault{On: widen, Times: 1, Delay: time.Second}))
	e.patch(a, forProvider("credential: {"+allIndices+"}"))
	e.Eventually(func() string { return harness.Diff("writes of the role", 2, server.Count(widen)) })
	e.patch(a, "{metadata: {annotations: {"+meta.AnnotationKeyReconciliationPaused+": 'true'}}, "+forProvider("credential: {"+guestIndices+"}")+"}")
	e.awaitRead(user, "$NS.x", 200)
	e.Delete(escalate)
	e.awaitRead(user, "$NS.x", 401)

	e.Annotate(a, meta.AnnotationKeyReconciliationPaused, "")
	e.awaitRead(e.awaitNew(a, user), "$NS-guest.x", 200)
}

func TestWideKeyEndsWithoutItsSuccessor(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll), revokingAfter(12*time.Second))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	a := e.established("app", "credential: {type: APIKey, "+allIndices+"}, rotation: {overlap: 999d}", e.guest())
	wide := e.login(a)
	e.patch(a, forProvider("credential: {"+guestIndices+"}"))
	narrow := e.awaitNew(a, wide)
	e.Delete(escalate)
	e.Await(a, harness.Not(v1alpha1.TypeAuthorized, "Lingering", "may not escalate"))
	e.awaitRead(wide, "$NS.x", 401)
	e.Await(a, harness.Is(v1alpha1.TypeAuthorized, "Granted"))
	e.awaitRead(narrow, "$NS-guest.x", 200)
}

func TestNarrowingInTimeKeepsTheUser(t *testing.T) {
	e := newSearch(t)
	e.start(harness.Poll(fastPoll))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	a := e.established("app", "credential: {"+allIndices+"}", e.guest())
	l := e.login(a)
	e.Delete(escalate)
	e.Await(a, refused("escalate"), harness.Is(ready, "Established"))
	e.patch(a, forProvider("credential: {"+guestIndices+"}"))
	e.awaitRead(l, "$NS.x", 403)
	e.awaitRead(l, "$NS-guest.x", 200)
	e.Eventually(func() string {
		e.Must(e.Reload(a))
		return harness.Diff("privileged", false, a.Status.AtProvider.Privileged)
	})
}

func TestOwnKibanaDoesNotEscapeTheReview(t *testing.T) {
	t.Parallel()
	e := searchIn(harness.New(t))
	guest, own := e.guest(), e.Namespace+"-guest"
	e.startOperators(e.Env, own)
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	server := e.elasticsearch(e.Namespace, "logs")
	e.kibana(own, "elasticsearchRef: {namespace: $NS, name: logs}")
	a := e.associate("app", "targetRef: {kind: Kibana, namespace: $NS-guest, name: kb}", guest)
	e.Await(a, refused("elasticsearches"))
	forger := e.associate("forger", "targetRef: {kind: Kibana, namespace: $NS-guest, name: none}, credential: {type: None}", guest,
		noted[*association](searchv1alpha1.AnnotationElasticsearch, e.Namespace+"/logs"))
	e.Await(forger, refused("elasticsearches"), pending("may not use"))
	e.Delete(forger)
	e.AwaitGone(forger)
	use := e.grant(e.Namespace, "use", "elasticsearches")
	e.Await(a, harness.Is(ready, "Established"))
	e.Check(lacks("the refusal", fmt.Sprint(e.TryEdit(a, func() { a.Spec.ProviderConfigReference.Name = "broken" })), "only this config can revoke it"))

	e.Edit(a, func() {
		a.Annotations = map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}
	})
	e.kibana(own, "elasticsearchRef: {name: nothing}")
	e.Delete(use)
	e.awaitLeft(server, 0)
}

func TestSearchAddressesAreTenants(t *testing.T) {
	e := newSearch(t)
	e.start(func(o *provider.Options) { o.AllowLoopback = false })
	server, _ := e.elsewhere(searchsim.Elasticsearch)
	e.logs(eck, func(c *searchCluster) { c.Spec.ForProvider.URL = server.URL })
	e.Await(e.associate("described", toExt), failed("--allow-loopback"))
	e.Await(e.associate("owned", ""), failed("--allow-loopback"))
	e.Check(harness.Diff("calls", 0, server.Count(sim.Call{})))
}

func TestGuestOutlivesTheHostsNamespace(t *testing.T) {
	e := newSearch(t)
	e.NeedGarbageCollection()
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	a := e.established("app", "", e.guest())
	secret := e.secretOf(a)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.AwaitGone(namespace)
	e.AwaitGone(secret)
	e.Delete(a)
	e.AwaitGone(a)
}
