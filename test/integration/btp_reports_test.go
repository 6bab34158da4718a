package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// https://github.com/SAP/sap-btp-service-operator/issues/219
func TestReportRotationLeavesDeadBindings(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]sim.Fault{
		"BeforeTheCreate": {On: createBinding, Hang: true},
		"AfterTheCreate":  {On: createBinding, HoldReply: true},
		"BeforeTheRevoke": {On: deleteBinding, Hang: true},
		"AfterTheRevoke":  {On: deleteBinding, HoldReply: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			first := e.StartBinary()
			_, b := e.bound(rotating("1h", "1s"))
			old, calls := b.Status.AtProvider.ID, e.sm.Count(fault.On)
			fault.Times = 1
			e.inject(fault)
			e.Annotate(b, v1alpha1.AnnotationRotate, "1")
			e.awaitCalls(calls+1, fault.On)
			first.Stop(syscall.SIGKILL)

			e.StartBinary("--broker-timeout=5s")
			e.awaitIDs(smsim.Bindings, e.awaitRotation(b, old))
			e.checkCalls(2, sim.Call{Op: "Create", Scope: smsim.Bindings, Status: http.StatusAccepted})
		})
	}
}

// https://github.com/SAP/sap-btp-service-operator/issues/515
func TestReportLongNameStopsRotation(t *testing.T) {
	e := newBTP(t)
	e.Start()
	e.instance("db")
	dashAt63 := strings.Repeat("a", 62) + "-" + strings.Repeat("b", 12)
	named := func(last string) func(*binding) {
		return func(b *binding) { b.Spec.ForProvider.Name = btpv1alpha1.Name(strings.Repeat("n", 99) + last) }
	}
	for _, b := range []*binding{e.binding(dashAt63), e.binding(strings.Repeat("a.", 126) + "a"), e.binding("one", named("1")), e.binding("two", named("2"))} {
		e.AwaitSettled(b)
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		e.awaitRotation(b, b.Status.AtProvider.ID)
	}
	e.checkCalls(8, createBinding)
}

// https://github.com/SAP/sap-btp-service-operator/issues/632
func TestReportCredentialsGoStaleAfterAnUpdate(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.account.Set(func(c *smsim.Conditions) {
			c.Credentials = func(i smsim.Object) string {
				return fmt.Sprintf(`{"authorization_enabled":%t}`, strings.Contains(string(i.Parameters), "authorization"))
			}
		})
		e.Start()
		i, b := e.bound(func(b *binding) { b.Spec.ForProvider.RebindOnInstanceUpdate = true })
		plain := e.binding("plain")
		e.AwaitSettled(plain)

		e.account.Set(refusing("update", http.StatusBadRequest, "Not yet."))
		e.Edit(i, func() { parameters(`{"authorization":{"enabled":true}}`)(i) })
		e.Await(i, harness.Invalid("Not yet"))
		e.checkCalls(2, createBinding)

		e.account.Set(accepting)
		e.Eventually(func() string {
			return harness.Diff("the new key", "true", string(e.secretOf(b).Data["authorization_enabled"]))
		})
		e.AwaitSettled(i, b, plain)
		e.Check(harness.Diff("bindings, with the old one in its overlap", 3, len(e.ids(smsim.Bindings))))
	})
}

// https://github.com/SAP/sap-btp-service-operator/issues/434
func TestReportWrongSubaccountAcrossNamespaces(t *testing.T) {
	e := btpIn(allNamespaces(t))
	consumer, other := e.consumer(), e.subaccount()
	other.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "postgres-small"})
	in := metav1.ObjectMeta{Namespace: e.Namespace + "-consumer", Name: "own"}
	e.Create(&corev1.Secret{ObjectMeta: in, StringData: e.login(other)})
	e.Create(&v1alpha1.ProviderConfig{ObjectMeta: in, Spec: v1alpha1.ProviderConfigSpec{Settings: serviceManagerSettings("", "own")}})
	e.grant(e.consumerAccount("default"))
	e.Start()

	i := e.instance("db", e.ownConfig())
	b := e.binding("app", consumer, func(b *binding) { b.Spec.ProviderConfigReference = i.Spec.ProviderConfigReference })
	e.AwaitSettled(b)
	e.Check(harness.Diff("subaccount", e.account.ID, b.Status.AtProvider.SubaccountID))
	e.Check(harness.Diff("bindings in the consumer's subaccount", 0, len(other.Objects(smsim.Bindings))))
}

// https://github.com/SAP/sap-btp-service-operator/issues/604
func TestReportDeletingBothAtOnce(t *testing.T) {
	t.Parallel()
	t.Run("InstanceFirst", func(t *testing.T) {
		e := newBTP(t)
		e.Start()
		i, b := e.bound()
		foreign := e.account.Seed(smsim.Bindings, smsim.Object{Name: "by-hand", InstanceID: i.Status.AtProvider.ID})
		e.Delete(i)
		e.Await(i, harness.Waiting("ServiceBinding "+e.Namespace+"/app", `"by-hand" (made elsewhere)`))
		e.Await(e.binding("latecomer"), harness.Waiting("being deleted"))
		e.Delete(b)
		e.account.Remove(foreign.ID)
		e.AwaitGone(b)
		e.AwaitGone(i)
		e.awaitIDs(smsim.Instances)
		e.checkCalls(2, sim.Call{Op: "Delete"})
	})
	t.Run("InstanceObjectGone", func(t *testing.T) {
		e := newBTP(t)
		e.Start()
		i, b := e.bound()
		e.Edit(i, func() { i.Spec.ManagementPolicies = policies(xpv2.ManagementActionObserve) })
		e.Delete(i)
		e.AwaitGone(i)
		e.Await(b, harness.Ready(), harness.Waiting("to exist"))
		e.Delete(b)
		e.AwaitGone(b)
		e.awaitIDs(smsim.Bindings)
	})
}

// https://github.com/SAP/sap-btp-service-operator/issues/487
func TestReportLateEntitlement(t *testing.T) {
	e := newBTP(t)
	var offerings []smsim.Offering
	e.account.Set(func(c *smsim.Conditions) { offerings, c.Offerings = c.Offerings, nil })
	e.Start()
	i := e.instance("db")
	e.Await(i, harness.Invalid(`no offering "postgres"`, "entitle"))
	e.account.Set(func(c *smsim.Conditions) { c.Offerings = offerings })
	e.AwaitSettled(i)
}

// https://github.com/SAP/sap-btp-service-operator/issues/428
func TestReportBatchExhaustsTheRateLimit(t *testing.T) {
	e := btpIn(harness.NewConfined(t))
	var all []resource.Managed
	for n := range 100 {
		all = append(all, e.instance(fmt.Sprint("db", n)))
	}
	e.Start()
	e.awaitCalls(50, createInstance)
	// SAP allows the second fifty only in the next minute, which passes while the serial tests run.
	nextMinute := time.After(time.Minute)
	t.Parallel()
	<-nextMinute
	e.AwaitSettled(all...)
	e.checkCalls(100, createInstance)
	e.checkCalls(0, sim.Call{Status: http.StatusTooManyRequests})
	e.checkCalls(1, sim.Call{Scope: smsim.Offerings})
	if calls := e.sm.Count(sim.Call{}); calls > 250 {
		t.Errorf("%d calls for 100 instances", calls)
	}
}

// https://github.com/SAP/sap-btp-service-operator/issues/239
func TestReportThrottlingHidesTheFirstError(t *testing.T) {
	e := newBTP(t)
	e.account.Set(synchronous)
	e.account.Set(refusing("create", http.StatusBadRequest, "Quota exceeded."))
	e.Start()
	i := e.instance("db")
	e.Await(i, harness.Invalid("Quota exceeded"))

	until := time.Now().Add(12 * time.Second).UTC().Truncate(time.Second)
	e.inject(sim.Fault{On: createInstance, Times: 1, Reply: smsim.Error(http.StatusTooManyRequests, "", "", "Retry-After", until.Format(http.TimeFormat))})
	e.Await(i, harness.Not(synced, "Throttled", "limiting the rate", "Quota exceeded"))
	e.account.Set(accepting)
	other := e.instance("other")
	e.AwaitSettled(i, other)
	if made := e.external(other.Status.AtProvider.ID).CreatedAt; made.Before(until) {
		t.Errorf("another resource called at %s, in a pause until %s", made, until)
	}
}

// https://github.com/SAP/sap-btp-service-operator/issues/609
func TestReportBindingCap(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.account.Set(func(c *smsim.Conditions) { c.MaxBindings = 30 })
		e.Start()
		i, b := e.bound()
		for n := range 29 {
			e.account.Seed(smsim.Bindings, smsim.Object{ID: fmt.Sprint("other", n), Name: fmt.Sprint(n), InstanceID: i.Status.AtProvider.ID})
		}
		last, old := e.binding("last"), b.Status.AtProvider.ID
		e.Annotate(b, v1alpha1.AnnotationRotate, "1")
		e.Await(last, harness.Invalid("at most 30 bindings"), harness.Not(ready, ""))
		e.Await(b, harness.Invalid("at most 30 bindings"), harness.Ready())
		e.Check(harness.Diff("published", old, e.published(b)))

		e.account.Remove("other0")
		e.account.Remove("other1")
		e.AwaitSettled(last)
		e.awaitRotation(b, old)
	})
}

// https://github.com/SAP/crossplane-provider-btp/issues/661
func TestReportLostCreateBecomesAConflict(t *testing.T) {
	e := newBTP(t)
	foreign := e.account.Seed(smsim.Instances, smsim.Object{Name: "foreign", PlanID: "postgres-small"})
	e.account.Set(func(c *smsim.Conditions) { c.Frozen = true })
	first := e.Start()
	slow := e.instance("slow")
	e.Await(slow, harness.Not(ready, xpv2.ReasonCreating))
	e.Check(harness.Diff("the ID from Location", "slow", e.external(meta.GetExternalName(slow)).Name))

	e.inject(sim.Fault{On: createInstance, Times: 1, HoldReply: true})
	lost := e.instance("lost")
	e.Eventually(func() string { return harness.Diff("instances", 3, len(e.ids(smsim.Instances))) })
	first.Stop()
	e.account.Set(func(c *smsim.Conditions) { c.Frozen = false })
	e.Start()
	e.AwaitSettled(slow, lost)
	e.checkCalls(2, createInstance)

	e.Await(e.instance("foreign"), harness.Invalid(`the name "foreign" is taken`, "crossplane.io/external-name: "+foreign.ID))
	e.checkCalls(0, updateInstance)
}

// https://github.com/SAP/crossplane-provider-btp/issues/962
func TestReportParametersChangeIsIgnored(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		running := e.Start(harness.Poll(fastPoll))
		source := e.Secret("more", map[string]string{"json": `{"disk":1}`})
		i := e.instance("db", parameters(`{"memory":32}`), func(i *instance) { i.Spec.ForProvider.ParametersFrom = fromSecret("more") })
		e.AwaitSettled(i)
		expect := func(patches int, want string) {
			e.Eventually(func() string {
				return harness.Diff("parameters", want, string(e.external(i.Status.AtProvider.ID).Parameters))
			})
			e.AwaitSettled(i)
			running.AwaitReconciles(3, "db")
			e.checkCalls(patches, updateInstance)
		}
		e.Edit(i, func() { parameters(`{"memory":48}`)(i) })
		expect(1, `{"disk":1,"memory":48}`)
		e.Edit(source, func() { source.Data["json"] = []byte(`{"disk":2}`) })
		expect(2, `{"disk":2,"memory":48}`)
		e.Edit(i, func() { i.Spec.ForProvider.BrokerInput = btpv1alpha1.BrokerInput{} })
		expect(3, `{}`)
	})
}

// https://github.com/SAP/crossplane-provider-btp/issues/491
func TestReportFailedUpdateLooksHealthy(t *testing.T) {
	t.Parallel()
	for name, eager := range map[string]bool{"LabelsFailWithIt": false, "LabelsApplyAnyway": true} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(func(c *smsim.Conditions) { c.IgnoreAsync = eager })
			first := e.Start(harness.Poll(fastPoll))
			i := e.instance("db", parameters(`{"memory":32}`))
			e.AwaitSettled(i)
			e.account.Set(refusing("update", http.StatusBadRequest, "memory must be a multiple of 16"))
			e.Edit(i, func() { parameters(`{"memory":35}`)(i) })
			start, failure := time.Now(), []harness.Want{harness.Ready(), harness.Invalid("a multiple of 16"), harness.Not(upToDate, "")}
			e.Await(i, failure...)

			first.Stop()
			e.Start(harness.Poll(fastPoll)).AwaitReconciles(5, "db")
			e.Await(i, failure...)
			if tries := e.sm.Count(updateInstance); tries > 1+int(time.Since(start)/(5*time.Second)) {
				t.Errorf("%d tries in %s", tries, time.Since(start))
			}
			e.account.Set(accepting)
			e.Edit(i, func() { parameters(`{"memory":32}`)(i) })
			e.AwaitSettled(i)
			e.Check(harness.Diff("parameters", `{"memory":32}`, string(e.external(i.Status.AtProvider.ID).Parameters)))
		})
	}
}

// https://github.com/SAP/crossplane-provider-btp/issues/636
func TestReportClientLibrariesCannotReadTheSecret(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.account.Set(func(c *smsim.Conditions) {
			c.Credentials = func(smsim.Object) string { return `{"clientid":"c","uaa":{"url":"https://auth.example.test"}}` }
		})
		changes := e.Watch(&corev1.SecretList{}, client.InNamespace(e.Namespace), client.MatchingFields{"metadata.name": "app"})
		running := e.Start()
		i, _ := e.bound()
		first, _ := (<-changes).Object.(*corev1.Secret)

		// This is how SAP's libraries read a mounted Secret.
		type property struct{ Name, Format string }
		var metadata struct{ CredentialProperties, MetaDataProperties []property }
		e.Must(json.Unmarshal(first.Data[".metadata"], &metadata))
		got := map[string]string{}
		for _, p := range slices.Concat(metadata.CredentialProperties, metadata.MetaDataProperties) {
			got[p.Name] = p.Format + " " + string(first.Data[p.Name])
		}
		e.Check(harness.Diff("the first version", map[string]string{
			"clientid": "text c", "uaa": `json {"url":"https://auth.example.test"}`, "tags": `json ["sql"]`, "plan": "text small",
			"label": "text postgres", "type": "text postgres", "instance_name": "text db", "instance_guid": "text " + i.Status.AtProvider.ID,
		}, got))
		e.Check(harness.Diff("later writes", nil, writesTo(running.Writes(), "/secrets/app")))
	})
}
