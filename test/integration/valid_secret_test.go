package integration

import (
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func TestBrokenSecretIsNotReadyAfterARestartInAnOutage(t *testing.T) {
	forSubjects(t, subjectsExcept("OpenSearchUser", "APIKey", "ServiceToken"), func(s *subject) {
		allowed := s.config.Spec.AllowedNamespaces
		for _, damage := range []func(*corev1.Secret){
			func(secret *corev1.Secret) {
				s.Edit(secret, func() { secret.Data = map[string][]byte{"other": []byte("edited")} })
			},
			func(secret *corev1.Secret) { s.Delete(secret) },
		} {
			// No kind gets as far as its external system without its config.
			s.Edit(s.config, func() { s.config.Spec.AllowedNamespaces = []v1alpha1.NamespacePattern{"other"} })
			s.Await(s.mg, harness.Invalid("may not use"), harness.Ready())
			s.running.Stop()
			damage(s.secret())
			s.running = s.start()
			s.Await(s.mg, harness.Not(ready, ""))

			s.Edit(s.config, func() { s.config.Spec.AllowedNamespaces = allowed })
			s.AwaitSettled(s.mg)
			repaired := s.secret()
			s.Must(s.Reload(repaired))
			s.Check(harness.Diff("the Secret has its keys again", true, len(repaired.Data) > 1))
		}
	})
}

func TestReplyWithoutCredentialsChangesNoSecret(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(rotating("", "0"))
	working, want := e.external(b.Status.AtProvider.ID), harness.Strings(e.secretOf(b))

	running.Stop()
	e.account.Edit(working.ID, func(o *smsim.Object) { o.Credentials = nil })
	running = e.Start(harness.Poll(fastPoll))
	e.Await(b, harness.Not(synced, "", "without credentials"), harness.Ready())
	e.AwaitSecret("app", want)
	e.account.Edit(working.ID, func(o *smsim.Object) { o.Credentials = working.Credentials })
	e.AwaitSettled(b)

	e.account.Set(func(c *smsim.Conditions) { c.Credentials = func(smsim.Object) string { return "{}" } })
	e.Annotate(b, v1alpha1.AnnotationRotate, "now")
	e.Await(b, harness.Not(synced, "", "without credentials"), harness.Ready())
	running.AwaitReconciles(3, "app")
	e.AwaitSecret("app", want)
	e.checkCalls(0, deleteBinding)
}

func TestRestoreWithoutThePlanKeepsTheTags(t *testing.T) {
	t.Parallel()
	cases := map[string]func(e *btp, i *instance, secret *corev1.Secret){
		"SecretIsLost": func(e *btp, _ *instance, secret *corev1.Secret) { e.Delete(secret) },
		"InstanceHasNoRecordOfThem": func(e *btp, i *instance, secret *corev1.Secret) {
			e.Edit(secret, func() { secret.OwnerReferences = nil })
			e.account.Edit(i.Status.AtProvider.ID, func(o *smsim.Object) { delete(o.Labels, "appstack_offering") })
		},
	}
	for name, prepare := range cases {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			running := e.Start(harness.Poll(fastPoll))
			i, b := e.bound()
			want := harness.Strings(e.secretOf(b))
			e.Check(harness.Diff("tags", `["sql"]`, want["tags"]))

			running.Stop()
			e.account.Set(func(c *smsim.Conditions) { c.Offerings = c.Offerings[1:] })
			prepare(e, i, e.secretOf(b))
			restoreFromGit(e.Env, i, nil)
			restoreFromGit(e.Env, b, nil)
			e.Start(harness.Poll(fastPoll))
			e.Await(b, harness.Ready())
			e.Check(harness.Diff("the Secret", want, harness.Strings(e.secretOf(b))))
		})
	}
}

func TestTwoProvidersGiveAUserOnePassword(t *testing.T) {
	e := searchIn(oneNamespace(t))
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	providers := []*harness.Provider{e.start(harness.Poll(fastPoll))}
	a := e.established("app", toExt+"credential: {"+ownIndices+"}")
	providers = append(providers, e.start(harness.Poll(fastPoll)))
	providers[1].AwaitReconciles(1, "app")

	// Both providers read the role before either has written it.
	e.Cleanup(server.Inject(sim.Fault{On: sim.Call{Op: http.MethodPut, Scope: searchsim.Roles}, Delay: time.Second}))
	old := e.login(a)
	e.Annotate(a, v1alpha1.AnnotationRotate, "now")
	e.awaitRead(e.awaitNew(a, old), "$NS.orders", http.StatusOK)
	for _, p := range providers {
		p.AwaitReconciles(3, "app")
	}
	for _, user := range server.Users() {
		e.Check(harness.Diff("writes of "+user, 1, server.Count(sim.Call{Op: http.MethodPut, Scope: searchsim.Users, Name: user})))
	}
}
