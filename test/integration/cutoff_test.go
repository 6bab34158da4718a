package integration

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/pages"
)

const revocationPending = v1alpha1.TypeRevocationPending

// cutOff sets revoke-before or rotate-before to a time after all that has happened.
func cutOff(e *harness.Env, o client.Object, annotation string) {
	e.Helper()
	e.Step(2 * time.Second)
	e.Annotate(o, annotation, e.Now().Format(time.RFC3339))
}

func awaitNoneOf(e *harness.Env, leaked []string, existing func() []string) {
	e.Helper()
	e.Eventually(func() string {
		left := slices.DeleteFunc(existing(), func(id string) bool { return !slices.Contains(leaked, id) })
		return harness.Diff("leaked credentials", 0, len(left))
	})
}

func awaitNoRevocationPending(e *harness.Env, mg holder) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(mg))
		return harness.Diff("RevocationPending", "", mg.GetCondition(revocationPending).Message)
	})
}

func TestCutoffActsOnceWhateverGitDoes(t *testing.T) {
	forSubjects(t, []string{"ServiceBinding", "ElasticsearchUser", "OpenSearchUser", "APIKey", "ServiceToken"}, func(s *subject) {
		mg := holderOf(s.mg)
		first := mg.CredentialStatus().ID
		cutOff(s.Env, s.config, v1alpha1.AnnotationRotateBefore)
		awaitSuccessor(s.Env, mg, first)
		awaitRetired(s.Env, mg, 1)

		second := mg.CredentialStatus().ID
		cutOff(s.Env, mg, v1alpha1.AnnotationRevokeBefore)
		cutoff := mg.GetAnnotations()[v1alpha1.AnnotationRevokeBefore]
		awaitSuccessor(s.Env, mg, second)
		awaitRetired(s.Env, mg, 0)
		awaitNoRevocationPending(s.Env, mg)
		third := mg.CredentialStatus().ID

		for _, value := range []string{"2020-01-01", "", cutoff} {
			s.Annotate(mg, v1alpha1.AnnotationRevokeBefore, value)
			s.running.AwaitReconciles(2, "app")
		}
		s.AwaitSettled(mg)
		s.Check(harness.Diff("the credential", third, mg.CredentialStatus().ID))

		s.Annotate(mg, v1alpha1.AnnotationRevokeBefore, "yesterday")
		s.Await(mg, harness.Invalid("revoke-before on this resource is no time"), harness.Ready())
	})
}

// The provider polls once an hour here, so only its timer can do this.
func TestCutoffToComeIsADeadline(t *testing.T) {
	e := newBTP(t)
	e.Start()
	i, b := e.bound()
	deadline := e.Now().Add(4 * time.Second).Truncate(time.Second)
	e.Annotate(i, v1alpha1.AnnotationRevokeBefore, deadline.Format(time.RFC3339))
	second := e.awaitRotation(b, b.Status.AtProvider.ID)
	e.awaitIDs(smsim.Bindings, second)
	e.Check(harness.Diff("it was early", false, e.external(second).CreatedAt.Before(deadline)))
}

func TestTheManualEndsALeakForAnInstance(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound()
	// The command's time has whole seconds.
	e.Eventually(func() string {
		return harness.Diff("a second has passed", true, time.Since(b.Status.AtProvider.Rotation.Issued.Time) > time.Second)
	})
	commands := pages.Commands(e, "guides/end-a-leak.md", "With only kubectl")
	rename := strings.NewReplacer("team-a", e.Namespace, "serviceinstance/auth", "serviceinstance/db")
	runCommands(e.Env, []string{rename.Replace(commands[0])})
	e.awaitIDs(smsim.Bindings, e.awaitRotation(b, b.Status.AtProvider.ID))
	done := regexp.MustCompile(e.Namespace + ` +app +20\S+Z +<none>`)
	e.Eventually(func() string {
		return harness.Diff("it shows as done", true, done.MatchString(runCommands(e.Env, commands[1:])))
	})
}

func TestTenantCannotHoldOffAnOwnersCutoff(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.start()
		e.createTarget()
		tricks := map[string]func(holder){
			"plain": func(holder) {},
			"paused": func(mg holder) {
				meta.AddAnnotations(mg, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
			},
			"observing": func(mg holder) { mg.SetManagementPolicies(policies("Observe")) },
			"misled":    func(mg holder) { meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationOwnerID: "another"}) },
			"postponed": func(mg holder) {
				meta.AddAnnotations(mg, map[string]string{v1alpha1.AnnotationRevokeBefore: "2999-01-01"})
			},
			"deleted": func(mg holder) { meta.AddFinalizer(mg, "example.test/hold") },
		}
		all := map[string]holder{}
		for name := range tricks {
			all[name] = holderOf(e.createConsumer(name, noEdit))
		}
		for name, mg := range all {
			e.AwaitSettled(mg)
			e.consumer.Edit(mg, func() { tricks[name](mg) })
		}
		e.consumer.Delete(all["deleted"])
		e.Await(all["paused"], harness.Not(synced, "ReconcilePaused"))
		leaked, plain := e.credentials(), all["plain"].CredentialStatus().ID
		e.Check(harness.Diff("credentials", len(tricks), len(leaked)))

		cutOff(e.Env, &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}, v1alpha1.AnnotationRevokeBefore)
		awaitNoneOf(e.Env, leaked, e.credentials)
		awaitSuccessor(e.Env, all["plain"], plain)
		paused := all["paused"]
		e.AwaitGone(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: paused.GetNamespace(), Name: "paused"}})
		e.Await(paused, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, paused)

		e.consumer.Annotate(paused, meta.AnnotationKeyReconciliationPaused, "false")
		e.AwaitSettled(paused)
	})
}

func TestCutoffReachesANamespaceThatIsLockedOut(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound()
	e.Edit(e.config, func() { e.config.Spec.AllowedNamespaces = []v1alpha1.NamespacePattern{"others"} })
	e.Await(b, harness.Invalid("may not use"))
	cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
	e.awaitIDs(smsim.Bindings)
	e.Await(b, harness.Not(ready, ""))
}

func TestPendingRevocationSaysWhy(t *testing.T) {
	t.Parallel()
	for reason, hinder := range map[string]func(*btp, *binding) (end func()){
		"Paused": func(e *btp, b *binding) func() {
			e.Annotate(b, meta.AnnotationKeyReconciliationPaused, "true")
			return func() { e.Annotate(b, meta.AnnotationKeyReconciliationPaused, "false") }
		},
		"NotAllowed": func(e *btp, b *binding) func() {
			e.Edit(b, func() { b.SetManagementPolicies(policies("Observe")) })
			return func() { e.Edit(b, func() { b.SetManagementPolicies(policies("*")) }) }
		},
		"Outage": func(e *btp, _ *binding) func() {
			return e.inject(sim.Fault{Reply: smsim.Error(http.StatusServiceUnavailable, "Unavailable", "Down.")})
		},
		"Rejected": func(e *btp, _ *binding) func() {
			secret := e.credentials.Data["clientsecret"]
			e.Edit(e.credentials, func() { e.credentials.Data["clientsecret"] = []byte("wrong") })
			return func() { e.Edit(e.credentials, func() { e.credentials.Data["clientsecret"] = secret }) }
		},
	} {
		for _, annotation := range []string{v1alpha1.AnnotationRevoke, v1alpha1.AnnotationRevokeBefore} {
			t.Run(reason, func(t *testing.T) {
				e := newBTP(t)
				running := e.Start(harness.Poll(fastPoll))
				_, b := e.bound()
				leaked := e.ids(smsim.Bindings)
				end := hinder(e, b)
				cutOff(e.Env, b, annotation)
				e.Await(b, harness.Is(revocationPending, xpv2.ConditionReason(reason), annotation))
				e.Eventually(func() string {
					want := fmt.Sprintf(`{kind="ServiceBinding",reason=%q,resource_name="app",resource_namespace=%q} 1`, reason, e.Namespace)
					return harness.Diff("the metric", []string{want}, running.Series("appstack_revocation_pending"))
				})

				end()
				awaitNoneOf(e.Env, leaked, func() []string { return e.ids(smsim.Bindings) })
				awaitNoRevocationPending(e.Env, b)
				e.Eventually(func() string { return harness.Diff("the metric", nil, running.Series("appstack_revocation_pending")) })
			})
		}
	}
}
