package integration

import (
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

type withCredential interface {
	client.Object

	CredentialStatus() *v1alpha1.CredentialObservation
}

func handledRevoke(e *harness.Env, mg withCredential) string {
	e.Helper()
	e.Must(e.Reload(mg))
	if rotated := mg.CredentialStatus().Rotation; rotated != nil {
		return rotated.HandledRevoke
	}
	return ""
}

func awaitHandledRevoke(e *harness.Env, mg withCredential, want string) {
	e.Helper()
	e.Eventually(func() string { return harness.Diff("handledRevoke", want, handledRevoke(e, mg)) })
}

func revokeAndAwait(e *harness.Env, mg withCredential, value string) {
	e.Helper()
	e.Annotate(mg, v1alpha1.AnnotationRevoke, value)
	awaitHandledRevoke(e, mg, value)
}

func TestRevokeIsHandledOnlyOnceConfirmed(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		running := e.Start(harness.Poll(fastPoll))
		_, b := e.bound(rotating("", "48h"))
		leaked := b.Status.AtProvider.ID
		stopSwallowing := e.inject(acceptWithoutEffect(deleteBinding, "{}"))
		e.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		e.Eventually(func() string { return harness.Diff("a new binding is published", true, e.published(b) != leaked) })
		running.AwaitReconciles(3, "app")
		e.Check(harness.Diff("handledRevoke while the leaked binding exists", "", handledRevoke(e.Env, b)))

		stopSwallowing()
		e.Step(time.Hour, b)
		awaitHandledRevoke(e.Env, b, "leak")
		e.Check(harness.Diff("bindings", []string{e.published(b)}, e.ids(smsim.Bindings)))
	})
}

func TestBindingFromBeforeARevokeEndsWhenItIsSeen(t *testing.T) {
	e := newBTP(t)
	e.Start(harness.Poll(fastPoll))
	_, b := e.bound(rotating("", "48h"))
	leaked := e.external(b.Status.AtProvider.ID)
	e.account.Remove(leaked.ID)
	revokeAndAwait(e.Env, b, "leak")
	current := e.awaitRotation(b, leaked.ID)

	e.account.Seed(smsim.Bindings, leaked)
	e.awaitIDs(smsim.Bindings, current)
	awaitHandledRevoke(e.Env, b, "leak")
}

func TestRevokedCredentialLeavesTheSecretThoughIssuingFails(t *testing.T) {
	issueCalls := []sim.Call{createBinding, {Op: http.MethodPost, Scope: searchsim.Keys}, {Op: http.MethodPut, Scope: searchsim.Users}}
	forSubjects(t, []string{"ServiceBinding", "APIKey", "OpenSearchUser"}, func(s *subject) {
		end := s.answer(issueCalls, smsim.Error(http.StatusBadRequest, "BadRequest", "Not now."))
		mg, _ := s.mg.(withCredential)
		revokeAndAwait(s.Env, mg, "leak")
		s.AwaitGone(s.secret())
		s.running.AwaitReconciles(3, "app")
		s.Await(s.mg, harness.Not(ready, ""), harness.Not(synced, ""))
		s.Check(harness.Diff("the Secret is back", false, s.Reload(s.secret()) == nil))

		end()
		s.Step(time.Hour, s.mg)
		s.AwaitSettled(s.mg)
		s.Must(s.Reload(s.secret()))
		awaitHandledRevoke(s.Env, mg, "leak")
	})
}

func TestRestoreOfAnOldRevokeKeepsTheLiveCredential(t *testing.T) {
	forSubjects(t, []string{"ServiceBinding", "ElasticsearchUser", "ServiceToken"}, func(s *subject) {
		mg, _ := s.mg.(withCredential)
		for _, value := range []string{"spring", "autumn"} {
			revokeAndAwait(s.Env, mg, value)
			s.AwaitSettled(s.mg)
		}
		live := s.secret()
		s.Must(s.Reload(live))
		data := func() map[string]string {
			secret := s.secret()
			_ = s.Reload(secret)
			return harness.Strings(secret)
		}

		s.running.Stop()
		s.Edit(live, func() { live.OwnerReferences = nil })
		restoreFromGit(s.Env, s.mg, map[string]string{v1alpha1.AnnotationRevoke: "spring"})
		s.running = s.start()
		awaitHandledRevoke(s.Env, mg, "spring")
		s.running.AwaitReconciles(3, "app")
		s.AwaitSettled(s.mg)
		s.Check(harness.Diff("the Secret after the restore", harness.Strings(live), data()))

		revokeAndAwait(s.Env, mg, "autumn")
		s.AwaitSettled(s.mg)
		s.Check(harness.Diff("an edit after the restore has revoked", true, harness.Diff("", harness.Strings(live), data()) != ""))
	})
}

func TestRestoreWithNoSecretKeepsTheBindingAndItsAge(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(rotating("30d", "1h"))
	for _, value := range []string{"spring", "autumn"} {
		revokeAndAwait(e.Env, b, value)
		e.AwaitSettled(b)
	}
	live := e.external(e.published(b))

	running.Stop()
	e.Delete(&corev1.Secret{ObjectMeta: e.Meta("app")})
	restoreFromGit(e.Env, b, map[string]string{v1alpha1.AnnotationRevoke: "spring"})
	e.Step(20 * 24 * time.Hour)
	e.Start(harness.Poll(fastPoll))
	e.AwaitSettled(b)
	e.Check(harness.Diff("the published binding", live.ID, e.published(b)))
	e.Check(harness.Diff("the time of the last rotation", live.CreatedAt.Unix(), b.Status.AtProvider.Rotation.Last.Unix()))
}

func TestRestoreDrillKeepsTheLiveBinding(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound()
	for _, value := range []string{"spring", "autumn"} {
		revokeAndAwait(e.Env, b, value)
		e.AwaitSettled(b)
	}
	live := e.published(b)

	running.Stop()
	e.Delete(e.secretOf(b))
	restoreFromGit(e.Env, b, map[string]string{v1alpha1.AnnotationRevoke: "spring"})
	running = e.Start(harness.Poll(fastPoll), func(o *provider.Options) { o.ObserveOnly = true })
	e.AwaitSettled(b)
	running.Stop()
	e.Start(harness.Poll(fastPoll)).AwaitReconciles(3, "app")
	e.Check(harness.Diff("bindings", []string{live}, e.ids(smsim.Bindings)))
}

func TestRevokeIsNotHandledWhileTheTargetIsMissing(t *testing.T) {
	e := searchIn(oneNamespace(t))
	server, described := e.externalCluster(searchsim.Elasticsearch)
	running := e.start(harness.Poll(fastPoll))
	user := e.established("user", toExt+"credential: {"+ownIndices+"}")
	passed := e.established("passed", toExt+"credential: {type: PassThrough}")
	leaked := e.login(user)

	// In this order, the provider cannot put its finalizer back.
	e.Delete(described)
	e.Must(client.IgnoreNotFound(e.Client.Patch(e.Context(), described, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
	e.AwaitGone(described)
	for _, a := range []*association{user, passed} {
		e.Await(a, harness.Waiting("to exist"))
		e.Annotate(a, v1alpha1.AnnotationRevoke, "leak")
		running.AwaitReconciles(3, a.Name)
		e.Check(harness.Diff("handledRevoke of "+a.Name, "", handledRevoke(e.Env, a)))
		e.Check(harness.Diff("the Secret of "+a.Name+" exists", true, e.secretOf(a).UID != ""))
	}
	e.Check(harness.Diff("users", []string{leaked["username"]}, server.Users()))
}
