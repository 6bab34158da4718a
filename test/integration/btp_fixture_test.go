package integration

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

type (
	instance = btpv1alpha1.ServiceInstance
	binding  = btpv1alpha1.ServiceBinding
)

var (
	createInstance = sim.Call{Op: "Create", Scope: smsim.Instances}
	updateInstance = sim.Call{Op: "Update", Scope: smsim.Instances}
	createBinding  = sim.Call{Op: "Create", Scope: smsim.Bindings}
	deleteBinding  = sim.Call{Op: "Delete", Scope: smsim.Bindings}
)

// A btp is a test with a subaccount, and a ClusterProviderConfig for it that trusts
// the test's namespace.
type btp struct {
	*harness.Env

	sm          *smsim.Server
	account     *smsim.Subaccount
	credentials *corev1.Secret
	config      *v1alpha1.ClusterProviderConfig
}

func newBTP(t *testing.T) *btp {
	t.Helper()
	return btpIn(oneNamespace(t))
}

// withBothBrokers runs a test against a synchronous broker and an asynchronous one.
func withBothBrokers(t *testing.T, test func(e *btp)) {
	t.Helper()
	t.Parallel()
	t.Run("Asynchronous", func(t *testing.T) { test(newBTP(t)) })
	t.Run("Synchronous", func(t *testing.T) {
		e := newBTP(t)
		e.account.Set(synchronous)
		test(e)
	})
}

func synchronous(c *smsim.Conditions) { c.OperationTime = 0 }

// storingEarly makes Service Manager store each update as it accepts it.
func storingEarly(c *smsim.Conditions) { c.IgnoreAsync = true }

func btpIn(env *harness.Env) *btp {
	env.Helper()
	e := &btp{Env: env, sm: smsim.Start()}
	e.Cleanup(e.sm.Close)
	e.account = e.subaccount()
	for _, prefix := range []string{"simulated-secret-", "simulated-token-", "simulated-signature"} {
		e.Plant(prefix)
	}
	e.credentials = e.Secret("service-manager", e.login(e.account))
	e.config = &v1alpha1.ClusterProviderConfig{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Spec: v1alpha1.ClusterProviderConfigSpec{
			Settings:          serviceManagerSettings(e.Namespace, e.credentials.Name),
			TrustedNamespaces: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(e.Namespace)},
		},
	}
	e.Create(e.config)
	return e
}

func (e *btp) subaccount() *smsim.Subaccount {
	return e.sm.AddSubaccount(smsim.Conditions{
		Offerings: []smsim.Offering{
			{Name: "postgres", Tags: []string{"sql"}, Plans: []string{"small", "large"}},
			{Name: "xsuaa", Plans: []string{"application"}, Retrievable: true, Shareable: true},
		},
		Limits:        smsim.PublishedLimits(),
		OperationTime: 200 * time.Millisecond,
		OperatorPlan:  true,
	})
}

func (e *btp) login(account *smsim.Subaccount) map[string]string {
	credentials := account.AddClient()
	e.Plant(credentials.Secret)
	return credentials.Data()
}

func serviceManagerSettings(namespace, secret string) v1alpha1.Settings {
	return v1alpha1.Settings{OwnerID: ownerID, ServiceManager: &v1alpha1.ServiceManager{
		Credentials: v1alpha1.ServiceManagerCredentials{Source: v1alpha1.SourceSecret, SecretRef: v1alpha1.SecretRef{Namespace: namespace, Name: secret}},
	}}
}

// ownConfig creates a ProviderConfig, and returns the edit that makes an instance use it.
func (e *btp) ownConfig() func(*instance) {
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: e.Meta("own"), Spec: v1alpha1.ProviderConfigSpec{Settings: serviceManagerSettings("", e.credentials.Name)}})
	return func(i *instance) {
		i.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: "own"}
	}
}

// instance creates a small postgres that is called name in Service Manager too.
func (e *btp) instance(name string, edits ...func(*instance)) *instance {
	e.Helper()
	i := &instance{ObjectMeta: e.Meta(name)}
	i.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: e.config.Name}
	i.Spec.ForProvider = btpv1alpha1.ServiceInstanceParameters{Name: btpv1alpha1.Name(name), ServiceOfferingName: "postgres", ServicePlanName: "small"}
	for _, edit := range edits {
		edit(i)
	}
	e.Create(i)
	return i
}

// binding creates a binding to the instance db, with a Secret of its own name.
func (e *btp) binding(name string, edits ...func(*binding)) *binding {
	e.Helper()
	b := &binding{ObjectMeta: e.Meta(name)}
	b.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: name}
	b.Spec.ForProvider.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: "db"}
	for _, edit := range edits {
		edit(b)
	}
	e.Create(b)
	return b
}

// bound creates the instance db and the binding app, and waits until both have settled.
func (e *btp) bound(edits ...func(*binding)) (*instance, *binding) {
	e.Helper()
	i, b := e.instance("db"), e.binding("app", edits...)
	e.AwaitSettled(i, b)
	return i, b
}

func raw(document string) *runtime.RawExtension { return &runtime.RawExtension{Raw: []byte(document)} }

func parameters(document string) func(*instance) {
	return func(i *instance) { i.Spec.ForProvider.Parameters = raw(document) }
}

func fromSecret(name string) []btpv1alpha1.ParametersSource {
	return []btpv1alpha1.ParametersSource{{SecretKeyRef: btpv1alpha1.SecretKeyRef{Name: name, Key: "json"}}}
}

func rotating(every, overlap v1alpha1.Duration) func(*binding) {
	return func(b *binding) { b.Spec.ForProvider.Rotation = &v1alpha1.Rotation{Every: every, Overlap: overlap} }
}

func templated(template string) func(*binding) {
	return func(b *binding) { b.Spec.ForProvider.SecretTemplate = template }
}

func withAnnotation[T metav1.Object](key, value string) func(T) {
	return func(o T) { meta.AddAnnotations(o, map[string]string{key: value}) }
}

// refusing makes the broker fail each operation of one type.
func refusing(operation string, status int, description string) func(*smsim.Conditions) {
	return func(c *smsim.Conditions) {
		c.Broker = func(kind string, _ smsim.Object) *smsim.BrokerError {
			if kind != operation {
				return nil
			}
			return &smsim.BrokerError{StatusCode: status, Description: description}
		}
	}
}

func accepting(c *smsim.Conditions) { c.Broker = nil }

func (e *btp) ids(collection string) []string {
	var ids []string
	for _, o := range e.account.Objects(collection) {
		ids = append(ids, o.ID)
	}
	return ids
}

func (e *btp) external(id string) smsim.Object {
	all := slices.Concat(e.account.Objects(smsim.Instances), e.account.Objects(smsim.Bindings))
	if i := slices.IndexFunc(all, func(o smsim.Object) bool { return o.ID == id }); i >= 0 {
		return all[i]
	}
	return smsim.Object{}
}

func (e *btp) awaitIDs(collection string, want ...string) {
	e.Helper()
	e.Eventually(func() string { return harness.Diff(collection, want, e.ids(collection)) })
}

// secretOf returns an empty Secret if b's does not exist.
func (e *btp) secretOf(b *binding) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.SecretName()}}
	_ = e.Reload(secret)
	return secret
}

// published returns the ID of the binding in b's Secret; the simulator puts it in clientid.
func (e *btp) published(b *binding) string { return string(e.secretOf(b).Data["clientid"]) }

// awaitRotation waits until b has settled on another binding than old, and returns that.
func (e *btp) awaitRotation(b *binding, old string) string {
	e.Helper()
	e.Eventually(func() string {
		e.Must(e.Reload(b))
		if id := b.Status.AtProvider.ID; id == old || id == "" || id != e.published(b) {
			return fmt.Sprintf("%s has not rotated from %s: %+v", b.Name, old, b.Status)
		}
		return ""
	})
	e.AwaitSettled(b)
	return b.Status.AtProvider.ID
}

func (e *btp) checkCalls(want int, pattern sim.Call) {
	e.Helper()
	e.Check(harness.Diff(fmt.Sprintf("calls like %+v", pattern), want, e.sm.Count(pattern)))
}

func (e *btp) awaitCalls(least int, pattern sim.Call) {
	e.Helper()
	e.Eventually(func() string {
		return harness.Diff(fmt.Sprintf("calls like %+v", pattern), least, min(least, e.sm.Count(pattern)))
	})
}

func (e *btp) inject(f sim.Fault) (remove func()) {
	remove = e.sm.Inject(f)
	e.Cleanup(remove)
	return remove
}

// restore replaces i by a copy with no status and only these annotations. No provider may run.
func (e *btp) restore(i *instance, annotations map[string]string) *instance {
	e.Helper()
	e.Edit(i, func() { i.Finalizers = nil })
	e.Delete(i)
	restored := &instance{ObjectMeta: e.Meta(i.Name), Spec: i.Spec}
	restored.Annotations = annotations
	e.Create(restored)
	return restored
}
