package integration

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

func xsuaa(i *instance) {
	i.Spec.ForProvider.ServiceOfferingName, i.Spec.ForProvider.ServicePlanName = "xsuaa", "application"
}

func TestInstanceLifecycle(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		e.Plant("hunter2")
		e.Secret("more", map[string]string{"json": "\ufeff{\"password\": \"hunter2\", \"big\": 9007199254740992}\r\n"})
		i := e.instance("db", parameters(`{"memory":32}`), func(i *instance) {
			i.Spec.ForProvider.ParametersFrom, i.Spec.ForProvider.Labels = fromSecret("more"), btpv1alpha1.Labels{"team": {"a"}, "env": {"prod"}}
		})
		e.AwaitSettled(i)
		made := e.external(meta.GetExternalName(i))
		e.Check(harness.Diff("parameters", `{"big":9007199254740992,"memory":32,"password":"hunter2"}`, string(made.Parameters)))
		e.Check(harness.Diff("status", btpv1alpha1.ServiceInstanceObservation{
			Confirmed: i.Annotations[btpv1alpha1.AnnotationConfirmed],
			ID:        made.ID, Name: "db", SubaccountID: e.account.ID, ServiceOfferingName: "postgres", ServicePlanName: "small", ServicePlanID: "postgres-small",
			OfferingTags: []string{"sql"}, LastOperation: &btpv1alpha1.Operation{ID: made.LastOperation.ID, Type: "create", State: "succeeded"},
			Labels: smsim.Labels{"team": {"a"}, "env": {"prod"}, "subaccount_id": {e.account.ID}, "_clusterid": {ownerID}, "_namespace": {e.Namespace}, "_k8sname": {"db"}},
		}, i.Status.AtProvider))

		e.account.Edit(made.ID, func(o *smsim.Object) { o.Labels["foreign"] = []string{"stays"} })
		e.Edit(i, func() {
			p := &i.Spec.ForProvider
			p.Name, p.ServicePlanName, p.Labels = "renamed", "large", btpv1alpha1.Labels{"team": {"b", "c"}}
		})
		e.AwaitSettled(i)
		now := e.external(made.ID)
		e.Check(harness.Diff("name, plan and labels", [][]string{{"renamed", "postgres-large"}, {"b", "c"}, nil, {"stays"}},
			[][]string{{now.Name, now.PlanID}, now.Labels["team"], now.Labels["env"], now.Labels["foreign"]}))

		e.Delete(i)
		e.AwaitGone(i)
		e.awaitIDs(smsim.Instances)
		e.checkCalls(1, createInstance)
		e.checkCalls(1, sim.Call{Op: "Token"})
	})
}

func TestInstanceMistakes(t *testing.T) {
	e := newBTP(t)
	e.Start()
	e.Secret("twice", map[string]string{"json": `{"memory": 32}`})
	e.Secret("sharing", map[string]string{"json": `{"shared": true}`})
	from := func(name string) func(*instance) {
		return func(i *instance) { i.Spec.ForProvider.ParametersFrom = fromSecret(name) }
	}
	e.Await(e.instance("typo", func(i *instance) { i.Spec.ForProvider.ServiceOfferingName = "postgress" }), harness.Invalid("closest: postgres"))
	e.Await(e.instance("twice", parameters(`{"memory":32}`), from("twice")), harness.Invalid(`"memory" is in both forProvider.parameters and key "json" of Secret "twice"`))
	e.Await(e.instance("sharing", from("sharing")), harness.Invalid("use forProvider.shared"))
	e.Await(e.instance("wrong-id", withAnnotation[*instance](meta.AnnotationKeyExternalName, "nothing")), harness.Invalid(`no service instance has the ID "nothing"`))
	late := e.instance("late", from("late"))
	e.Await(late, harness.Invalid(`Secret "late"`, "does not exist"))
	e.checkCalls(0, createInstance)

	e.Secret("late", map[string]string{"json": "{}"})
	e.AwaitSettled(late)
	e.Edit(late, func() { xsuaa(late) })
	e.Await(late, harness.Ready(), harness.Invalid("cannot change its offering"), harness.Not(upToDate, "", "want xsuaa, have postgres"))
}

func TestSharing(t *testing.T) {
	e := newBTP(t)
	e.Start()
	share := func(i *instance) { i.Spec.ForProvider.Shared = new(true) }
	e.Await(e.instance("private", share), harness.Ready(), harness.Invalid("does not support instance sharing"))
	i := e.instance("auth", xsuaa, share)
	e.AwaitSettled(i)
	e.Check(harness.Diff("shared", true, e.external(i.Status.AtProvider.ID).IsShared()))
	e.Edit(i, func() { i.Spec.ForProvider.Shared, i.Spec.ForProvider.Name = new(false), "renamed" })
	e.AwaitSettled(i)
	e.Check(harness.Diff("shared", false, e.external(i.Status.AtProvider.ID).IsShared()))
}

func TestExternalLoss(t *testing.T) {
	e := newBTP(t)
	running := e.Start(harness.Poll(time.Second))
	i, b := e.bound()
	lost, old := i.Status.AtProvider.ID, b.Status.AtProvider.ID
	e.account.Remove(lost)
	e.Await(i, harness.Not(ready, ""), harness.Invalid(lost, "onExternalLoss: Recreate"))
	e.Await(b, harness.Not(ready, ""), harness.Waiting("ServiceInstance"))
	// This is what kubectl replace does.
	e.Edit(i, func() { i.Annotations = nil })
	running.AwaitReconciles(3, "db")
	e.checkCalls(1, createInstance)

	e.Edit(i, func() { i.Spec.ForProvider.OnExternalLoss = btpv1alpha1.ExternalLossRecreate })
	e.awaitRotation(b, old)
	e.AwaitSettled(i)
	e.Check(harness.Diff("instance", []string{meta.GetExternalName(i)}, e.ids(smsim.Instances)))
	e.Check(harness.Diff("instance_guid", meta.GetExternalName(i), string(e.secretOf(b).Data["instance_guid"])))
}

func TestFailedCreateIsDeletedAndRetried(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"Refused": http.StatusBadRequest, "OrphanMitigation": http.StatusInternalServerError} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(refusing("create", status, "No room for hunter2."))
			e.account.Set(func(c *smsim.Conditions) { c.MitigationTime = 7 * time.Second })
			e.Plant("hunter2")
			e.Secret("more", map[string]string{"json": `{"password": "hunter2"}`})
			e.Start()
			i := e.instance("db", func(i *instance) { i.Spec.ForProvider.ParametersFrom = fromSecret("more") })
			e.Await(i, harness.Not(ready, ""), harness.Invalid("could not create", "No room for [redacted]"))
			e.checkCalls(1, createInstance)

			e.account.Set(accepting)
			e.AwaitSettled(i)
			e.Check(harness.Diff("instances", []string{meta.GetExternalName(i)}, e.ids(smsim.Instances)))
			e.checkCalls(2, createInstance)
		})
	}
}

func TestFailedDeletesAreReportedAndRetried(t *testing.T) {
	e := newBTP(t)
	// Service Manager itself retries a delete that fails asynchronously.
	e.account.Set(synchronous)
	e.Start()
	i, b := e.bound()
	for _, mg := range []resource.Managed{b, i} {
		e.account.Set(refusing("delete", http.StatusBadRequest, "Still in use."))
		e.Delete(mg)
		e.Await(mg, harness.Invalid("could not delete", "Still in use"))
		e.account.Set(accepting)
		e.AwaitGone(mg)
	}
	e.checkCalls(4, sim.Call{Op: "Delete"})
}

func TestImportInstance(t *testing.T) {
	e := newBTP(t)
	const theirs = `{"a":1,"b":{"c":1,"default":2}}`
	observe := func(name, plan, document string, edits ...func(*instance)) *instance {
		id := e.account.Seed(smsim.Instances, smsim.Object{Name: name, PlanID: plan, Parameters: json.RawMessage(theirs)}).ID
		return e.instance(name, append(edits, parameters(document), withAnnotation[*instance](meta.AnnotationKeyExternalName, id), func(i *instance) {
			i.Spec.ManagementPolicies = policies(xpv2.ManagementActionObserve)
		})...)
	}
	e.inject(sim.Fault{On: sim.Call{Op: "Parameters"}, Times: 3, Reply: smsim.Error(http.StatusBadGateway, "BrokerError", "Not now.")})
	e.Start()
	matching, differing := observe("matching", "xsuaa-application", `{"a":1,"b":{"c":1}}`, xsuaa), observe("differing", "xsuaa-application", `{"a":2}`, xsuaa)
	unreadable := observe("unreadable", "postgres-small", `{"a":1}`)
	e.AwaitSettled(matching, unreadable)
	e.Await(differing, harness.Ready(), harness.Not(upToDate, "", "the broker reports others"))
	e.checkCalls(0, updateInstance)

	for i, want := range map[*instance]string{matching: theirs, unreadable: theirs, differing: `{"a":2}`} {
		e.Edit(i, func() { i.Spec.ManagementPolicies = policies(xpv2.ManagementActionAll) })
		e.AwaitSettled(i)
		e.Check(harness.Diff("parameters of "+i.Name, want, string(e.external(i.Status.AtProvider.ID).Parameters)))
	}
	e.checkCalls(1, updateInstance)
	e.checkCalls(0, createInstance)
}

func TestInstanceAndBindingAreTakenOver(t *testing.T) {
	e := newBTP(t)
	e.Start(harness.Poll(time.Second))
	old, oldBinding := e.bound()
	from := ownerID + "/" + e.Namespace + "/"
	newOwner := e.instance("new-owner", func(i *instance) { i.Spec.ForProvider.Name = "db" })
	e.Await(newOwner, harness.Invalid("belongs to "+from+"db"))
	e.Annotate(newOwner, v1alpha1.AnnotationTakeOverFrom, from+"db")
	newOwnerBinding := e.binding("new-owner", withAnnotation[*binding](v1alpha1.AnnotationTakeOverFrom, from+"app"), func(b *binding) { b.Spec.ForProvider.ServiceInstanceRef.Name = "new-owner" })
	e.AwaitSettled(newOwner, newOwnerBinding)
	e.Await(old, harness.Invalid("belongs to "+from+"new-owner"))
	e.Await(oldBinding, harness.Invalid("belongs to "+from+"new-owner"))

	e.Delete(oldBinding)
	e.Delete(old)
	e.AwaitGone(oldBinding)
	e.AwaitGone(old)
	e.awaitIDs(smsim.Bindings, e.published(newOwnerBinding))
	e.checkCalls(2, sim.Call{Op: "Create", Status: http.StatusAccepted})
	e.checkCalls(0, sim.Call{Op: "Delete"})
}

func TestAnotherLogin(t *testing.T) {
	e := newBTP(t)
	e.Start()
	i, b := e.bound()
	switchTo := func(account *smsim.Subaccount) {
		e.Edit(e.credentials, func() { e.credentials.StringData = e.login(account) })
	}
	switchTo(e.subaccount())
	e.Await(i, harness.Ready(), harness.Invalid("belongs to account"))
	e.Delete(b)
	e.Await(b, harness.Invalid("belongs to account"))

	switchTo(e.account)
	e.AwaitGone(b)
	e.AwaitSettled(i)
	e.awaitIDs(smsim.Bindings)
	e.checkCalls(1, createInstance)
}

func TestServiceKeyAndMutualTLS(t *testing.T) {
	e := newBTP(t)
	e.sm = smsim.StartTLS()
	t.Cleanup(e.sm.Close)
	c, err := e.subaccount().AddCertificateClient()
	e.Must(err)
	key, err := json.Marshal(map[string]string{"clientid": c.ClientID, "certificate": c.Certificate, "key": c.Key, "certurl": c.URL, "sm_url": c.URL, "ca.crt": c.CA})
	e.Must(err)
	e.Edit(e.credentials, func() { e.credentials.Data["key.json"] = key })
	e.Edit(e.config, func() { e.config.Spec.ServiceManager.Credentials.SecretRef.Key = "key.json" })
	e.Start()
	e.bound()
	e.checkCalls(1, createBinding)
}
