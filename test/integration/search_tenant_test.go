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
	consumerIndices = `indices: [{patterns: ["$NS-consumer.*"], privileges: [read]}]`
	allIndices      = `indices: [{patterns: ["*"], privileges: [read]}]`
)

// consumer adds a second namespace, and returns the edit that puts an Association there.
func (e *search) consumer() func(*association) {
	e.AddNamespace(e.Namespace + "-consumer")
	return func(a *association) {
		a.Namespace = e.Namespace + "-consumer"
		if ref := a.Spec.ForProvider.TargetRef; ref.Namespace == "" {
			ref.Namespace = e.Namespace
		}
	}
}

// grant gives the consumers a verb on a resource of a namespace, and returns the Role.
func (e *search) grant(namespace, verb, resource string) *rbacv1.Role {
	e.Helper()
	groups := []string{searchv1alpha1.Group, "elasticsearch.k8s.elastic.co", "kibana.k8s.elastic.co", "apm.k8s.elastic.co"}
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: verb + "-"}, Rules: []rbacv1.PolicyRule{{APIGroups: groups, Resources: []string{resource}, Verbs: []string{verb}}}}
	e.Create(role)
	e.Create(&rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: role.Name}, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + e.Namespace + "-consumer"}},
	})
	return role
}

func TestTenantNeedsUseAndEscalateOnACluster(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	tenant, consumer := e.consumerTenant()
	none, own := tenant.associate("none", "credential: {type: None}", consumer), tenant.associate("own", "credential: {cluster: [monitor], "+consumerIndices+"}", consumer)
	for _, a := range []*association{none, own} {
		e.Await(a, denied("may not use"), pending("verb use"))
		e.Check(harness.Diff("what an unauthorized tenant learns", searchv1alpha1.AssociationObservation{}, a.Status.AtProvider))
		e.Check(harness.Diff("an unauthorized tenant's Secret", nil, e.login(a)))
	}
	e.Check(harness.Diff("calls for unauthorized tenants", 0, server.Count(sim.Call{})))

	e.grant(e.Namespace, "use", "searchclusters")
	e.AwaitSettled(none, own)
	e.awaitRead(e.login(own), "$NS-consumer.x", 200)
	e.awaitRead(e.login(own), "$NS.x", 403)

	privileged := []*association{
		tenant.associate("all", "credential: {"+allIndices+"}", consumer),
		tenant.associate("role", "credential: {roles: [superuser]}", consumer),
		tenant.associate("token", credentialCases["ServiceToken"].credential, consumer),
	}
	for _, a := range privileged {
		e.Await(a, denied("may not escalate"))
	}
	e.awaitLeft(server, 2)
	e.grant(e.Namespace, "escalate", "searchclusters")
	for _, a := range privileged {
		e.AwaitSettled(a)
	}
	e.awaitRead(e.login(privileged[0]), "$NS.x", 200)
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
	tenant, consumer := e.consumerTenant()
	none, user := tenant.associate("none", "targetRef: {kind: Kibana, name: kb}, credential: {type: None}", consumer), tenant.associate("user", "targetRef: {kind: Kibana, name: kb}", consumer)
	e.Await(none, denied("kibanas"))
	e.grant(e.Namespace, "use", "kibanas")
	for _, a := range []*association{none, user} {
		e.Await(a, denied("elasticsearches", far))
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

func TestTenantDenialStopsNewSearchCredentialsAtOnce(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	running := e.start(harness.Poll(fastPoll))
	_, server := e.logs(eck)
	use := e.grant(e.Namespace, "use", "searchclusters")
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "credential: {"+consumerIndices+"}", consumer)
	old, users := e.login(a), server.Users()
	e.Delete(use)
	e.Await(a, denied(), harness.Ready())
	tenant.Annotate(a, v1alpha1.AnnotationRotate, "1")
	running.AwaitReconciles(5, "app")
	e.Check(harness.Diff("users", users, server.Users()))
	e.awaitRead(old, "$NS-consumer.x", 200)

	e.grant(e.Namespace, "use", "searchclusters")
	e.awaitNew(a, old)
}

func TestTenantLastingDenialRevokesAnAssociation(t *testing.T) {
	t.Parallel()
	for name, tc := range credentialCases {
		t.Run(name, func(t *testing.T) {
			e := searchWithOperators(allNamespaces(t))
			e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
			_, server := e.logs(tc.operatorCase)
			use := e.grant(e.Namespace, "use", "searchclusters")
			e.grant(e.Namespace, "escalate", "searchclusters")
			tenant, consumer := e.consumerTenant()
			a := tenant.established("app", tc.credential, consumer)
			old := e.login(a)
			tenant.Annotate(a, v1alpha1.AnnotationRotate, "1")
			current, secret := e.awaitNew(a, old), e.secretOf(a)

			// The consumer hides what it can: it changes its type and its record, and pauses itself.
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
			e.Await(a, denied(), pending())
			e.Eventually(func() string {
				e.Must(e.Reload(a))
				return harness.Diff("what is still shown", searchv1alpha1.AssociationObservation{}, a.Status.AtProvider)
			})
		})
	}
}

func TestTenantCannotKeepAPrivilegedCredentialByPausing(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	_, server := e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "credential: {"+consumerIndices+"}", consumer)
	user, putRole := e.login(a), sim.Call{Op: "PUT", Scope: searchsim.Roles}

	// The consumer drops the privileges and pauses while they are being added to the role, so
	// that reconcile saves no status.
	e.Cleanup(server.Inject(sim.Fault{On: putRole, Times: 1, Delay: time.Second}))
	tenant.patch(a, forProvider("credential: {"+allIndices+"}"))
	e.Eventually(func() string { return harness.Diff("writes of the role", 2, server.Count(putRole)) })
	tenant.patch(a, "{metadata: {annotations: {"+meta.AnnotationKeyReconciliationPaused+": 'true'}}, "+forProvider("credential: {"+consumerIndices+"}")+"}")
	e.awaitRead(user, "$NS.x", 200)
	e.Delete(escalate)
	e.awaitRead(user, "$NS.x", 401)

	tenant.Annotate(a, meta.AnnotationKeyReconciliationPaused, "")
	e.awaitRead(e.awaitNew(a, user), "$NS-consumer.x", 200)
}

func TestTenantLosesAPrivilegedKeyButNotItsSuccessor(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(12*time.Second))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "credential: {type: APIKey, "+allIndices+"}, rotation: {overlap: 999d}", consumer)
	privileged := e.login(a)
	tenant.patch(a, forProvider("credential: {"+consumerIndices+"}"))
	unprivileged := e.awaitNew(a, privileged)
	e.Delete(escalate)
	e.Await(a, harness.Not(v1alpha1.TypeAuthorized, "Lingering", "may not escalate"))
	e.awaitRead(privileged, "$NS.x", 401)
	e.Await(a, harness.Is(v1alpha1.TypeAuthorized, "Granted"))
	e.awaitRead(unprivileged, "$NS-consumer.x", 200)
}

func TestTenantCannotKeepAPrivilegedCredentialThroughARestore(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	running := e.start()
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, consumer := e.consumerTenant()
	overlapping := map[*association]login{}
	for name, before := range map[string]string{
		"privileged-key":    "type: APIKey, " + allIndices,
		"privileged-user":   "type: User, " + allIndices,
		"privileged-role":   "type: User, roles: [superuser]",
		"unprivileged-key":  `type: APIKey, indices: [{patterns: ["$NS-consumer.x"], privileges: [read]}]`,
		"unprivileged-user": "type: User, cluster: [monitor], " + consumerIndices,
	} {
		a := tenant.established(name, "credential: {"+before+"}, rotation: {overlap: 999d}", consumer)
		overlapping[a] = e.login(a)
		tenant.patch(a, forProvider("credential: {type: APIKey, roles: null, cluster: null, "+consumerIndices+"}"))
		e.awaitNew(a, overlapping[a])
	}

	running.Stop()
	for a := range overlapping {
		e.Must(e.Client.Status().Patch(t.Context(), a, client.RawPatch(types.MergePatchType, []byte(`{"status": {"atProvider": null, "conditions": null}}`))))
	}
	e.Delete(escalate)
	e.start(revokingAfter(time.Second))
	for a, old := range overlapping {
		if strings.HasPrefix(a.Name, "privileged") {
			e.awaitRead(old, "$NS-consumer.x", 401)
			continue
		}
		e.AwaitSettled(a)
		e.Check(harness.Diff(a.Name+" is privileged", false, a.Status.AtProvider.Privileged))
		e.awaitRead(old, "$NS-consumer.x", 200)
	}
}

func TestTenantThatDropsPrivilegesInTimeKeepsItsUser(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	escalate := e.grant(e.Namespace, "escalate", "searchclusters")
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "credential: {"+allIndices+"}", consumer)
	l := e.login(a)
	e.Delete(escalate)
	e.Await(a, denied("escalate"), harness.Is(ready, "Established"))
	tenant.patch(a, forProvider("credential: {"+consumerIndices+"}"))
	e.awaitRead(l, "$NS.x", 403)
	e.awaitRead(l, "$NS-consumer.x", 200)
	e.Eventually(func() string {
		e.Must(e.Reload(a))
		return harness.Diff("privileged", false, a.Status.AtProvider.Privileged)
	})
}

func TestTenantCannotEscapeTheReviewByItsOwnKibana(t *testing.T) {
	t.Parallel()
	e := searchIn(harness.New(t))
	tenant, consumer := e.consumerTenant()
	own := e.Namespace + "-consumer"
	e.startOperators(e.Env, own)
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	server := e.elasticsearch(e.Namespace, "logs")
	// ECK adds its kinds to the role edit, which this cluster lacks.
	e.kibana(own, "elasticsearchRef: {namespace: $NS, name: logs}")
	a := tenant.associate("app", "targetRef: {kind: Kibana, namespace: $NS-consumer, name: kb}", consumer)
	e.Await(a, denied("elasticsearches"))
	forger := tenant.associate("forger", "targetRef: {kind: Kibana, namespace: $NS-consumer, name: none}, credential: {type: None}", consumer,
		withAnnotation[*association](searchv1alpha1.AnnotationElasticsearch, e.Namespace+"/logs"))
	e.Await(forger, denied("elasticsearches"), pending("may not use"))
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

func TestTenantOutlivesItsTargetsNamespace(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.NeedGarbageCollection()
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	e.logs(eck)
	e.grant(e.Namespace, "use", "searchclusters")
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "", consumer)
	secret := e.secretOf(a)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.AwaitGone(namespace)
	e.AwaitGone(secret)
	tenant.Delete(a)
	e.AwaitGone(a)
}
