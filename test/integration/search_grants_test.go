package integration

import (
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	lentCatalogue = `{namespaces: ["*-consumer"], indices: [{patterns: ["catalogue*", "logs-{namespace}-*"], privileges: [read]}]}`
	lentOrders    = `{namespaces: ["$NS-consumer"], indices: [{patterns: ["orders*"], privileges: [read]}]}`
)

func reading(pattern string) string {
	return `indices: [{patterns: ["` + pattern + `"], privileges: [read]}]`
}

// lending returns a cluster with some grants, on which the consumers have the verb use.
func (e *search) lending(grants string) *searchCluster {
	e.Helper()
	c, _ := e.logs(eck)
	e.patch(c, forProvider("grants: ["+grants+"]"))
	e.grant(e.Namespace, "use", "searchclusters")
	return c
}

func TestTenantGetsNoMoreThanAGrantLends(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	// With the default poll, only the watch on the cluster can bring the last change in time.
	e.start()
	c := e.lending(lentCatalogue + ", {namespaces: [other], presets: [Jaeger]}")
	tenant, consumer := e.consumerTenant()

	lent := e.login(tenant.established("lent", "credential: {"+reading("catalogue-2026*")+"}", consumer))
	e.awaitRead(lent, "catalogue-2026", 200)
	e.awaitRead(lent, "catalogue-2025", 403)
	own := tenant.established("own-logs", "credential: {type: APIKey, "+reading("logs-$NS-consumer-*")+"}", consumer)
	e.awaitRead(e.login(own), "logs-$NS-consumer-x", 200)
	tenant.established("shipper", "credential: {type: APIKey, preset: Filebeat, indexPrefix: $NS-consumer.logs}", consumer)

	wider := tenant.associate("wider", "credential: {"+reading("cat*")+"}", consumer)
	e.Await(wider, denied("may not escalate", `may not have read on "cat*"; ask for less, and keep to its own indices`, `read on "catalogue*"`, "spec.forProvider.grants"))
	writer := tenant.associate("writer", `credential: {indices: [{patterns: [catalogue], privileges: [read, write]}]}`, consumer)
	e.Await(writer, denied(`may not have write on "catalogue"`))
	jaeger := tenant.associate("jaeger", "credential: {preset: Jaeger}", consumer)
	e.Await(jaeger, denied("manage_index_templates"))

	e.patch(c, forProvider("grants: [{namespaces: [$NS-consumer], presets: [Jaeger]}]"))
	e.AwaitSettled(jaeger)
	e.awaitRead(e.login(jaeger), "jaeger-span", 200)
}

func TestTenantNeedsUseBesideAGrant(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start()
	c, _ := e.logs(eck)
	e.patch(c, forProvider("grants: ["+lentCatalogue+"]"))
	tenant, consumer := e.consumerTenant()
	a := tenant.associate("app", "credential: {"+reading("cat*")+"}", consumer)
	e.Await(a, denied("may not use"))
	e.Check(harness.Diff("it learns of the grants", false, strings.Contains(a.GetCondition(v1alpha1.TypeAuthorized).Message, "catalogue")))
}

func TestTenantCannotKeepRightsWhoseGrantIsGone(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	c := e.lending(lentCatalogue)
	tenant, consumer := e.consumerTenant()
	user := tenant.established("user", "credential: {"+reading("catalogue")+"}", consumer)
	paused := tenant.established("paused", "credential: {type: APIKey, "+reading("catalogue")+"}", consumer)
	own := tenant.established("own", "credential: {"+consumerIndices+"}", consumer)
	logins := map[*association]login{user: e.login(user), paused: e.login(paused)}
	ownLogin := e.login(own)

	// Its spec no longer shows the rights that its key has.
	tenant.patch(paused, "{metadata: {annotations: {"+meta.AnnotationKeyReconciliationPaused+": 'true'}}, "+forProvider("credential: {"+consumerIndices+"}")+"}")
	e.patch(c, forProvider("grants: null"))
	for a, l := range logins {
		e.awaitRead(l, "catalogue", 401)
		e.AwaitGone(e.secretOf(a))
	}
	e.awaitRead(ownLogin, "$NS-consumer.x", 200)

	e.patch(c, forProvider("grants: ["+lentCatalogue+"]"))
	e.awaitRead(e.awaitNew(user, logins[user]), "catalogue", 200)
}

func TestOldKeyEndsWithItsGrantAndItsSuccessorStays(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll))
	c := e.lending(lentCatalogue + ", " + lentOrders)
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "credential: {type: APIKey, "+reading("catalogue")+"}, rotation: {overlap: 999d}", consumer)
	old := e.login(a)
	tenant.patch(a, forProvider("credential: {"+reading("orders")+"}"))
	successor := e.awaitNew(a, old)
	e.awaitRead(old, "catalogue", 200)

	e.patch(c, forProvider("grants: ["+lentOrders+"]"))
	e.Await(a, harness.Not(v1alpha1.TypeAuthorized, "Lingering"))
	e.Step(3*time.Minute, a)
	e.awaitRead(old, "catalogue", 401)
	e.Await(a, harness.Is(v1alpha1.TypeAuthorized, "Granted"))
	e.awaitRead(successor, "orders", 200)
}

func TestEditBeyondAGrantKeepsTheLentRights(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	c := e.lending(lentCatalogue)
	tenant, consumer := e.consumerTenant()
	a := tenant.established("app", "credential: {"+reading("catalogue")+"}", consumer)
	first := e.login(a)
	tenant.patch(a, forProvider("credential: {"+allIndices+"}"))
	e.Await(a, harness.Invalid("the edit is refused", `read on "*"`), harness.Ready())
	e.awaitRead(first, "catalogue", 200)
	e.awaitRead(first, "orders", 403)

	e.patch(c, forProvider("grants: null"))
	e.awaitRead(first, "catalogue", 401)
}

func TestLentCredentialOutlivesARestore(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	running := e.start()
	e.lending(lentCatalogue)
	tenant, consumer := e.consumerTenant()
	logins := map[*association]login{}
	for name, kind := range map[string]string{"user": "User", "key": "APIKey"} {
		a := tenant.established(name, "credential: {type: "+kind+", "+reading("catalogue")+"}", consumer)
		logins[a] = e.login(a)
	}
	running.Stop()
	for a := range logins {
		e.Must(e.Client.Status().Patch(t.Context(), a, client.RawPatch(types.MergePatchType, []byte(`{"status": {"atProvider": null, "conditions": null}}`))))
	}
	running = e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	running.AwaitReconciles(5, "user", "key")
	for a, l := range logins {
		e.Await(a, harness.Is(v1alpha1.TypeAuthorized, "Granted"), harness.Ready())
		e.Check(harness.Diff("the credential of "+a.Name, l.secret(), e.login(a).secret()))
	}
	e.checkNoWrites(running, "user", "key")
}

// Neither spec can be carried out, so the role keeps the rights that the first one asked for.
func TestTenantCannotKeepLentRightsBehindAnUnusableSpec(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	running := e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	c, _ := e.logs(openSearch)
	const autoOps = "{namespaces: [$NS-consumer], presets: [AutoOps]}"
	e.patch(c, forProvider("grants: ["+lentCatalogue+", "+autoOps+"]"))
	e.grant(e.Namespace, "use", "searchclusters")
	tenant, consumer := e.consumerTenant()
	var logins []login
	for name, patch := range map[string]string{
		"not-offered": forProvider("credential: {preset: AutoOps, indices: null}"),
		"forged":      `{metadata: {annotations: {search.appstack.crossplane.io/permitted: '{"type":"User","preset":"AutoOps"}'}}, ` + forProvider("credential: {"+allIndices+"}") + "}",
	} {
		a := tenant.established(name, "credential: {"+reading("catalogue")+"}", consumer)
		logins = append(logins, e.login(a))
		tenant.patch(a, patch)
		e.Await(a, harness.Invalid())
	}
	running.AwaitReconciles(3, "not-offered", "forged")
	e.patch(c, forProvider("grants: ["+autoOps+"]"))
	for _, l := range logins {
		e.awaitRead(l, "catalogue", 401)
	}
}

func TestLettingGoOfAClusterWithdrawsNoGrant(t *testing.T) {
	e := searchWithOperators(allNamespaces(t))
	e.start(harness.Poll(fastPoll), revokingAfter(time.Second))
	c := e.lending(lentCatalogue)
	tenant, consumer := e.consumerTenant()
	protected := tenant.established("protected", "credential: {"+reading("catalogue")+"}", consumer)
	plain := tenant.established("plain", "credential: {"+reading("catalogue")+"}", consumer)
	kept, ended := e.login(protected), e.login(plain)
	tenant.Annotate(protected, v1alpha1.AnnotationProtected, "true")

	e.patch(c, "{spec: {managementPolicies: [Observe]}}")
	e.Delete(c)
	e.awaitRead(ended, "catalogue", 401)
	e.Await(protected, harness.Is(v1alpha1.TypeAuthorized, "Granted"), harness.Is(synced, "Waiting", "keeps the Secret"))
	e.awaitRead(kept, "catalogue", 200)
}
