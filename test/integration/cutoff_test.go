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
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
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

// copyConfig creates a ClusterProviderConfig with the settings of another, and returns the reference to it.
func copyConfig(e *harness.Env, from *v1alpha1.ClusterProviderConfig, edits ...func(*v1alpha1.Settings)) *xpv2.ProviderConfigReference {
	e.Helper()
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: from.Name + "-next"}, Spec: *from.Spec.DeepCopy()}
	for _, edit := range edits {
		edit(&config.Spec.Settings)
	}
	e.Create(config)
	return &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: config.Name}
}

func awaitUsedConfigs(e *harness.Env, mg holder, want ...string) {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(mg))
		var names []string
		for _, used := range mg.CredentialStatus().UsedConfigs() {
			names = append(names, used.Name)
		}
		return harness.Diff("the configs", want, names)
	})
}

func TestCutoffOfAFormerConfig(t *testing.T) {
	t.Parallel()
	coversOnlyItsTime := func(e *harness.Env, former *v1alpha1.ClusterProviderConfig, target resource.ModernManaged, mg holder) {
		leaked, next := mg.CredentialStatus().ID, copyConfig(e, former)
		e.Edit(target, func() { target.SetProviderConfigReference(next) })
		awaitUsedConfigs(e, mg, former.Name, next.Name)
		cutOff(e, former, v1alpha1.AnnotationRevokeBefore)
		awaitSuccessor(e, mg, leaked)
		awaitRetired(e, mg, 0)
		awaitNoRevocationPending(e, mg)
		awaitUsedConfigs(e, mg, next.Name)
	}
	t.Run("ServiceBinding", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start(harness.Poll(fastPoll))
		i, b := e.bound()
		coversOnlyItsTime(e.Env, e.config, i, b)
	})
	t.Run("Association", func(t *testing.T) {
		e := searchWithOperators(allNamespaces(t))
		e.start(harness.Poll(fastPoll))
		c, _ := e.logs(eck)
		coversOnlyItsTime(e.Env, e.config, c, e.established("app", ""))
	})

	t.Run("Plan", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start()
		i, b := e.bound()
		next := copyConfig(e.Env, e.config)
		e.Edit(i, func() { i.SetProviderConfigReference(next) })
		awaitUsedConfigs(e.Env, b, e.config.Name, next.Name)

		r := newRepository(e.Env)
		const annotated = `{apiVersion: appstack.crossplane.io/v1alpha1, kind: ClusterProviderConfig, metadata: {name: $NS, annotations: {%s: "%s"}}}`
		cutoff := b.CredentialStatus().UsedConfigs()[0].Until.UTC().Format(time.RFC3339)
		r.save(fmt.Sprintf(annotated, v1alpha1.AnnotationRevokeBefore, cutoff))
		e.Eventually(func() string {
			return r.plan("").lacks(1, "ServiceBinding "+e.Namespace+"/app", "The credential is revoked at once")
		})
	})

	t.Run("Status", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		running := e.Start()
		i, b := e.bound()
		next := copyConfig(e.Env, e.config)
		e.Edit(i, func() { i.SetProviderConfigReference(next) })
		awaitUsedConfigs(e.Env, b, e.config.Name, next.Name)
		running.Stop()

		e.Annotate(e.config, v1alpha1.AnnotationRevokeBefore, b.CredentialStatus().UsedConfigs()[0].Until.UTC().Format(time.RFC3339))
		for _, about := range []string{"servicebinding/app", "clusterproviderconfig/" + e.config.Name} {
			e.Eventually(func() string { return appstackAs(e.Env, "", "status", about).lacks(1, "/app: revocation pending") })
		}
	})

	t.Run("ConsumerHoldsUpTheMove", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start()
		i, b := e.bound()
		e.Annotate(b, v1alpha1.AnnotationOwnerID, "forged")
		e.Await(b, harness.Invalid("forged"))

		login := e.Secret("another", e.login(e.account))
		sameAccount := copyConfig(e.Env, e.config, func(s *v1alpha1.Settings) { *s = serviceManagerSettings(e.Namespace, login.Name) })
		e.Edit(i, func() { i.SetProviderConfigReference(sameAccount) })
		e.AwaitSettled(i)
		e.Edit(e.credentials, func() { e.credentials.Data = nil })
		cutOff(e.Env, i, v1alpha1.AnnotationRevokeBefore)
		e.awaitIDs(smsim.Bindings)
	})

	// pauseAndMove leaves a paused Association whose SearchCluster names a new config, while the former one no longer works.
	pauseAndMove := func(e *search, c *searchCluster) *association {
		a := e.established("app", "")
		e.Annotate(a, meta.AnnotationKeyReconciliationPaused, "true")
		e.Await(a, harness.Not(synced, ""))

		next := copyConfig(e.Env, e.config)
		e.Edit(c, func() { c.SetProviderConfigReference(next) })
		e.AwaitSettled(c)
		missing := &v1alpha1.SecretRef{Namespace: e.Namespace, Name: "missing", Key: "kubeconfig"}
		e.Edit(e.config, func() {
			e.config.Spec.Kubernetes.Credentials = v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceSecret, SecretRef: missing}
		})
		return a
	}
	t.Run("PausedAssociation", func(t *testing.T) {
		e := searchWithOperators(allNamespaces(t))
		e.start(harness.Poll(fastPoll))
		c, _ := e.logs(eck)
		a := pauseAndMove(e, c)
		cutOff(e.Env, c, v1alpha1.AnnotationRevokeBefore)
		e.Await(a, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, a)
	})

	t.Run("RestartBeforeTheConfirmation", func(t *testing.T) {
		e := searchWithOperators(allNamespaces(t))
		running := e.start(harness.Poll(fastPoll))
		c, server := e.logs(eck)
		a := pauseAndMove(e, c)
		leaked := e.login(a)
		removeFault := server.Inject(sim.Fault{On: sim.Call{Op: http.MethodDelete, Scope: searchsim.Users}, HoldReply: true})
		cutOff(e.Env, c, v1alpha1.AnnotationRevokeBefore)
		e.awaitRead(leaked, "$NS.x", http.StatusUnauthorized)
		running.Stop()
		removeFault()

		e.start(harness.Poll(fastPoll))
		e.AwaitGone(&corev1.Secret{ObjectMeta: e.Meta("app")})
		e.Await(a, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, a)
	})

	// moveAway has the SearchCluster name a config for another Kubernetes cluster.
	moveAway := func(e *search, c *searchCluster, remote *harness.Env) {
		secret := e.Secret("kubeconfig", map[string]string{"config": string(kubeconfigFor(e.Env, remote))})
		next := copyConfig(e.Env, e.config, func(s *v1alpha1.Settings) {
			ref := &v1alpha1.SecretRef{Namespace: e.Namespace, Name: secret.Name, Key: "config"}
			s.Kubernetes.Credentials = v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceSecret, SecretRef: ref}
		})
		e.Edit(c, func() { c.SetProviderConfigReference(next) })
	}
	t.Run("AnotherKubernetesCluster", func(t *testing.T) {
		e, remote := searchWithOperators(allNamespaces(t)), harness.NewBare(t)
		e.start()
		c, _ := e.logs(eck)
		a, none := e.established("app", ""), e.established("none", "")
		leaked, retired := e.login(a), e.login(none)
		e.patch(none, forProvider("credential: {type: None, indices: null}"))
		e.Eventually(func() string {
			e.Must(e.Reload(none))
			return harness.Diff("the published credential", "None", none.Status.AtProvider.ID)
		})

		moveAway(e, c, remote)
		e.Await(a, harness.Waiting("another Kubernetes cluster"))
		e.Await(none, harness.Waiting("another Kubernetes cluster"))
		e.Check(harness.Diff("the retired user's reply", http.StatusOK, e.try(retired, http.MethodGet, "/")))
		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.awaitRead(leaked, "$NS.x", http.StatusUnauthorized)
		e.awaitRead(retired, "$NS.x", http.StatusUnauthorized)
		e.AwaitGone(&corev1.Secret{ObjectMeta: e.Meta("app")})
		e.Await(a, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, a)

		e.Edit(c, func() { c.SetProviderConfigReference(e.configRef()) })
		e.AwaitSettled(a, none)
	})

	t.Run("ConsumerForgesARefusedCreate", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start()
		i, b := e.bound()
		e.Edit(b, func() {
			b.Annotations = map[string]string{meta.AnnotationKeyReconciliationPaused: "true"}
			meta.SetExternalCreateFailed(b, e.Now())
		})
		e.Await(b, harness.Not(synced, ""))

		login := e.Secret("another", e.login(e.subaccount()))
		otherAccount := copyConfig(e.Env, e.config, func(s *v1alpha1.Settings) { *s = serviceManagerSettings(e.Namespace, login.Name) })
		e.Edit(i, func() { i.SetProviderConfigReference(otherAccount) })
		e.Await(i, harness.Invalid("account"))
		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.awaitIDs(smsim.Bindings)
	})

	t.Run("FailedMove", func(t *testing.T) {
		e := btpIn(allNamespaces(t))
		e.Start()
		i, b := e.bound()
		e.Edit(i, func() { i.SetProviderConfigReference(ownReference("missing")) })
		e.Await(b, harness.Invalid("does not exist"))
		e.Annotate(b, v1alpha1.AnnotationTargetConfig, "ProviderConfig/missing")
		cutOff(e.Env, e.config, v1alpha1.AnnotationRevokeBefore)
		e.Await(b, harness.Is(revocationPending, "Rejected", "does not exist"))

		login := e.Secret("another", e.login(e.subaccount()))
		otherAccount := copyConfig(e.Env, e.config, func(s *v1alpha1.Settings) { *s = serviceManagerSettings(e.Namespace, login.Name) })
		e.Edit(i, func() { i.SetProviderConfigReference(otherAccount) })
		e.awaitIDs(smsim.Bindings)
		e.Await(b, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, b)
	})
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
