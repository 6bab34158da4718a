package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// awaitNothingFound waits until a deleted resource has found no external object. It is then
// gone, or waits for a write in flight.
func awaitNothingFound(e *harness.Env, mg resource.Managed) {
	e.Helper()
	e.Eventually(func() string {
		gone, message := kerrors.IsNotFound(e.Reload(mg)), mg.GetCondition(synced).Message
		if gone || strings.Contains(message, "waiting to be sure") || strings.Contains(message, "waiting for the broker to answer") {
			return ""
		}
		return "the deletion has not finished observing: " + mg.GetCondition(synced).Message
	})
}

func TestCreateOfAStoppedProviderLeavesNoOrphan(t *testing.T) {
	e := newBTP(t)
	running := e.Start()
	_, b := e.bound()
	deliver := e.inject(sim.Fault{On: createBinding, Times: 1, Withhold: true})
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.awaitCalls(2, createBinding)
	running.Stop()
	e.Delete(b)
	e.Start()
	awaitNothingFound(e.Env, b)
	deliver()
	e.AwaitGone(b)
	e.Check(harness.Diff("bindings", nil, e.ids(smsim.Bindings)))
}

func TestIssueInFlightLeavesNoOrphan(t *testing.T) {
	e := newSearch(t)
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	e.start()
	a := e.established("app", toExt+"credential: {type: APIKey}")
	deliver := server.Inject(sim.Fault{On: credentialCases["APIKey"].issueCall(), Withhold: true})
	defer deliver()
	e.Annotate(a, v1alpha1.AnnotationRotate, "1")
	e.Await(a, harness.Not(synced, "", "closed before the reply"))
	e.Delete(a)
	awaitNothingFound(e.Env, a)
	deliver()
	e.AwaitGone(a)
	e.Check(harness.Diff("what is left", nil, server.Left()))
}

func TestLateIssueKeepsThePublishedCredentialValid(t *testing.T) {
	each(t, credentialCases, func(e *search, tc credentialCase) {
		server, _ := e.externalCluster(tc.flavor)
		deliver := server.Inject(sim.Fault{On: tc.issueCall(), Times: 1, Withhold: true})
		defer deliver()
		running := e.start()
		a := e.established("app", toExt+tc.credential+`, rotation: {overlap: "0"}`)
		// A running provider would repair the password, and so hide the outage.
		running.Stop()
		deliver()
		e.Check(harness.Diff("status of a search", http.StatusOK, e.try(e.login(a), http.MethodGet, "/"+tc.index+"/_search")))
		e.start()
		e.awaitLeft(server, tc.left)
	})
}

func TestRestoreFindsACredentialOfTheFormerType(t *testing.T) {
	e := newSearch(t)
	server, _ := e.externalCluster(searchsim.Elasticsearch)
	running := e.start()
	a := e.established("app", toExt+"credential: {type: User}")
	running.Stop()
	e.Edit(a, func() { a.Finalizers = nil })
	e.Delete(a)
	_ = e.Client.Delete(e.Context(), e.secretOf(a))
	e.AwaitGone(a)

	e.start()
	e.established("app", toExt+`credential: {type: APIKey}, rotation: {overlap: "0"}`)
	e.awaitLeft(server, 1)
}

func TestRestoredConnectionSecretGetsItsOwnerBack(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p := e.settled("apps", publishing("details"))
	secret := &corev1.Secret{ObjectMeta: e.Meta("details")}
	e.Edit(secret, func() { secret.OwnerReferences = nil })
	e.Eventually(func() string {
		e.Must(e.Reload(secret))
		return harness.Diff("the Secret is the profile's", true, metav1.IsControlledBy(secret, p))
	})
}

func TestInstanceIsPublishedOnlyOnceItHasBeenReady(t *testing.T) {
	e := newBTP(t)
	e.account.Set(refusing("create", http.StatusBadRequest, "no capacity"))
	e.Start()
	i := e.instance("db", func(i *instance) { i.Spec.WriteConnectionSecretToReference = &xpv2.LocalSecretReference{Name: "db"} })
	e.Await(i, harness.Invalid("no capacity"))
	e.Check(harness.Diff("the Secret is absent", true, kerrors.IsNotFound(e.Reload(&corev1.Secret{ObjectMeta: e.Meta("db")}))))
	e.account.Set(accepting)
	e.AwaitSettled(i)
	e.AwaitSecret("db", map[string]string{"id": i.Status.AtProvider.ID, "name": "db"})
}

func TestRefusedMetadataIsReported(t *testing.T) {
	e := newEKS(t)
	e.Must(e.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [eks.appstack.crossplane.io], apiVersions: ["*"], operations: [UPDATE], resources: [fargateprofiles]}]
  validations: [{expression: "false", message: no edits today}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny], matchResources: {objectSelector: {matchLabels: {test: $NS}}}}`))
	p := e.profile("apps")
	e.Start()
	e.Await(p, harness.Not(synced, "", "no edits today"))
	e.Eventually(func() string { return lacks("the events", fmt.Sprint(e.Events()), "no edits today") })
	e.Delete(&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: e.Namespace}})
	e.AwaitSettled(p)
}
