package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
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

func TestTenantNeedsUseAndEscalateOnACluster(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	tenant, guest := e.visitor()
	none, own := tenant.associate("none", "credential: {type: None}", guest), tenant.associate("own", "credential: {cluster: [monitor], "+guestIndices+"}", guest)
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
		tenant.associate("all", "credential: {"+allIndices+"}", guest),
		tenant.associate("role", "credential: {roles: [superuser]}", guest),
		tenant.associate("token", mintings["ServiceToken"].credential, guest),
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

// https://github.com/elastic/cloud-on-k8s/pull/9725
func TestTenantNeedsUseOnEachLinkOfAChain(t *testing.T) {
	t.Parallel()
	e := searchIn(harness.New(t))
	far := e.Namespace + "-far"
	e.AddNamespace(far)
	e.startOperators(e.Env, far)
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	server := e.elasticsearch(far, "logs")
	e.kibana(e.Namespace, "elasticsearchRef: {namespace: "+far+", name: logs}")
	tenant, guest := e.visitor()
	none, user := tenant.associate("none", "targetRef: {kind: Kibana, name: kb}, credential: {type: None}", guest), tenant.associate("user", "targetRef: {kind: Kibana, name: kb}", guest)
	e.Await(none, refused("kibanas"))
	e.grant(e.Namespace, "use", "kibanas")
	for _, a := range []*association{none, user} {
		e.Await(a, refused("elasticsearches", far))
		e.Check(harness.Diff("the Secret", nil, e.login(a)))
	}
	e.Check(harness.Diff("calls", 0, server.Count(sim.Call{})))

	use := e.grant(far, "use", "elasticsearches")
	e.AwaitSettled(none, user)
	secrets := []*corev1.Secret{e.secretOf(none), e.secretOf(user)}
	e.Delete(use)
	e.AwaitGone(secrets[0])
	e.AwaitGone(secrets[1])
	e.awaitLeft(server, 0)
}

func TestTenantRefusalStopsMintingSearchCredentialsAtOnce(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	running := e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	use := e.grant(e.Namespace, "use", "searchclusters")
	tenant, guest := e.visitor()
	a := tenant.established("app", "credential: {"+guestIndices+"}", guest)
	old, users := e.login(a), server.Users()
	e.Delete(use)
	e.Await(a, refused(), harness.Ready())
	tenant.Annotate(a, v1alpha1.AnnotationRotate, "1")
	running.AwaitReconciles(5, "app")
	e.Check(harness.Diff("users", users, server.Users()))
	e.awaitRead(old, "$NS-guest.x", 200)

	e.grant(e.Namespace, "use", "searchclusters")
	e.awaitNew(a, old)
}

func TestTenantLastingRefusalRevokesAnAssociation(t *testing.T) {
	t.Parallel()
	for name, tc := range mintings {
		t.Run(name, func(t *testing.T) {
			e := searchWithOperators(allNamespaces(t))
			e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
			_, server := e.logs(tc.dialect)
			use := e.grant(e.Namespace, "use", "searchclusters")
			e.grant(e.Namespace, "escalate", "searchclusters")
			tenant, guest := e.visitor()
			a := tenant.established("app", tc.credential, guest)
			old := e.login(a)
			tenant.Annotate(a, v1alpha1.AnnotationRotate, "1")
			current, secret := e.awaitNew(a, old), e.secretOf(a)

			// The guest hides what it can: its type, its record, and itself.
			tenant.patch(a, "{metadata: {annotations: {"+meta.AnnotationKeyReconciliationPaused+": 'true'}}, spec: {forProvider: {credential: {type: None, indices: null, serviceAccount: null}}}}")
			e.Await(a, harness.Not(synced, xpv2.ReasonReconcilePaused))
			tenant.Edit(secret, func() {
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
}

func TestTenantCannotKeepAWideCredentialByPausing(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	_, server := e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, guest := e.visitor()
	a := tenant.established("app", "credential: {"+guestIndices+"}", guest)
	user, widen := e.login(a), sim.Call{Op: "PUT", Scope: searchsim.Roles}

	// The guest narrows and pauses while the role is being widened, so that pass saves no status.
	e.Cleanup(server.Inject(sim.Fault{On: widen, Times: 1, Delay: time.Second}))
	tenant.patch(a, forProvider("credential: {"+allIndices+"}"))
	e.Eventually(func() string { return harness.Diff("writes of the role", 2, server.Count(widen)) })
	tenant.patch(a, "{metadata: {annotations: {"+meta.AnnotationKeyReconciliationPaused+": 'true'}}, "+forProvider("credential: {"+guestIndices+"}")+"}")
	e.awaitRead(user, "$NS.x", 200)
	e.Delete(escalate)
	e.awaitRead(user, "$NS.x", 401)

	tenant.Annotate(a, meta.AnnotationKeyReconciliationPaused, "")
	e.awaitRead(e.awaitNew(a, user), "$NS-guest.x", 200)
}

func TestTenantLosesAWideKeyButNotItsSuccessor(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(12*time.Second))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, guest := e.visitor()
	a := tenant.established("app", "credential: {type: APIKey, "+allIndices+"}, rotation: {overlap: 999d}", guest)
	wide := e.login(a)
	tenant.patch(a, forProvider("credential: {"+guestIndices+"}"))
	narrow := e.awaitNew(a, wide)
	e.Delete(escalate)
	e.Await(a, harness.Not(v1alpha1.TypeAuthorized, "Lingering", "may not escalate"))
	e.awaitRead(wide, "$NS.x", 401)
	e.Await(a, harness.Is(v1alpha1.TypeAuthorized, "Granted"))
	e.awaitRead(narrow, "$NS-guest.x", 200)
}

func TestTenantCannotKeepAWideCredentialThroughARestore(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	running := e.start()
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, guest := e.visitor()
	overlapping := map[*association]login{}
	for name, before := range map[string]string{
		"wide-key":    "type: APIKey, " + allIndices,
		"wide-user":   "type: User, " + allIndices,
		"wide-role":   "type: User, roles: [superuser]",
		"narrow-key":  `type: APIKey, indices: [{patterns: ["$NS-guest.x"], privileges: [read]}]`,
		"narrow-user": "type: User, cluster: [monitor], " + guestIndices,
	} {
		a := tenant.established(name, "credential: {"+before+"}, rotation: {overlap: 999d}", guest)
		overlapping[a] = e.login(a)
		tenant.patch(a, forProvider("credential: {type: APIKey, roles: null, cluster: null, "+guestIndices+"}"))
		e.awaitNew(a, overlapping[a])
	}

	running.Stop()
	for a := range overlapping {
		e.Must(e.Client.Status().Patch(t.Context(), a, client.RawPatch(types.MergePatchType, []byte(`{"status": {"atProvider": null, "conditions": null}}`))))
	}
	e.Delete(escalate)
	e.start(revokingAfter(time.Second))
	for a, old := range overlapping {
		if strings.HasPrefix(a.Name, "wide") {
			e.awaitRead(old, "$NS-guest.x", 401)
			continue
		}
		e.AwaitSettled(a)
		e.Check(harness.Diff(a.Name+" is privileged", false, a.Status.AtProvider.Privileged))
		e.awaitRead(old, "$NS-guest.x", 200)
	}
}

func TestTenantThatNarrowsInTimeKeepsItsUser(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, guest := e.visitor()
	a := tenant.established("app", "credential: {"+allIndices+"}", guest)
	l := e.login(a)
	e.Delete(escalate)
	e.Await(a, refused("escalate"), harness.Is(ready, "Established"))
	tenant.patch(a, forProvider("credential: {"+guestIndices+"}"))
	e.awaitRead(l, "$NS.x", 403)
	e.awaitRead(l, "$NS-guest.x", 200)
	e.Eventually(func() string {
		e.Must(e.Reload(a))
		return harness.Diff("privileged", false, a.Status.AtProvider.Privileged)
	})
}

func TestTenantCannotEscapeTheReviewByItsOwnKibana(t *testing.T) {
	t.Parallel()
	e := searchIn(harness.New(t))
	tenant, guest := e.visitor()
	own := e.Namespace + "-guest"
	e.startOperators(e.Env, own)
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	server := e.elasticsearch(e.Namespace, "logs")
	// ECK adds its kinds to the role edit, which this cluster lacks.
	e.kibana(own, "elasticsearchRef: {namespace: $NS, name: logs}")
	a := tenant.associate("app", "targetRef: {kind: Kibana, namespace: $NS-guest, name: kb}", guest)
	e.Await(a, refused("elasticsearches"))
	forger := tenant.associate("forger", "targetRef: {kind: Kibana, namespace: $NS-guest, name: none}, credential: {type: None}", guest,
		noted[*association](searchv1alpha1.AnnotationElasticsearch, e.Namespace+"/logs"))
	e.Await(forger, refused("elasticsearches"), pending("may not use"))
	tenant.Delete(forger)
	e.AwaitGone(forger)
	use := e.grant(e.Namespace, "use", "elasticsearches")
	e.Await(a, harness.Is(ready, "Established"))
	e.Check(lacks("the refusal", fmt.Sprint(tenant.TryEdit(a, func() { a.Spec.ProviderConfigReference.Name = "broken" })), "only this config can revoke it"))

	tenant.Edit(a, func() {
		a.Annotations = map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}
	})
	e.kibana(own, "elasticsearchRef: {name: nothing}")
	e.Delete(use)
	e.awaitLeft(server, 0)
}

func TestTenantOutlivesItsHostsNamespace(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.NeedGarbageCollection()
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	tenant, guest := e.visitor()
	a := tenant.established("app", "", guest)
	secret := e.secretOf(a)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.AwaitGone(namespace)
	e.AwaitGone(secret)
	tenant.Delete(a)
	e.AwaitGone(a)
}
