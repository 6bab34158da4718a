package integration

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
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
		e.Await(b, harness.Is(revocationPending, "Rejected", "another account"))

		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.account) })
		awaitNoneOf(e.Env, leaked, func() []string { return e.ids(smsim.Bindings) })
		awaitNoRevocationPending(e.Env, b)
	})

	t.Run("PausedWithoutItsAnnotation", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start(harness.Poll(fastPoll))
		i, b := e.bound()
		e.Edit(b, func() { b.Annotations = map[string]string{meta.AnnotationKeyReconciliationPaused: "true"} })
		e.Await(b, harness.Not(synced, "ReconcilePaused"))
		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.subaccount()) })
		e.Await(i, harness.Invalid("belongs to account"))

		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.Await(b, harness.Is(revocationPending, "Rejected", "another account"))

		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.account) })
		e.awaitIDs(smsim.Bindings)
		awaitNoRevocationPending(e.Env, b)
	})

	// deniedElsewhere leaves a binding that has lost its access, and whose config has the key of another subaccount.
	deniedElsewhere := func(e *btp) *binding {
		e.Start(harness.Poll(fastPoll), revokingAfter(time.Second))
		role := e.grant(e.consumerAccount("default"))
		_, _, b := e.boundAcrossNamespaces()
		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.subaccount()) })
		e.Await(b, harness.Invalid("belongs to account"))

		e.Delete(role)
		e.Await(b, harness.Is(revocationPending, "Rejected", "access is denied"))
		return b
	}
	t.Run("DeniedBindingIsOrphaned", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		b := deniedElsewhere(e)
		e.Delete(b)
		e.Await(b, harness.Invalid("leave Delete out of managementPolicies"))
		e.Edit(b, func() { b.SetManagementPolicies(policies("Observe")) })
		e.AwaitGone(b)
	})
	t.Run("DeniedBinding", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		b := deniedElsewhere(e)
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
		pointToNewCluster(e, target)
		e.Await(a, harness.Invalid("belongs to account"))

		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.Await(a, harness.Is(revocationPending, "Rejected", "another account"))

		e.Edit(target, func() { target.Data = original })
		e.awaitRead(leaked, "$NS.x", http.StatusUnauthorized)
		awaitNoRevocationPending(e.Env, a)
	})
}

const secondName = "logs.example.test"

// pointToNewCluster has a target Secret describe a new, empty cluster, whose certificate also has secondName.
func pointToNewCluster(e *search, target *corev1.Secret) *searchsim.Server {
	e.Helper()
	other := searchsim.Start(searchsim.Options{Names: []string{secondName}})
	e.Cleanup(other.Close)
	name, password := other.Admin()
	e.Edit(target, func() {
		target.StringData = map[string]string{"url": other.URL, "ca.crt": other.CA(), "username": name, "password": password}
	})
	return other
}

func TestRevocationIsConfirmedAtANewAddressOfTheSameCluster(t *testing.T) {
	e := searchIn(allNamespaces(t))
	withSecondName := func(o *provider.Options) {
		o.Resolve = func(address string) string { return e.resolve(strings.Replace(address, secondName, "127.0.0.1", 1)) }
	}
	running := e.Start(harness.Poll(fastPoll), withSecondName)
	target := e.Secret("ext", nil)
	server := pointToNewCluster(e, target)
	a := e.established("app", toExt+"credential: {"+ownIndices+"}")
	leaked := e.login(a)
	e.Edit(a, func() { a.SetManagementPolicies(policies("Observe")) })
	e.Annotate(a, meta.AnnotationKeyReconciliationPaused, "true")
	e.Await(a, harness.Not(synced, "ReconcilePaused"))
	running.Stop()
	e.Edit(target, func() { target.Data["url"] = []byte(strings.Replace(server.URL, "127.0.0.1", secondName, 1)) })
	cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)

	// The provider stops after the revocation, and before its confirmation.
	removeFault := server.Inject(sim.Fault{On: sim.Call{Op: http.MethodDelete, Scope: searchsim.Users}, HoldReply: true})
	running = e.Start(harness.Poll(fastPoll), withSecondName)
	e.awaitRead(leaked, "$NS.x", http.StatusUnauthorized)
	running.Stop()
	removeFault()

	e.Start(harness.Poll(fastPoll), withSecondName)
	e.AwaitGone(&corev1.Secret{ObjectMeta: e.Meta("app")})
	awaitNoRevocationPending(e.Env, a)
}

func TestPausedBindingIsRevokedThroughANewServiceKey(t *testing.T) {
	e := btpIn(allNamespaces(t))
	e.Start(harness.Poll(fastPoll))
	_, b := e.bound()
	e.Check(harness.Diff("digits of the account's digest", 24, len(b.Status.AtProvider.AccountDigest)))
	e.Annotate(b, meta.AnnotationKeyReconciliationPaused, "true")
	e.Await(b, harness.Not(synced, "ReconcilePaused"))

	e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.account) })
	cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
	e.awaitIDs(smsim.Bindings)
	e.Await(b, harness.Not(ready, ""))
	awaitNoRevocationPending(e.Env, b)
}

func TestDeniedTenantLearnsNoAccount(t *testing.T) {
	e := btpIn(allNamespaces(t))
	running := e.Start(harness.Poll(fastPoll))
	e.AwaitSettled(e.instance("db"))
	tenant, consumer := e.consumerTenant()
	b := tenant.binding("app", consumer, func(b *binding) {
		meta.AddAnnotations(b, map[string]string{v1alpha1.AnnotationAccount: "guess", v1alpha1.AnnotationRevoke: "1"})
		meta.AddFinalizer(b, "example.test/hold")
	})
	checkLearnsNothing := func() {
		running.AwaitReconciles(2, b.Name)
		e.Must(e.Reload(b))
		e.Check(harness.Diff("the account", "guess", b.Annotations[v1alpha1.AnnotationAccount]))
		e.Check(harness.Diff("its digest", "", b.Status.AtProvider.AccountDigest))
	}
	e.Await(b, denied())
	checkLearnsNothing()
	tenant.Delete(b)
	checkLearnsNothing()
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
