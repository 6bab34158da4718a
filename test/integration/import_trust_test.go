package integration

import (
	"fmt"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

const (
	othersFinalizer            = "example.com/backup"
	sapManifestsWithParameters = `
apiVersion: v1
kind: Secret
metadata:
  name: parameters
  namespace: $NS
  labels: {services.cloud.sap.com/watch-secret: "true"}
  finalizers: [services.cloud.sap.com/sap-btp-finalizer, ` + othersFinalizer + `]
stringData: {json: "{}"}
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceInstance
metadata: {name: db, namespace: $NS, finalizers: [services.cloud.sap.com/sap-btp-finalizer]}
spec:
  serviceOfferingName: postgres
  servicePlanName: small
  btpAccessCredentialsSecret: $NS
  watchParametersFromChanges: true
  parametersFrom: [{secretKeyRef: {name: parameters, key: json}}]
status: {instanceID: %s, ready: "True"}
---
apiVersion: services.cloud.sap.com/v1
kind: ServiceBinding
metadata: {name: app, namespace: $NS, finalizers: [services.cloud.sap.com/sap-btp-finalizer]}
spec: {serviceInstanceName: db}
status: {bindingID: %s, ready: "True"}
`
)

func TestImportLeavesNoTrustAndNoFinalizer(t *testing.T) {
	e := btpIn(allNamespaces(t))
	e.NeedGarbageCollection()
	for _, kind := range []string{"ServiceInstance", "ServiceBinding"} {
		installKind(e.Env, "services.cloud.sap.com/v1", kind, nil)
	}
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "postgres-small"})
	neighbours := e.account.Seed(smsim.Instances, smsim.Object{Name: "neighbours", PlanID: "postgres-small"})
	bound := e.account.Seed(smsim.Bindings, smsim.Object{Name: "app", InstanceID: theirs.ID, Credentials: []byte(`{"clientid":"old"}`)})
	e.Secret(e.Namespace, e.login(e.account))
	e.Must(e.Apply(fmt.Sprintf(sapManifestsWithParameters, theirs.ID, bound.ID)))
	e.Start()

	args := []string{"--sap-namespace", e.Namespace, "--owner-id", ownerID}
	i, b := &instance{ObjectMeta: e.Meta("db")}, &binding{ObjectMeta: e.Meta("app")}
	importLive(e.Env, args...).apply()
	e.Await(i, harness.Ready())
	saved := importLive(e.Env, append(args, "--manage")...)
	saved.release(6)
	saved.apply()
	saved.finish(4)

	parameters := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: "parameters"}}
	e.Must(e.Reload(parameters))
	e.Check(harness.Diff("the finalizers of the parameters' Secret", []string{othersFinalizer}, parameters.Finalizers))
	e.Edit(parameters, func() { parameters.Finalizers = nil })
	config := &v1alpha1.ClusterProviderConfig{ObjectMeta: metav1.ObjectMeta{Name: "sap-btp-" + e.Namespace}}
	e.Must(e.Reload(config))
	e.Check(harness.Diff("allowedNamespaces", []v1alpha1.NamespacePattern{v1alpha1.NamespacePattern(e.Namespace)}, config.Spec.AllowedNamespaces))
	e.Check(harness.Diff("trustedNamespaces", nil, config.Spec.TrustedNamespaces))

	// The refusal also shows that the provider has seen the config's change.
	late := &instance{ObjectMeta: e.Meta("neighbours"), Spec: *i.Spec.DeepCopy()}
	late.Spec.ManagementPolicies = xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	late.Spec.ForProvider.Name = "neighbours"
	meta.SetExternalName(late, neighbours.ID)
	e.Create(late)
	e.Await(late, harness.Invalid("trustedNamespaces"))

	e.Annotate(b, v1alpha1.AnnotationRotate, time.Now().Format(time.RFC3339))
	e.Eventually(func() string {
		e.Must(e.Reload(b))
		return harness.Diff("whether the binding has rotated", true, b.Status.AtProvider.ID != bound.ID)
	})
	e.AwaitSettled(i, b)
	e.Delete(b)
	e.Delete(i)
	e.AwaitGone(i)
	e.awaitIDs(smsim.Instances, neighbours.ID)
	e.checkCalls(1, sim.Call{Op: "Create"})
}
