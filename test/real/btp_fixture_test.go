//go:build real

package real_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
	"github.com/providerappstack/provider-appstack/test/real/smserver"
)

type (
	instance = btpv1alpha1.ServiceInstance
	binding  = btpv1alpha1.ServiceBinding
)

var (
	createInstance = sim.Call{Op: "Create", Scope: "service_instances"}
	updateInstance = sim.Call{Op: "Update", Scope: "service_instances"}
	deleteInstance = sim.Call{Op: "Delete", Scope: "service_instances"}
	createBinding  = sim.Call{Op: "Create", Scope: "service_bindings"}
	deleteBinding  = sim.Call{Op: "Delete", Scope: "service_bindings"}
)

// A btp is a test with a subaccount, and a ClusterProviderConfig for it that trusts
// the test's namespace.
type btp struct {
	*harness.Env

	account *smserver.Subaccount
	broker  *broker.Tenant
}

// newBTP returns a parallel test whose broker is synchronous.
func newBTP(t *testing.T) *btp {
	t.Helper()
	t.Parallel()
	return newSerialBTP(t)
}

// newSerialBTP is newBTP for a test that needs the server to itself.
func newSerialBTP(t *testing.T) *btp {
	t.Helper()
	account := serviceManager.AddSubaccount(t)
	e := &btp{Env: harness.New(t), account: account, broker: account.Broker}
	credentials := account.Credentials()
	e.Plant(credentials["clientsecret"])
	e.Plant(broker.SecretPrefix)
	secret := e.Secret("service-manager", credentials)
	e.Create(&v1alpha1.ClusterProviderConfig{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Spec: v1alpha1.ClusterProviderConfigSpec{
			TrustedNamespaces: []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(e.Namespace)},
			Settings: v1alpha1.Settings{OwnerID: "test", ServiceManager: &v1alpha1.ServiceManager{
				Credentials: v1alpha1.ServiceManagerCredentials{
					Source:    v1alpha1.SourceSecret,
					SecretRef: v1alpha1.SecretRef{Namespace: secret.Namespace, Name: secret.Name},
				},
			}},
		},
	})
	return e
}

// withBothBrokers runs a test against a synchronous broker and an asynchronous one.
func withBothBrokers(t *testing.T, test func(e *btp)) {
	t.Helper()
	t.Parallel()
	t.Run("Synchronous", func(t *testing.T) { test(newBTP(t)) })
	t.Run("Asynchronous", func(t *testing.T) {
		e := newBTP(t)
		e.broker.Set(asynchronous)
		test(e)
	})
}

func asynchronous(b *broker.Behavior) { b.OperationTime = 500 * time.Millisecond }

// refusing makes the broker answer an operation with an error at once.
func refusing(op broker.Operation, status int, description string) func(*broker.Behavior) {
	return func(b *broker.Behavior) {
		b.Refuse = map[broker.Operation]broker.Refusal{op: {Status: status, Description: description}}
	}
}

// noCapacity is the broker's reason for a failure.
const noCapacity = "There is no capacity left"

// failing makes a synchronous broker refuse an operation, and an asynchronous one accept and then fail it.
func failing(op broker.Operation) func(*broker.Behavior) {
	return func(b *broker.Behavior) {
		if b.OperationTime == 0 {
			refusing(op, http.StatusBadRequest, noCapacity)(b)
			return
		}
		b.Fail = map[broker.Operation]string{op: noCapacity}
	}
}

func accepting(b *broker.Behavior) { b.Refuse, b.Fail = nil, nil }

// instance creates a small postgres that is called db, in Service Manager too.
func (e *btp) instance(edits ...func(*instance)) *instance {
	e.Helper()
	i := &instance{ObjectMeta: e.Meta("db")}
	i.Spec.ProviderConfigReference = &xpv2.ProviderConfigReference{Kind: v1alpha1.ClusterProviderConfigKind, Name: e.Namespace}
	i.Spec.ForProvider = btpv1alpha1.ServiceInstanceParameters{Name: "db", ServiceOfferingName: "postgres", ServicePlanName: "small"}
	for _, edit := range edits {
		edit(i)
	}
	e.Create(i)
	return i
}

func onPlan(offering, plan string) func(*instance) {
	return func(i *instance) {
		i.Spec.ForProvider.ServiceOfferingName, i.Spec.ForProvider.ServicePlanName = offering, plan
	}
}

func withParameters(document string) func(*instance) {
	return func(i *instance) { i.Spec.ForProvider.Parameters = &runtime.RawExtension{Raw: []byte(document)} }
}

// binding creates a binding to the instance db, with a Secret of its own name. A
// rotation revokes its old credentials at once.
func (e *btp) binding(name string) *binding {
	e.Helper()
	b := &binding{ObjectMeta: e.Meta(name)}
	b.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: name}
	b.Spec.ForProvider.ServiceInstanceRef = &btpv1alpha1.InstanceReference{Name: "db"}
	b.Spec.ForProvider.Rotation = &v1alpha1.Rotation{Overlap: "0"}
	e.Create(b)
	return b
}

// bound creates the instance db and the binding app, and waits until both are at rest.
func (e *btp) bound(edits ...func(*instance)) (*instance, *binding) {
	e.Helper()
	i, b := e.instance(edits...), e.binding("app")
	e.AwaitSettled(i, b)
	return i, b
}

// published returns the data of b's Secret, or none if it does not exist.
func (e *btp) published(b *binding) map[string]string {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.SecretName()}}
	_ = e.Reload(secret)
	return harness.Strings(secret)
}

// stored returns the sorted IDs of what Service Manager has in a collection.
func (e *btp) stored(collection string) []string {
	e.Helper()
	objects, err := e.account.API.List(e.Context(), collection)
	e.Must(err)
	var ids []string
	for _, o := range objects {
		ids = append(ids, o.ID)
	}
	slices.Sort(ids)
	return ids
}

func (e *btp) storedInstance(id string) smapi.Object {
	e.Helper()
	o, err := smapi.Call[smapi.Object](e.Context(), e.account.API, http.MethodGet, smapi.Instances+"/"+id, "")
	e.Must(err)
	return o
}

// running returns the broker's only instance.
func (e *btp) running() broker.Resource {
	e.Helper()
	instances := e.broker.Instances()
	if len(instances) != 1 {
		e.Fatalf("the broker holds %d instances, want 1", len(instances))
	}
	return instances[0]
}

func idsOf(resources []broker.Resource) []string {
	var ids []string
	for _, r := range resources {
		ids = append(ids, r.ID)
	}
	return ids
}

// awaitOnly waits until Service Manager and the broker have exactly these instances and bindings.
func (e *btp) awaitOnly(instances, bindings []string) {
	e.Helper()
	e.Eventually(func() string { return e.differences(instances, bindings) })
}

func (e *btp) differences(instances, bindings []string) string {
	e.Helper()
	return harness.Diff("instances in Service Manager", instances, e.stored(smapi.Instances)) +
		harness.Diff("bindings in Service Manager", bindings, e.stored(smapi.Bindings)) +
		harness.Diff("instances at the broker", instances, idsOf(e.broker.Instances())) +
		harness.Diff("bindings at the broker", bindings, idsOf(e.broker.Bindings()))
}

// awaitOnlyPublished waits until i's instance and the binding in b's Secret are all that exists.
func (e *btp) awaitOnlyPublished(i *instance, b *binding) {
	e.Helper()
	e.AwaitSettled(i, b)
	// The broker puts a binding's ID in clientid.
	e.awaitOnly([]string{i.Status.AtProvider.ID}, []string{e.published(b)["clientid"]})
}

// awaitRotation waits until b's Secret holds another binding than old, and that is the only one.
func (e *btp) awaitRotation(i *instance, b *binding, old string) {
	e.Helper()
	e.Eventually(func() string {
		if id := e.published(b)["clientid"]; id == old || id == "" {
			return fmt.Sprintf("the Secret holds the binding %q, want a new one", id)
		}
		return ""
	})
	e.awaitOnlyPublished(i, b)
}

// deleteAll deletes resources, and checks that nothing is left by the time that they are gone.
func (e *btp) deleteAll(resources ...resource.Managed) {
	e.Helper()
	for _, mg := range resources {
		e.Delete(mg)
	}
	e.awaitNothingLeft(resources...)
}

func (e *btp) awaitNothingLeft(resources ...resource.Managed) {
	e.Helper()
	for _, mg := range resources {
		e.AwaitGone(mg)
	}
	e.Check(e.differences(nil, nil))
}

// checkRequests checks how many requests the provider has sent to Service Manager.
func (e *btp) checkRequests(want int, pattern sim.Call) {
	e.Helper()
	e.Check(harness.Diff(fmt.Sprintf("requests like %+v", pattern), want, e.account.Wire.Count(pattern)))
}

func (e *btp) checkBrokerCalls(want int, op broker.Operation) {
	e.Helper()
	e.Check(harness.Diff(fmt.Sprintf("%s calls at the broker", op), want, e.broker.Calls(op)))
}

func (e *btp) awaitBrokerCalls(least int, op broker.Operation) {
	e.Helper()
	e.Eventually(func() string {
		return harness.Diff(fmt.Sprintf("%s calls at the broker", op), least, min(least, e.broker.Calls(op)))
	})
}

// hold makes the broker wait with an operation until release is called, or the test ends.
func (e *btp) hold(op broker.Operation) (release func()) {
	release = e.broker.Hold(op)
	e.Cleanup(release)
	return release
}
