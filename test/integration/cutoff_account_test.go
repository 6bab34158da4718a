package integration

import (
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestNoRevocationIsConfirmedInAnotherAccount(t *testing.T) {
	t.Parallel()
	t.Run("ServiceBinding", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start(harness.Poll(fastPoll))
		_, b := e.bound()
		leaked := e.ids(smsim.Bindings)
		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.subaccount()) })
		e.Await(b, harness.Invalid("belongs to account"))

		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.Await(b, harness.Is(revocationPending, "Rejected", "belongs to account"))

		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.account) })
		awaitNoneOf(e.Env, leaked, func() []string { return e.ids(smsim.Bindings) })
		awaitNoRevocationPending(e.Env, b)
	})

	t.Run("DeniedBinding", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start(harness.Poll(fastPoll), revokingAfter(time.Second))
		role := e.grant(e.consumerAccount("default"))
		_, _, b := e.boundAcrossNamespaces()
		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.subaccount()) })
		e.Await(b, harness.Invalid("belongs to account"))

		e.Delete(role)
		e.Await(b, harness.Is(revocationPending, "Rejected", "access is denied"))

		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.account) })
		e.awaitIDs(smsim.Bindings)
		awaitNoRevocationPending(e.Env, b)
	})

	t.Run("Association", func(t *testing.T) {
		e := searchIn(allNamespaces(t))
		e.start(harness.Poll(fastPoll))
		_, target := e.externalCluster(searchsim.Elasticsearch)
		a := e.established("app", toExt+"credential: {"+ownIndices+"}")
		leaked, original := e.login(a), maps.Clone(target.Data)
		pointElsewhere(e, target)
		e.Await(a, harness.Invalid("belongs to account"))

		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.Await(a, harness.Is(revocationPending, "Rejected", "belongs to account"))

		e.Edit(target, func() { target.Data = original })
		e.awaitRead(leaked, "$NS.x", http.StatusUnauthorized)
		awaitNoRevocationPending(e.Env, a)
	})
}

// pointElsewhere has a target Secret describe a new, empty cluster.
func pointElsewhere(e *search, target *corev1.Secret) {
	e.Helper()
	other := searchsim.Start(searchsim.Options{})
	e.Cleanup(other.Close)
	name, password := other.Admin()
	e.Edit(target, func() {
		target.StringData = map[string]string{"url": other.URL, "ca.crt": other.CA(), "username": name, "password": password}
	})
}

func TestAForgedAccountHoldsUpNoRevocation(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.start(harness.Poll(fastPoll))
		mg := holderOf(e.settledConsumer())
		leaked := e.credentials()
		e.consumer.Edit(mg, func() {
			meta.AddAnnotations(mg, map[string]string{meta.AnnotationKeyReconciliationPaused: "true", v1alpha1.AnnotationAccount: "elsewhere"})
		})
		e.Await(mg, harness.Not(synced, "ReconcilePaused"))

		cutOff(e.Env, &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}, v1alpha1.AnnotationRevokeBefore)
		awaitNoneOf(e.Env, leaked, e.credentials)
		e.Await(mg, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, mg)
	})
}
