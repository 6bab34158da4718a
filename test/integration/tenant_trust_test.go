package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	searchv1alpha1 "github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const privateMark = "test/private/name"

// claimingEdits returns the edits that adopt an unmarked object, and observe and take over a marked one.
func claimingEdits[T resource.Managed](unmarked, marked string) map[string]func(T) {
	return map[string]func(T){
		"adopt": withAnnotation[T](meta.AnnotationKeyExternalName, unmarked),
		"observe": func(mg T) {
			meta.SetExternalName(mg, marked)
			mg.SetManagementPolicies(policies("Observe"))
		},
		"take-over": withAnnotation[T](v1alpha1.AnnotationTakeOverFrom, privateMark),
	}
}

// checkClaimDenied also deletes mg, with the finalizer that it would have had if it were allowed.
// forge writes a status, which a tenant can do only with more than the role edit.
func checkClaimDenied(admin, tenant *harness.Env, mg resource.Managed, status func() string, forge func()) {
	admin.Helper()
	admin.Await(mg, harness.Invalid("trustedNamespaces"))
	if status() != "" || strings.Contains(mg.GetCondition(synced).Message, "private") {
		admin.Errorf("%s discloses another's object: %+v", mg.GetName(), mg)
	}
	tenant.Edit(mg, func() { mg.SetFinalizers([]string{managed.FinalizerName}) })
	admin.Eventually(func() string {
		admin.Must(admin.Reload(mg))
		forge()
		return harness.Diff("status write", nil, admin.Client.Status().Update(admin.Context(), mg))
	})
	tenant.Delete(mg)
	admin.AwaitGone(mg)
}

func TestTenantNeedsTrustToAdoptObserveOrTakeOver(t *testing.T) {
	t.Parallel()
	t.Run("FargateProfile", func(t *testing.T) {
		e := newEKS(t)
		e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
		e.seed("unmarked", nil)
		e.seed("marked", map[string]string{ownerTag: privateMark})
		e.Start()
		tenant := e.tenant()
		for name, claim := range claimingEdits[*profile]("unmarked", "marked") {
			p := tenant.profile(name, unnamed, claim)
			checkClaimDenied(e.Env, tenant.Env, p, func() string { return p.Status.AtProvider.Name }, func() { p.Status.AtProvider.Name = meta.GetExternalName(p) })
		}
		e.checkUntouched()
		tenant.settled("own")
	})
	t.Run("ServiceInstanceAndBinding", func(t *testing.T) {
		e := newBTP(t)
		e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
		e.Start()
		tenant := e.tenantOf(e.Namespace)
		db := tenant.instance("db")
		e.AwaitSettled(db)
		seed := func(collection string, o smsim.Object) (unmarked, marked string) {
			o.Name = "unmarked"
			unmarked = e.account.Seed(collection, o).ID
			o.Name, o.Labels = "marked", smsim.Labels{"appstack_owner": {privateMark}, "appstack_owner_id": {ownerID}}
			return unmarked, e.account.Seed(collection, o).ID
		}
		for name, claim := range claimingEdits[*instance](seed(smsim.Instances, smsim.Object{PlanID: "postgres-small"})) {
			i := tenant.instance(name, claim)
			checkClaimDenied(e.Env, tenant.Env, i, func() string { return i.Status.AtProvider.ID }, func() { i.Status.AtProvider.ID = meta.GetExternalName(i) })
		}
		for name, claim := range claimingEdits[*binding](seed(smsim.Bindings, smsim.Object{InstanceID: db.Status.AtProvider.ID})) {
			b := tenant.binding(name, claim)
			checkClaimDenied(e.Env, tenant.Env, b, func() string { return b.Status.AtProvider.ID + e.published(b) }, func() { b.Status.AtProvider.ID = meta.GetExternalName(b) })
		}
		e.checkCalls(0, sim.Call{Op: "Update"})
		e.checkCalls(0, sim.Call{Op: "Delete"})
		e.checkCalls(0, createBinding)
	})
	t.Run("SearchClusterAndAssociation", func(t *testing.T) {
		e := newSearch(t)
		e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
		e.start()
		server := e.elasticsearch(e.Namespace, "unmarked")
		e.elasticsearch(e.Namespace, "marked")
		e.Annotate(e.object(eck, "marked"), ownerTag, privateMark)
		tenant := e.tenantOf(e.Namespace)
		for name, claim := range claimingEdits[*searchCluster]("unmarked", "marked") {
			c := tenant.cluster(name, eck.spec, claim)
			checkClaimDenied(e.Env, tenant.Env, c, func() string { return c.Status.AtProvider.URL }, func() { c.Status.AtProvider.URL = server.URL })
		}
		for name, mark := range map[string]string{"unmarked": "", "marked": privateMark} {
			u := e.object(eck, name)
			e.Check(lacks("the spec of "+name, fmt.Sprint(u.Object["spec"]), "name:all"))
			e.Check(harness.Diff("mark of "+name, mark, u.GetAnnotations()[ownerTag]))
		}

		const target = "targetRef: {kind: Elasticsearch, name: unmarked}"
		former := e.established("former", target)
		a := tenant.associate("app", target, withAnnotation[*association](v1alpha1.AnnotationTakeOverFrom, ownerID+"/"+e.Namespace+"/former"))
		checkClaimDenied(e.Env, tenant.Env, a, func() string { return a.Status.AtProvider.ID }, func() { a.Status.AtProvider.ID = former.Status.AtProvider.ID })
		e.awaitLeft(server, 2)
	})
}

func TestTenantRecordsReachNoOnesCredentials(t *testing.T) {
	e := newBTP(t)
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "theirs", PlanID: "postgres-small"})
	running := e.Start(harness.Poll(fastPoll))
	tenant := e.tenantOf(e.Namespace)
	i, b := tenant.bound()
	victim := e.account.Seed(smsim.Bindings, smsim.Object{Name: "victim", InstanceID: i.Status.AtProvider.ID})

	secret, own := e.secretOf(b), e.published(b)
	tenant.Edit(secret, func() {
		secret.Annotations["appstack.crossplane.io/rotation"] = `{"v":1,"published":"` + victim.ID + `","retired":[{"id":"` + victim.ID + `","atOnce":true}]}`
	})
	running.AwaitReconciles(3, "app")
	e.Check(harness.Diff("published", own, e.published(b)))

	forged := tenant.instance("forged", withAnnotation[*instance](meta.AnnotationKeyReconciliationPaused, "true"))
	e.Await(forged, harness.Not(synced, xpv2.ReasonReconcilePaused))
	forged.Status.AtProvider.ID = theirs.ID
	forged.SetConditions(xpv2.Available())
	// As a tenant could that was given more than edit.
	e.Must(e.Client.Status().Update(t.Context(), forged))
	e.Await(tenant.binding("forger", func(b *binding) { b.Spec.ForProvider.ServiceInstanceRef.Name = "forged" }), harness.Waiting())
	e.checkCalls(1, createBinding)
	e.checkCalls(0, deleteBinding)
}

func TestTenantRecordsReachNoOnesVolumes(t *testing.T) {
	t.Parallel()
	// No operator runs, since one would put a deleted volume back.
	e := searchIn(harness.NewConfined(t))
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
	e.start()
	e.Must(e.Apply("{apiVersion: " + eck.apiVersion + ", kind: Elasticsearch, metadata: {namespace: $NS, name: theirs}, spec: {version: 9.1.0, nodeSets: [{name: all, count: 1}]}}"))
	e.Must(e.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: $NS, name: data, labels: {elasticsearch.k8s.elastic.co/cluster-name: theirs}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`))

	tenant := e.tenantOf(e.Namespace)
	c := tenant.cluster("mine", eck.spec, withAnnotation[*searchCluster](searchv1alpha1.AnnotationObject, "theirs"), func(c *searchCluster) {
		c.Finalizers, c.Spec.ManagementPolicies = []string{managed.FinalizerName}, policies("Observe", "Delete")
		c.Spec.ForProvider.VolumePolicy = searchv1alpha1.VolumesDelete
	})
	tenant.Delete(c)
	e.AwaitGone(c)
	volume := &corev1.PersistentVolumeClaim{ObjectMeta: e.Meta("data")}
	e.Must(e.Reload(volume))
	e.Check(harness.Diff("the other cluster's volume is being deleted", false, meta.WasDeleted(volume)))
}
