package integration

import (
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/provider"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// guest adds a second namespace, and returns the edit that puts a binding there.
func (e *btp) guest() func(*binding) {
	e.AddNamespace(e.Namespace + "-guest")
	return func(b *binding) {
		b.Namespace, b.Spec.ForProvider.ServiceInstanceRef.Namespace = e.Namespace+"-guest", e.Namespace
	}
}

// grant lets a subject use the instance db, and returns the Role.
func (e *btp) grant(subject rbacv1.Subject) *rbacv1.Role {
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, GenerateName: "use-"}, Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{btpv1alpha1.Group}, Resources: []string{"serviceinstances"}, ResourceNames: []string{"db"}, Verbs: []string{"use"}},
	}}
	e.Create(role)
	e.Create(&rbacv1.RoleBinding{ObjectMeta: e.Meta(role.Name), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: role.Name}, Subjects: []rbacv1.Subject{subject}})
	return role
}

func (e *btp) guestAccount(name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: e.Namespace + "-guest", Name: name}
}

func revokingAfter(d time.Duration) harness.Option {
	return func(o *provider.Options) { o.RevocationDelay = d }
}

func refused(says ...string) harness.Want {
	return harness.Not(v1alpha1.TypeAuthorized, "Refused", says...)
}

func TestAcrossNamespacesNeedsUse(t *testing.T) {
	e := newBTP(t)
	e.Start(harness.Poll(fastPoll))
	guest := e.guest()
	e.AwaitSettled(e.instance("db"), e.instance("other"))
	e.grant(e.guestAccount("shop"))

	stranger := e.binding("stranger", guest)
	e.Await(stranger, refused("-guest/default may not use"), harness.Invalid("verb use"))
	as := func(account, target string) func(*binding) {
		return func(b *binding) {
			b.Spec.ForProvider.ServiceAccountName, b.Spec.ForProvider.ServiceInstanceRef.Name = account, target
		}
	}
	e.Await(e.binding("other", guest, as("shop", "other")), refused())
	e.Await(e.binding("absent", guest, as("shop", "absent")), refused())
	e.checkCalls(0, sim.Call{Scope: smsim.Bindings})
	e.Check(harness.Diff("what a stranger learns", nil, stranger.Annotations))

	e.AwaitSettled(e.binding("shop", guest, as("shop", "db")))
	e.grant(rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + stranger.Namespace})
	e.Await(stranger, harness.Ready(), harness.Is(v1alpha1.TypeAuthorized, "Granted"))
}

func TestBriefRefusalStopsMintingAndNoMore(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(fastPoll))
	role := e.grant(e.guestAccount("default"))
	_, b := e.bound(e.guest())
	old := b.Status.AtProvider.ID
	e.Delete(role)
	e.Await(b, refused(), harness.Ready())
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	running.AwaitPasses(5, "app")
	e.Check(harness.Diff("bindings", []string{e.published(b)}, e.ids(smsim.Bindings)))

	e.grant(e.guestAccount("default"))
	e.awaitRotation(b, old)
}

func TestLastingRefusalRevokesWhateverTheReferrerDoes(t *testing.T) {
	for name, evade := range map[string]func(*binding){
		"Nothing":      func(*binding) {},
		"Pause":        noted[*binding](meta.AnnotationKeyReconciliationPaused, "true"),
		"NoPolicies":   func(*binding) {},
		"ObserveOnly":  func(b *binding) { b.Spec.ManagementPolicies = policies(xpv2.ManagementActionObserve) },
		"SlowPoll":     noted[*binding](meta.AnnotationKeyPollInterval, "1000h"),
		"WrongAccount": noted[*binding](v1alpha1.AnnotationAccount, "elsewhere"),
		"WrongConfig":  noted[*binding](v1alpha1.AnnotationTargetConfig, "ProviderConfig/none"),
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.Start(harness.Poll(fastPoll), revokingAfter(2*time.Second))
			role := e.grant(e.guestAccount("default"))
			_, b := e.bound(e.guest())
			secret := e.secretOf(b)
			e.Edit(b, func() { evade(b) })
			if name == "NoPolicies" {
				// Go's types leave an empty list out.
				e.Must(e.Client.Patch(t.Context(), b, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"managementPolicies":[]}}`))))
			}
			spec := b.Spec.DeepCopy()

			start := time.Now()
			e.Delete(role)
			e.AwaitGone(secret)
			if time.Since(start) < 2*time.Second {
				t.Error("the Secret went before the delay had passed")
			}
			e.awaitIDs(smsim.Bindings)
			e.Await(b, refused(), harness.Not(ready, ""))
			e.Check(harness.Diff("spec", spec, &b.Spec))
			e.Check(harness.Diff("paused", name == "Pause", meta.IsPaused(b)))
		})
	}
}

func TestAccessComesBack(t *testing.T) {
	e := newBTP(t)
	e.Start(harness.Poll(fastPoll), revokingAfter(0))
	role := e.grant(e.guestAccount("default"))
	_, b := e.bound(e.guest())
	old := b.Status.AtProvider.ID
	e.Delete(role)
	e.awaitIDs(smsim.Bindings)
	e.Eventually(func() string {
		events := &corev1.EventList{}
		e.Must(e.Client.List(t.Context(), events, client.InNamespace(b.Namespace), client.MatchingFields{"reason": "RevokingCredentials"}))
		return harness.Diff("events", 1, len(events.Items))
	})
	e.grant(e.guestAccount("default"))
	e.awaitIDs(smsim.Bindings, e.awaitRotation(b, old))
}

func TestReviewThatCannotBeMade(t *testing.T) {
	t.Parallel()
	env := harness.NewBare(t)
	env.Must(env.Install(env.CRDs...))
	e := btpIn(env)
	e.Start(harness.Poll(fastPoll), revokingAfter(0))
	e.grant(e.guestAccount("default"))
	e.AwaitSettled(e.instance("db"))
	b := e.binding("app", e.guest())
	e.Await(b, harness.Invalid("cluster/rbac-access-reviews.yaml"))
	e.checkCalls(0, createBinding)

	e.Must(applyRBAC(t.Context(), e.Cluster))
	e.AwaitSettled(b)
	e.Delete(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "provider-appstack:access-reviews"}})
	e.Await(b, harness.Invalid("cluster/rbac-access-reviews.yaml"), harness.Ready())
	e.Check(harness.Diff("bindings", []string{e.published(b)}, e.ids(smsim.Bindings)))
}

func TestUntrustedNamespaceReachesNoOnesCredentials(t *testing.T) {
	e := newBTP(t)
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = nil })
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "theirs", PlanID: "postgres-small"})
	running := e.Start(harness.Poll(fastPoll))
	i, b := e.bound()
	victim := e.account.Seed(smsim.Bindings, smsim.Object{Name: "victim", InstanceID: i.Status.AtProvider.ID})

	e.Await(e.binding("adopter", noted[*binding](meta.AnnotationKeyExternalName, victim.ID)), harness.Invalid("trustedNamespaces"))

	secret, own := e.secretOf(b), e.published(b)
	e.Edit(secret, func() {
		secret.Annotations["appstack.crossplane.io/rotation"] = `{"v":1,"published":"` + victim.ID + `","retired":[{"id":"` + victim.ID + `","atOnce":true}]}`
	})
	running.AwaitPasses(3, "app")
	e.Check(harness.Diff("published", own, e.published(b)))

	forged := e.instance("forged", noted[*instance](meta.AnnotationKeyReconciliationPaused, "true"))
	e.Await(forged, harness.Not(synced, xpv2.ReasonReconcilePaused))
	forged.Status.AtProvider.ID = theirs.ID
	forged.SetConditions(xpv2.Available())
	e.Must(e.Client.Status().Update(t.Context(), forged))
	e.Await(e.binding("forger", func(b *binding) { b.Spec.ForProvider.ServiceInstanceRef.Name = "forged" }), harness.Waiting())
	e.checkCalls(1, createBinding)
	e.checkCalls(0, deleteBinding)
}

func TestWholeNamespaceWithBindings(t *testing.T) {
	e := newBTP(t)
	e.NeedGarbageCollection()
	e.Start()
	e.Secret("more", map[string]string{"json": `{"a":1}`})
	i, b := e.instance("db", e.ownConfig()), e.binding("app", func(b *binding) { b.Spec.ForProvider.ParametersFrom = fromSecret("more") })
	e.AwaitSettled(i, b)
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.awaitRotation(b, b.Status.AtProvider.ID)

	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}}
	e.Delete(namespace)
	e.AwaitGone(namespace)
	e.Check(harness.Diff("left in Service Manager", nil, append(e.ids(smsim.Instances), e.ids(smsim.Bindings)...)))
}

func TestRefusedObserverDeletesNothing(t *testing.T) {
	e := newBTP(t)
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = []v1alpha1.NamespacePattern{"*"} })
	running := e.Start(harness.Poll(fastPoll), revokingAfter(0))
	i := e.instance("db")
	e.AwaitSettled(i)
	theirs := e.account.Seed(smsim.Bindings, smsim.Object{Name: "theirs", InstanceID: i.Status.AtProvider.ID})
	e.Await(e.binding("app", e.guest(), noted[*binding](meta.AnnotationKeyExternalName, theirs.ID), func(b *binding) { b.Spec.ManagementPolicies = policies("Observe") }), refused())
	running.AwaitPasses(3, "app")
	e.checkCalls(0, deleteBinding)
}

func TestRefusedGuest(t *testing.T) {
	begin := func(t *testing.T, delay time.Duration) (*btp, *instance, *binding) {
		t.Helper()
		e := newBTP(t)
		e.Start(harness.Poll(fastPoll), revokingAfter(delay))
		role := e.grant(e.guestAccount("default"))
		i, b := e.instance("db", e.ownConfig()), e.binding("app", e.guest())
		e.AwaitSettled(i, b)
		e.Delete(role)
		e.Await(b, refused())
		return e, i, b
	}
	t.Run("CanEndALeak", func(t *testing.T) {
		e, _, b := begin(t, time.Hour)
		e.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		e.awaitIDs(smsim.Bindings)
		e.Await(b, harness.Not(ready, ""))
	})
	t.Run("CanDelete", func(t *testing.T) {
		e, _, b := begin(t, time.Hour)
		e.Delete(b)
		e.AwaitGone(b)
		e.awaitIDs(smsim.Bindings)
	})
	t.Run("CannotOrphan", func(t *testing.T) {
		e, _, b := begin(t, 8*time.Second)
		e.Edit(b, func() { b.Spec.ManagementPolicies = policies("Observe") })
		e.Delete(b)
		e.AwaitGone(b)
		e.Check(harness.Diff("bindings", nil, e.ids(smsim.Bindings)))
	})
	t.Run("OutlivesItsHost", func(t *testing.T) {
		e, i, b := begin(t, 0)
		e.Eventually(func() string {
			e.Must(e.Reload(b))
			return harness.Diff("account", "", b.Annotations[v1alpha1.AnnotationAccount])
		})
		config := &v1alpha1.ProviderConfig{ObjectMeta: e.Meta("own")}
		e.Delete(i)
		e.AwaitGone(i)
		e.NeedGarbageCollection()
		e.Delete(config)
		e.AwaitGone(config)
		e.Delete(b)
		e.AwaitGone(b)
	})
}
