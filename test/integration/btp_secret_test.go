package integration

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func writesTo(writes []string, path string) []string {
	return slices.DeleteFunc(writes, func(w string) bool { return !strings.Contains(w, path) })
}

func TestBindingWaitsForItsInstance(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		b := e.binding("app")
		e.Await(b, harness.Waiting("ServiceInstance "+e.Namespace+"/db to exist"), harness.Not(ready, "Waiting"))
		i := e.instance("db", func(i *instance) { i.Spec.ForProvider.ServicePlanName = "unknown" })
		e.Await(b, harness.Waiting("to be Ready"))
		e.Check(harness.Diff("Secret", "", e.secretOf(b).UID))

		e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "small" })
		e.AwaitSettled(i, b)
		status, secret := b.Status.AtProvider, e.secretOf(b)
		e.Check(harness.Diff("status", []string{e.published(b), e.external(status.ID).Name, i.Status.AtProvider.ID, e.account.ID, status.ID},
			[]string{status.ID, status.Name, status.InstanceID, status.SubaccountID, meta.GetExternalName(b)}))
		if !metav1.IsControlledBy(secret, b) || secret.Type != "connection.crossplane.io/v1alpha1" || status.SecretHash == "" {
			e.Errorf("a Composition could not use %+v with the hash %q", secret.ObjectMeta, status.SecretHash)
		}

		e.Delete(b)
		e.AwaitGone(b)
		e.AwaitGone(secret)
		e.awaitIDs(smsim.Bindings)
	})
}

func TestInstanceSelector(t *testing.T) {
	e := newBTP(t)
	e.Start()
	b := e.binding("app", func(b *binding) {
		b.Spec.ForProvider.ServiceInstanceRef, b.Spec.ForProvider.ServiceInstanceSelector = nil, &xpv2.Selector{MatchLabels: map[string]string{"role": "orders"}}
	})
	e.instance("a-decoy")
	e.Await(b, harness.Waiting("role=orders"))
	e.instance("orders", func(i *instance) { i.Labels["role"] = "orders" })
	e.AwaitSettled(b)
	e.Check(harness.Diff("instance_name", "orders", string(e.secretOf(b).Data["instance_name"])))
}

func TestSecretIsRepaired(t *testing.T) {
	e := newBTP(t)
	running := e.Start()
	_, b := e.bound(rotating("30d", "1h"), withAnnotation[*binding](v1alpha1.AnnotationRevoke, "old-leak"), templated("metadata: {labels: {app: shop}}"))
	secret, before := e.secretOf(b), b.Status.AtProvider
	want, labels := harness.Strings(secret), maps.Clone(secret.Labels)
	for _, damage := range []func(){
		func() { e.Delete(secret) },
		func() {
			running.Stop()
			e.Delete(secret)
			e.Start()
		},
		func() {
			e.Edit(secret, func() { secret.Data["clientsecret"], secret.Data["extra"] = []byte("x"), []byte("y") })
		},
		func() {
			e.Edit(secret, func() { secret.Annotations["appstack.crossplane.io/rotation"], secret.Data = "{", nil })
		},
		func() {
			e.Edit(secret, func() { secret.Annotations, secret.Labels, secret.OwnerReferences, secret.Data = nil, nil, nil, nil })
		},
	} {
		damage()
		secret = e.AwaitSecret("app", want)
		e.Check(harness.Diff("labels", labels, secret.Labels))
		e.AwaitSettled(b)
		e.Check(harness.Diff("status", before, b.Status.AtProvider))
	}
	e.checkCalls(1, createBinding)
	e.checkCalls(0, deleteBinding)
}

func TestSecretFollowsTheSpec(t *testing.T) {
	e := newBTP(t)
	e.Start()
	i, b := e.bound(func(b *binding) { b.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}} })
	hash, want := b.Status.AtProvider.SecretHash, harness.Strings(e.secretOf(b))

	e.Edit(i, func() { i.Spec.ForProvider.Name, i.Spec.ForProvider.CustomTags = "renamed", []string{"prod", "sql"} })
	want["instance_name"], want["tags"] = "renamed", `["sql","prod"]`
	e.AwaitSecret("app", want)
	e.Edit(b, func() {
		b.Spec.ForProvider.InstanceNameFrom, b.Spec.ForProvider.Labels = btpv1alpha1.InstanceNameMetadata, btpv1alpha1.Labels{"team": {"b"}}
	})
	want["instance_name"] = "db"
	secret := e.AwaitSecret("app", want)
	e.AwaitSettled(b)
	e.Check(harness.Diff("secretHash", hash, b.Status.AtProvider.SecretHash))
	e.Check(harness.Diff("label", []string{"b"}, e.external(b.Status.AtProvider.ID).Labels["team"]))

	e.Edit(secret, func() { secret.Labels = map[string]string{"foreign": "stays"} })
	e.Edit(b, func() {
		templated("metadata: {labels: {a: b}, annotations: {c: d}}\nstringData: {URL: {{.credentials.url}} }")(b)
	})
	secret = e.AwaitSecret("app", map[string]string{"URL": "https://auth.example.test"})
	e.Check(harness.Diff("labels", map[string]string{"foreign": "stays", "a": "b", v1alpha1.LabelPublishedBy: "ServiceBinding"}, secret.Labels))

	e.Edit(b, func() { templated("stringData: {URL: {{.credentials.uri}} }")(b) })
	e.Await(b, harness.Ready(), harness.Invalid(`no entry for key "uri"`), harness.Not(upToDate, "", "Secret"))
	e.Edit(b, func() { templated("type: Opaque")(b) })
	e.Await(b, harness.Ready(), harness.Invalid("Kubernetes cannot change"))
	secret = e.AwaitSecret("app", want)
	e.Check(harness.Diff("what is left of the first template", []string{"", "", "stays"}, []string{secret.Labels["a"], secret.Annotations["c"], secret.Labels["foreign"]}))

	e.Edit(b, func() { b.Spec.WriteConnectionSecretToReference.Name = "moved" })
	e.Check(harness.Diff("type", "Opaque", e.AwaitSecret("moved", want).Type))
	e.AwaitGone(secret)
	e.checkCalls(1, createBinding)
}

func TestNothingIsMadeForASecretThatCannotBeWritten(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, first := e.bound()
	foreign := e.Secret("foreign", map[string]string{"keep": "me"})
	e.Await(e.binding("foreign"), harness.Invalid("adopt-secret"))
	e.Await(e.binding("random", templated("stringData: {a: {{uuidv4}} }")), harness.Invalid("uuidv4"))
	e.Await(e.binding("named", templated("metadata: {name: other}")), harness.Invalid("name and namespace"))
	second := e.binding("second", withAnnotation[*binding](v1alpha1.AnnotationAdoptSecret, "true"), func(b *binding) { b.Spec.WriteConnectionSecretToReference.Name = "app" })
	e.Await(second, harness.Invalid("belongs to ServiceBinding"))
	e.Delete(second)
	e.AwaitGone(second)

	e.Check(harness.Diff("the first binding's Secret", first.Status.AtProvider.ID, e.published(first)))
	e.Check(harness.Diff("resourceVersion", foreign.ResourceVersion, e.AwaitSecret("foreign", map[string]string{"keep": "me"}).ResourceVersion))
	e.checkCalls(1, createBinding)
}

func TestLeavingSAPsOperator(t *testing.T) {
	e := newBTP(t)
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "postgres-small"})
	created := time.Now().Add(-24 * time.Hour).Truncate(time.Second)
	old := e.account.Seed(smsim.Bindings, smsim.Object{Name: "app", InstanceID: theirs.ID, CreatedAt: created, Credentials: []byte(`{"clientid":"old"}`)})
	secret := &corev1.Secret{ObjectMeta: e.Meta("app"), StringData: map[string]string{"clientid": "old", "stale": "x"}}
	secret.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Secret", Name: e.credentials.Name, UID: e.credentials.UID, Controller: new(true)}}
	e.Create(secret)

	running := e.Start()
	e.instance("db", withAnnotation[*instance](meta.AnnotationKeyExternalName, theirs.ID))
	b := e.binding("app", rotating("30d", "1s"), withAnnotation[*binding](meta.AnnotationKeyExternalName, old.ID), withAnnotation[*binding](v1alpha1.AnnotationAdoptSecret, "true"), func(b *binding) {
		b.Spec.ForProvider.Name, b.Spec.ManagementPolicies = "app", policies(xpv2.ManagementActionObserve)
	})
	e.Await(b, harness.Not(upToDate, "", "these keys differ", "stale"))
	e.Check(harness.Diff("writes in the dry run", nil, writesTo(running.Writes(), "/secrets/app")))

	e.Edit(b, func() { b.Spec.ManagementPolicies = policies(xpv2.ManagementActionAll) })
	e.AwaitSettled(b)
	adopted := e.secretOf(b)
	e.Check(harness.Diff("writes", 1, len(writesTo(running.Writes(), "/secrets/app"))))
	e.Check(harness.Diff("UID, type, credential and dropped key", []string{string(secret.UID), "Opaque", "old", ""},
		[]string{string(adopted.UID), string(adopted.Type), e.published(b), string(adopted.Data["stale"])}))
	e.Check(harness.Diff("last rotation", created.Unix(), b.Status.AtProvider.Rotation.Last.Unix()))
	e.checkCalls(0, sim.Call{Op: "Create"})

	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.awaitIDs(smsim.Bindings, e.awaitRotation(b, old.ID))
	e.Check(harness.Diff("the user's external name", old.ID, meta.GetExternalName(b)))
}

func TestBTPWritesNothingInSteadyState(t *testing.T) {
	e := newBTP(t)
	e.account.Seed(smsim.Instances, smsim.Object{Name: "taken"})
	running := e.Start(harness.Poll(fastPoll))
	_, b := e.bound(rotating("30d", "1h"), templated("metadata: {labels: {a: b}}"))
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.awaitRotation(b, b.Status.AtProvider.ID)
	e.Await(e.instance("taken"), harness.Invalid("is taken"))
	e.Await(e.binding("waiting", func(b *binding) { b.Spec.ForProvider.ServiceInstanceRef.Name = "taken" }), harness.Waiting())
	e.Eventually(func() string {
		e.Must(e.Reload(e.config))
		return harness.Diff("users", 4, e.config.Status.Users)
	})
	awaitConsumers(e.Env, &instance{ObjectMeta: e.Meta("db")}, 1, "app")
	names := []string{"db", "app", "taken", "waiting"}
	skipEventRefresh(e.Env)
	running.AwaitRest(names...)

	before := running.Writes()
	running.AwaitReconciles(8, names...)
	e.Check(harness.Diff("writes over eight polls", nil, running.Writes()[len(before):]))

	running.Stop()
	restarted := e.Start(harness.Poll(fastPoll))
	restarted.AwaitReconciles(8, names...)
	e.Check(harness.Diff("writes after a restart", nil, restarted.Writes()))
}
