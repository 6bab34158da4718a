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

// consumer adds a second namespace, and returns the edit that puts a binding there.
func (e *btp) consumer() func(*binding) {
	e.AddNamespace(e.Namespace + "-consumer")
	return func(b *binding) {
		b.Namespace, b.Spec.ForProvider.ServiceInstanceRef.Namespace = e.Namespace+"-consumer", e.Namespace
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

// boundAcrossNamespaces creates the instance db, and the binding app in a second namespace. It
// waits until both have settled.
func (e *btp) boundAcrossNamespaces(edits ...func(*instance)) (*btp, *instance, *binding) {
	e.Helper()
	tenant, consumer := e.consumerTenant()
	i, b := e.instance("db", edits...), tenant.binding("app", consumer)
	e.AwaitSettled(i, b)
	return tenant, i, b
}

func (e *btp) consumerAccount(name string) rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: e.Namespace + "-consumer", Name: name}
}

func revokingAfter(d time.Duration) harness.Option {
	return func(o *provider.Options) { o.RevocationDelay = d }
}

func denied(says ...string) harness.Want {
	return harness.Not(v1alpha1.TypeAuthorized, "Refused", says...)
}

func TestTenantNeedsUseOnAnInstance(t *testing.T) {
	e := btpIn(allNamespaces(t))
	e.Start(harness.Poll(fastPoll))
	tenant, consumer := e.consumerTenant()
	e.AwaitSettled(e.instance("db"), e.instance("other"))
	e.grant(e.consumerAccount("shop"))

	unauthorized := tenant.binding("unauthorized", consumer)
	e.Await(unauthorized, denied("-consumer/default may not use"), harness.Waiting("verb use"))
	as := func(account, target string) func(*binding) {
		return func(b *binding) {
			b.Spec.ForProvider.ServiceAccountName, b.Spec.ForProvider.ServiceInstanceRef.Name = account, target
		}
	}
	e.Await(tenant.binding("other", consumer, as("shop", "other")), denied())
	e.Await(tenant.binding("absent", consumer, as("shop", "absent")), denied())
	e.checkCalls(0, sim.Call{Scope: smsim.Bindings})
	e.Check(harness.Diff("what an unauthorized tenant learns", nil, unauthorized.Annotations))

	e.AwaitSettled(tenant.binding("shop", consumer, as("shop", "db")))
	e.grant(rbacv1.Subject{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + unauthorized.Namespace})
	e.Await(unauthorized, harness.Ready(), harness.Is(v1alpha1.TypeAuthorized, "Granted"))
}

func TestTenantDenialStopsNewBindingsAtOnce(t *testing.T) {
	e := btpIn(allNamespaces(t))
	running := e.Start(harness.Poll(fastPoll))
	role := e.grant(e.consumerAccount("default"))
	tenant, _, b := e.boundAcrossNamespaces()
	old := b.Status.AtProvider.ID
	e.Delete(role)
	e.Await(b, denied(), harness.Ready())
	tenant.Annotate(b, v1alpha1.AnnotationRotate, "1")
	running.AwaitReconciles(5, "app")
	e.Check(harness.Diff("bindings", []string{e.published(b)}, e.ids(smsim.Bindings)))

	e.grant(e.consumerAccount("default"))
	e.awaitRotation(b, old)
}

func TestTenantLastingDenialRevokesABinding(t *testing.T) {
	t.Parallel()
	for name, evade := range map[string]func(*binding){
		"Nothing":      func(*binding) {},
		"Pause":        withAnnotation[*binding](meta.AnnotationKeyReconciliationPaused, "true"),
		"NoPolicies":   func(*binding) {},
		"ObserveOnly":  func(b *binding) { b.Spec.ManagementPolicies = policies(xpv2.ManagementActionObserve) },
		"SlowPoll":     withAnnotation[*binding](meta.AnnotationKeyPollInterval, "1000h"),
		"WrongAccount": withAnnotation[*binding](v1alpha1.AnnotationAccount, "elsewhere"),
		"WrongConfig":  withAnnotation[*binding](v1alpha1.AnnotationTargetConfig, "ProviderConfig/none"),
	} {
		t.Run(name, func(t *testing.T) {
			e := btpIn(allNamespaces(t))
			e.Start(harness.Poll(fastPoll), revokingAfter(2*time.Second))
			role := e.grant(e.consumerAccount("default"))
			tenant, _, b := e.boundAcrossNamespaces()
			secret := e.secretOf(b)
			tenant.Edit(b, func() { evade(b) })
			if name == "NoPolicies" {
				// Go's types leave an empty list out.
				e.Must(tenant.Client.Patch(t.Context(), b, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"managementPolicies":[]}}`))))
			}
			spec := b.Spec.DeepCopy()

			start := time.Now()
			e.Delete(role)
			e.AwaitGone(secret)
			if time.Since(start) < 2*time.Second {
				t.Error("the Secret went before the delay had passed")
			}
			e.awaitIDs(smsim.Bindings)
			e.Await(b, denied(), harness.Not(ready, ""))
			e.Check(harness.Diff("spec", spec, &b.Spec))
			e.Check(harness.Diff("paused", name == "Pause", meta.IsPaused(b)))
		})
	}
}

func TestTenantAccessComesBack(t *testing.T) {
	e := btpIn(allNamespaces(t))
	e.Start(harness.Poll(fastPoll), revokingAfter(0))
	role := e.grant(e.consumerAccount("default"))
	_, _, b := e.boundAcrossNamespaces()
	old := b.Status.AtProvider.ID
	e.Delete(role)
	e.awaitIDs(smsim.Bindings)
	e.Eventually(func() string {
		events := &corev1.EventList{}
		e.Must(e.Client.List(t.Context(), events, client.InNamespace(b.Namespace), client.MatchingFields{"reason": "RevokingCredentials"}))
		return harness.Diff("events", 1, len(events.Items))
	})
	e.grant(e.consumerAccount("default"))
	e.awaitIDs(smsim.Bindings, e.awaitRotation(b, old))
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

func TestTenantDeniedObserverDeletesNothing(t *testing.T) {
	e := btpIn(allNamespaces(t))
	e.Edit(e.config, func() { e.config.Spec.TrustedNamespaces = []v1alpha1.NamespacePattern{"*"} })
	running := e.Start(harness.Poll(fastPoll), revokingAfter(0))
	i := e.instance("db")
	e.AwaitSettled(i)
	theirs := e.account.Seed(smsim.Bindings, smsim.Object{Name: "theirs", InstanceID: i.Status.AtProvider.ID})
	tenant, consumer := e.consumerTenant()
	e.Await(tenant.binding("app", consumer, withAnnotation[*binding](meta.AnnotationKeyExternalName, theirs.ID), func(b *binding) { b.Spec.ManagementPolicies = policies("Observe") }), denied())
	running.AwaitReconciles(3, "app")
	e.checkCalls(0, deleteBinding)
}

func TestTenantThatIsDenied(t *testing.T) {
	t.Parallel()
	begin := func(t *testing.T, delay time.Duration) (e, tenant *btp, i *instance, b *binding) {
		t.Helper()
		e = btpIn(allNamespaces(t))
		e.Start(harness.Poll(fastPoll), revokingAfter(delay))
		role := e.grant(e.consumerAccount("default"))
		tenant, i, b = e.boundAcrossNamespaces(e.ownConfig())
		e.Delete(role)
		e.Await(b, denied())
		return e, tenant, i, b
	}
	t.Run("CanRevoke", func(t *testing.T) {
		e, tenant, _, b := begin(t, time.Hour)
		tenant.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		e.awaitIDs(smsim.Bindings)
		e.Await(b, harness.Not(ready, ""))
	})
	t.Run("CanDelete", func(t *testing.T) {
		e, tenant, _, b := begin(t, time.Hour)
		tenant.Delete(b)
		e.AwaitGone(b)
		e.awaitIDs(smsim.Bindings)
	})
	t.Run("CannotOrphan", func(t *testing.T) {
		e, tenant, _, b := begin(t, 8*time.Second)
		tenant.Edit(b, func() { b.Spec.ManagementPolicies = policies("Observe") })
		tenant.Delete(b)
		e.AwaitGone(b)
		e.Check(harness.Diff("bindings", nil, e.ids(smsim.Bindings)))
	})
	t.Run("OutlivesItsTarget", func(t *testing.T) {
		e, tenant, i, b := begin(t, 0)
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
		tenant.Delete(b)
		e.AwaitGone(b)
	})
}
