package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// A sharedTarget is a target that a consumer in another namespace may use. It hides how
// ServiceBindings and Associations differ.
type sharedTarget struct {
	*harness.Env

	consumer *harness.Env
	use      *rbacv1.Role
	start    func(...harness.Option) *harness.Provider
	// createTarget creates the target, and createConsumer the consumer's resource.
	createTarget   func()
	createConsumer func(name string, edit func(resource.ModernManaged)) resource.ModernManaged
	// credentials lists those that exist on the target.
	credentials func() []string
	// outage keeps the provider from reaching the target.
	outage func() (end func())
}

func sharedTargets() map[string]func(*harness.Env) sharedTarget {
	return map[string]func(*harness.Env) sharedTarget{"ServiceBinding": sharedInstance, "Association": sharedCluster}
}

func sharedInstance(env *harness.Env) sharedTarget {
	e := btpIn(env)
	tenant, consumer := e.consumerTenant()
	return sharedTarget{
		Env: env, consumer: tenant.Env, use: e.grant(e.consumerAccount("default")), start: e.Start,
		createTarget: func() { e.AwaitSettled(e.instance("db")) },
		createConsumer: func(name string, edit func(resource.ModernManaged)) resource.ModernManaged {
			return tenant.binding(name, consumer, func(b *binding) { edit(b) })
		},
		credentials: func() []string { return e.ids(smsim.Bindings) },
		outage: func() func() {
			login := e.credentials.Data
			e.Edit(e.credentials, func() { e.credentials.Data = nil })
			return func() { e.Edit(e.credentials, func() { e.credentials.Data = login }) }
		},
	}
}

func sharedCluster(env *harness.Env) sharedTarget {
	e := searchWithOperators(env)
	tenant, consumer := e.consumerTenant()
	return sharedTarget{
		Env: env, consumer: tenant.Env, use: e.grant(e.Namespace, "use", "searchclusters"), start: e.start,
		createTarget: func() { e.logs(eck) },
		createConsumer: func(name string, edit func(resource.ModernManaged)) resource.ModernManaged {
			return tenant.associate(name, "", consumer, func(a *association) { edit(a) })
		},
		credentials: func() []string { return e.operators.Server(e.Namespace, "logs").Users() },
		outage: func() func() {
			return e.operators.Server(e.Namespace, "logs").Inject(sim.Fault{Reply: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }})
		},
	}
}

func withEachSharedTarget(t *testing.T, test func(e sharedTarget)) {
	t.Helper()
	t.Parallel()
	for name, build := range sharedTargets() {
		t.Run(name, func(t *testing.T) {
			test(build(allNamespaces(t)))
		})
	}
}

func noEdit(resource.ModernManaged) {}

func (e sharedTarget) settledConsumer() resource.ModernManaged {
	e.Helper()
	e.createTarget()
	mg := e.createConsumer("app", noEdit)
	e.AwaitSettled(mg)
	return mg
}

func TestTenantCrossesNamespacesByNameOnlyAndNeverToASecret(t *testing.T) {
	t.Parallel()
	t.Run("Fields", func(t *testing.T) {
		e := newTenancy(t)
		e.checkAdmission(t, associationYAML, map[string]admission{
			"SecretAsTarget":  {forProvider("targetRef: {kind: Secret, namespace: other}"), "own namespace"},
			"ClusterSelector": {forProvider("targetRef: null, targetSelector: {namespace: other}"), "unknown field"},
		})
		e.checkAdmission(t, bindingYAML, map[string]admission{
			"InstanceSelector": {forProvider("serviceInstanceRef: null, serviceInstanceSelector: {namespace: other}"), "unknown field"},
			"Parameters":       {forProvider("parametersFrom: [{secretKeyRef: {namespace: other, name: s, key: k}}]"), "unknown field"},
		})
		e.checkAdmission(t, searchClusterYAML, map[string]admission{
			"SharedSecret": {forProvider("sharedSecrets: [{namespace: other, name: s, keys: [k]}]"), "unknown field"},
		})
		for key, s := range samples {
			e.checkAdmission(t, s.manifest("app", v1alpha1.ProviderConfigKind, "own"), map[string]admission{
				"Secret of the " + key: {"spec: {writeConnectionSecretToRef: {namespace: other, name: s}}", "unknown field"},
			})
		}
	})
	t.Run("Selectors", func(t *testing.T) {
		withEachSharedTarget(t, func(e sharedTarget) {
			e.start()
			e.createTarget()
			selector := &xpv2.Selector{MatchLabels: map[string]string{harness.Label: e.Namespace}}
			e.Await(e.createConsumer("app", func(mg resource.ModernManaged) {
				switch mg := mg.(type) {
				case *binding:
					mg.Spec.ForProvider.ServiceInstanceRef, mg.Spec.ForProvider.ServiceInstanceSelector = nil, selector
				case *association:
					mg.Spec.ForProvider.TargetRef, mg.Spec.ForProvider.TargetSelector = nil, selector
				}
			}), harness.Waiting(harness.Label+"="+e.Namespace))
			e.Check(harness.Diff("credentials", nil, e.credentials()))
		})
	})
}

func TestTenantIsReviewedAtEachPoll(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		running := e.start(harness.Poll(fastPoll))
		mg := e.settledConsumer()
		e.consumer.Annotate(mg, meta.AnnotationKeyPollInterval, "1000h")
		reviews := func() int {
			return len(slices.DeleteFunc(running.Writes(), func(w string) bool { return !strings.HasSuffix(w, "/subjectaccessreviews") }))
		}
		before := reviews()
		// The first of them may have had its review already.
		running.AwaitReconciles(6, "app")
		e.Check(harness.Diff("reviews", 5, min(5, reviews()-before)))
		// No RoleBinding is watched, so only a poll can notice this.
		e.Delete(e.use)
		e.Await(mg, denied())
	})
}

func TestTenantReviewThatCannotBeMadeGrantsAndRevokesNothing(t *testing.T) {
	t.Parallel()
	bare := harness.NewBare(t)
	bare.Must(bare.Install(bare.CRDs...))
	operators, err := operatorCRDs()
	bare.Must(err)
	bare.Must(bare.Install(operators...))
	allow := func() { bare.Must(harness.ApplyRBAC(t.Context(), bare.Cluster)) }
	forbid := func() {
		bare.Delete(&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "provider-appstack:access-reviews"}})
	}
	allow()
	for name, build := range sharedTargets() {
		env := *bare
		env.Namespace = strings.ToLower(name)
		env.AddNamespace(env.Namespace)
		forbid()
		e := build(&env)
		running := e.start(harness.Poll(fastPoll), revokingAfter(0))
		e.createTarget()
		mg := e.createConsumer("app", noEdit)
		e.Await(mg, harness.Invalid("cluster/rbac-access-reviews.yaml"))
		e.Check(harness.Diff("credentials", nil, e.credentials()))

		allow()
		e.AwaitSettled(mg)
		issued := e.credentials()
		forbid()
		e.Await(mg, harness.Invalid("cluster/rbac-access-reviews.yaml"), harness.Ready())
		running.AwaitReconciles(2, "app")
		e.Check(harness.Diff("credentials that were issued", 1, len(issued)))
		e.Check(harness.Diff("credentials", issued, e.credentials()))
		e.Must(e.Reload(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: mg.GetNamespace(), Name: "app"}}))
		running.Stop()
		allow()
	}
}

func TestTenantActsThroughItsTargetsConfigOrElseItsOwn(t *testing.T) {
	t.Parallel()
	missing := func(mg resource.ModernManaged) {
		mg.SetProviderConfigReference(&xpv2.ProviderConfigReference{Kind: v1alpha1.ProviderConfigKind, Name: "missing"})
	}
	t.Run("Targets", func(t *testing.T) {
		withEachSharedTarget(t, func(e sharedTarget) {
			e.start()
			e.createTarget()
			mg := e.createConsumer("app", missing)
			e.AwaitSettled(mg)
			e.Check(harness.Diff("config", v1alpha1.ClusterProviderConfigKind+"/"+e.Namespace, mg.GetAnnotations()[v1alpha1.AnnotationTargetConfig]))
		})
	})
	t.Run("Own", func(t *testing.T) {
		e := newSearch(t)
		e.start()
		for _, kind := range []string{"Elasticsearch", "Kibana", "Secret"} {
			a := e.tenantOf(e.Namespace).associate(strings.ToLower(kind), "targetRef: {kind: "+kind+", name: logs}", func(a *association) { missing(a) })
			e.Await(a, harness.Invalid(`ProviderConfig "missing" does not exist`))
		}
	})
}

// A consumer may edit all of its annotations, and so look like one that has never created anything.
func TestTenantCannotLeaveACredentialBehindInAnOutage(t *testing.T) {
	withEachSharedTarget(t, func(e sharedTarget) {
		e.start(harness.Poll(fastPoll))
		mg := e.settledConsumer()
		end := e.outage()
		e.Await(mg, harness.Not(synced, ""))
		e.consumer.Edit(mg, func() { mg.SetAnnotations(nil) })
		e.consumer.Delete(mg)
		e.Await(mg, harness.Not(ready, xpv2.ReasonDeleting))
		end()
		e.AwaitGone(mg)
		e.Check(harness.Diff("credentials", nil, e.credentials()))
	})
}
