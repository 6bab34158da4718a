package integration

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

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
	pauseAndMove := func(e *search, c *searchCluster, a *association) {
		e.Annotate(a, meta.AnnotationKeyReconciliationPaused, "true")
		e.Await(a, harness.Not(synced, ""))

		next := copyConfig(e.Env, e.config)
		e.Edit(c, func() { c.SetProviderConfigReference(next) })
		e.AwaitSettled(c)
		missing := &v1alpha1.SecretRef{Namespace: e.Namespace, Name: "missing", Key: "kubeconfig"}
		e.Edit(e.config, func() {
			e.config.Spec.Kubernetes.Credentials = v1alpha1.KubernetesCredentials{Source: v1alpha1.SourceSecret, SecretRef: missing}
		})
	}
	t.Run("PausedAssociation", func(t *testing.T) {
		e := searchWithOperators(allNamespaces(t))
		e.start(harness.Poll(fastPoll))
		c, _ := e.logs(eck)
		a := e.established("app", "")
		pauseAndMove(e, c, a)
		cutOff(e.Env, c, v1alpha1.AnnotationRevokeBefore)
		e.Await(a, harness.Not(ready, ""))
		awaitNoRevocationPending(e.Env, a)
	})

	t.Run("OnlyTheSecondRetiredCredentialIsLeft", func(t *testing.T) {
		e := searchWithOperators(allNamespaces(t))
		e.start(harness.Poll(fastPoll))
		c, server := e.logs(eck)
		a := e.established("app", "")
		user := e.login(a)
		e.patch(a, forProvider("credential: {type: APIKey}"))
		key := e.awaitNew(a, user)
		e.patch(a, forProvider("credential: {type: None, indices: null}"))
		awaitRetired(e.Env, a, 2)
		pauseAndMove(e, c, a)
		server.ForgetUsers()

		cutOff(e.Env, c, v1alpha1.AnnotationRevokeBefore)
		e.awaitRead(key, "$NS.x", http.StatusUnauthorized)
		awaitNoRevocationPending(e.Env, a)
	})

	t.Run("RestartBeforeTheConfirmation", func(t *testing.T) {
		e := searchWithOperators(allNamespaces(t))
		running := e.start(harness.Poll(fastPoll))
		c, server := e.logs(eck)
		a := e.established("app", "")
		pauseAndMove(e, c, a)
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
		awaitNoRevocationPending(e.Env, none)

		e.Edit(c, func() { c.SetProviderConfigReference(e.configRef()) })
		e.AwaitSettled(a, none)
	})

	for _, annotation := range []string{v1alpha1.AnnotationRevoke, v1alpha1.AnnotationRevokeBefore} {
		t.Run("OwnRequestOfAnAssociation", func(t *testing.T) {
			e, remote := searchWithOperators(allNamespaces(t)), harness.NewBare(t)
			e.start()
			c, _ := e.logs(eck)
			a, paused := e.established("app", ""), e.established("paused", "")
			leaked, kept := e.login(a), e.login(paused)
			e.Annotate(paused, meta.AnnotationKeyReconciliationPaused, "true")
			moveAway(e, c, remote)
			e.Await(a, harness.Waiting("another Kubernetes cluster"))

			cutOff(e.Env, paused, annotation)
			cutOff(e.Env, a, annotation)
			e.awaitRead(leaked, "$NS.x", http.StatusUnauthorized)
			e.AwaitGone(&corev1.Secret{ObjectMeta: e.Meta("app")})
			awaitNoRevocationPending(e.Env, a)
			e.Await(paused, harness.Is(revocationPending, "Paused"))
			e.Check(harness.Diff("the paused user's reply", http.StatusOK, e.try(kept, http.MethodGet, "/")))
		})

		t.Run("OwnRequestOfABinding", func(t *testing.T) {
			e := btpIn(allNamespaces(t))
			e.Start()
			i, b := e.bound()
			login := e.Secret("another", e.login(e.subaccount()))
			otherAccount := copyConfig(e.Env, e.config, func(s *v1alpha1.Settings) { *s = serviceManagerSettings(e.Namespace, login.Name) })
			e.Edit(i, func() { i.SetProviderConfigReference(otherAccount) })
			e.Await(b, harness.Invalid("belongs to account"))

			cutOff(e.Env, b, annotation)
			e.awaitIDs(smsim.Bindings)
			e.Await(b, harness.Not(ready, ""))
			awaitNoRevocationPending(e.Env, b)
		})
	}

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
