package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// The contract leaves each of these open, so a lifecycle must survive them all.
func TestEveryKindOfServer(t *testing.T) {
	t.Parallel()
	for name, vary := range map[string]func(*smsim.Conditions){
		"BareLists":                       func(c *smsim.Conditions) { c.BareLists = true },
		"AsyncIgnored":                    storingEarly,
		"AsyncIgnoredBySynchronousBroker": func(c *smsim.Conditions) { c.IgnoreAsync, c.OperationTime = true, 0 },
		"LateRecords":                     func(c *smsim.Conditions) { c.RecordLag = 4 * time.Second },
		"SmallPages":                      func(c *smsim.Conditions) { c.PageSize = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			e := newBTP(t)
			e.account.Set(vary)
			e.Start()
			i, b := e.bound(rotating("", "0"))
			e.Edit(i, func() { i.Spec.ForProvider.Name = "renamed" })
			e.Annotate(b, v1alpha1.AnnotationRotate, "1")
			e.awaitIDs(smsim.Bindings, e.awaitRotation(b, b.Status.AtProvider.ID))
			e.AwaitSettled(i)
			e.Delete(i)
			e.Delete(b)
			e.AwaitGone(i)
			e.awaitIDs(smsim.Instances)
			e.checkCalls(3, sim.Call{Op: "Create"})
			e.checkCalls(1, updateInstance)
		})
	}
}

func TestAcceptedCreateThatHasNoRecordYet(t *testing.T) {
	t.Parallel()
	begin := func(t *testing.T) (*btp, *harness.Provider, *instance) {
		t.Helper()
		e := newBTP(t)
		e.account.Set(func(c *smsim.Conditions) { c.RecordLag = 6 * time.Second })
		running, i := e.Start(), e.instance("db")
		e.Await(i, harness.Not(ready, xpv2.ReasonCreating))
		return e, running, i
	}
	t.Run("Restart", func(t *testing.T) {
		e, first, i := begin(t)
		first.Stop()
		e.Start()
		e.AwaitSettled(i)
		e.checkCalls(1, createInstance)
	})
	t.Run("Deletion", func(t *testing.T) {
		e, _, i := begin(t)
		e.Delete(i)
		e.AwaitGone(i)
		e.checkCalls(1, sim.Call{Op: "Delete", Status: http.StatusAccepted})
		e.awaitIDs(smsim.Instances)
	})
	t.Run("NameConflict", func(t *testing.T) {
		e, _, i := begin(t)
		foreign := e.account.Seed(smsim.Instances, smsim.Object{Name: "db"})
		e.Await(i, harness.Invalid("crossplane.io/external-name: "+foreign.ID))
		e.checkCalls(1, createInstance)
	})
}

func TestSynchronousFailureOfTheOpenSourceServer(t *testing.T) {
	e := newBTP(t)
	e.account.Set(func(c *smsim.Conditions) { c.OperationTime, c.PlainErrors, c.MitigationTime = 0, true, 15*time.Second })
	e.account.Set(refusing("create", http.StatusInternalServerError, "The broker fell over hunter2."))
	e.Plant("hunter2")
	e.Secret("more", map[string]string{"json": `{"password": "hunter2"}`})
	e.Start()
	i := e.instance("db", func(i *instance) { i.Spec.ForProvider.ParametersFrom = fromSecret("more") })
	e.Await(i, harness.Invalid("The broker fell over [redacted]", "itself asking the broker"))
	e.account.Set(accepting)
	e.AwaitSettled(i)
	e.awaitIDs(smsim.Instances, i.Status.AtProvider.ID)
}

func TestRefusedParametersNeverCountAsApplied(t *testing.T) {
	e := newBTP(t)
	e.account.Set(storingEarly)
	e.Start()
	i := e.instance("db", parameters(`{"memory":32}`))
	e.AwaitSettled(i)
	e.account.Set(refusing("update", http.StatusBadRequest, "Not now."))
	e.Edit(i, func() { parameters(`{"memory":35}`)(i) })
	e.Await(i, harness.Invalid("Not now"))

	e.account.Set(accepting)
	e.Edit(e.credentials, func() { e.credentials.StringData = e.login(e.account) })
	e.Edit(i, func() { i.Spec.ForProvider.ServicePlanName = "large" })
	e.AwaitSettled(i)
	e.Check(harness.Diff("parameters", `{"memory":35}`, string(e.external(i.Status.AtProvider.ID).Parameters)))
	if err := e.TryEdit(i, func() { i.Spec.ForProvider.DataCenter = "us" }); !strings.Contains(fmt.Sprint(err), "cannot change once") {
		t.Errorf("want a refusal of the new data centre, got %v", err)
	}
}

func TestSomeoneElsesFailedUpdateSendsNothing(t *testing.T) {
	e := newBTP(t)
	theirs := e.account.Seed(smsim.Instances, smsim.Object{Name: "db", PlanID: "postgres-small", Parameters: []byte(`{"memory":64}`)})
	running := e.Start(harness.Poll(fastPoll))
	i, own := e.instance("db", withAnnotation[*instance](meta.AnnotationKeyExternalName, theirs.ID)), e.instance("own", parameters(`{"memory":32}`))
	e.AwaitSettled(i, own)
	e.account.Edit(own.Status.AtProvider.ID, func(o *smsim.Object) { o.LastOperation = &smsim.Operation{Type: "update", State: smsim.Failed} })
	e.account.Edit(theirs.ID, func(o *smsim.Object) {
		o.LastOperation = &smsim.Operation{ID: "theirs", Type: "update", State: smsim.Failed}
	})
	running.AwaitReconciles(5, "db", "own")
	e.AwaitSettled(i, own)
	e.checkCalls(0, updateInstance)

	e.account.Edit(theirs.ID, func(o *smsim.Object) { o.Usable = new(false) })
	e.Await(i, harness.Not(ready, "", "not usable"))
}

func TestWaitingInstancesSpendFewBindingCalls(t *testing.T) {
	e := newBTP(t)
	running := e.Start()
	i, _ := e.bound()
	began := time.Now()
	e.Delete(i)
	e.Await(i, harness.Waiting("/app"))
	before := e.sm.Count(bindingCalls)
	running.AwaitReconciles(6, "db")
	// It asks again every 5 s at most, so a slow run sees a call or two.
	calls, allowed := e.sm.Count(bindingCalls)-before, int(time.Since(began)/(5*time.Second))
	if calls > allowed {
		t.Errorf("six reconciles made %d calls for bindings, want %d at most", calls, allowed)
	}
}

func TestTemplateForTheNextCredential(t *testing.T) {
	e := newBTP(t)
	issue := func(credentials string) {
		e.account.Set(func(c *smsim.Conditions) { c.Credentials = func(smsim.Object) string { return credentials } })
	}
	first := e.Start()
	_, b := e.bound()
	issue(`{"certificate":"first"}`)
	e.Edit(b, func() {
		b.Spec.ForProvider.Parameters, b.Spec.ForProvider.SecretTemplate = raw(`{"credential-type":"x509"}`), "stringData: {tls.crt: {{.credentials.certificate}} }"
	})
	secret := e.AwaitSecret("app", map[string]string{"tls.crt": "first"})
	e.AwaitSettled(b)

	issue(`{"renamed":"second"}`)
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.Await(b, harness.Ready(), harness.Invalid(`no entry for key "certificate"`))
	first.Stop()
	e.Delete(secret)
	e.Start()
	e.AwaitSecret("app", map[string]string{"tls.crt": "first"})
}

func TestSecretIsRepairedInAnOutage(t *testing.T) {
	e := newBTP(t)
	first := e.Start(harness.Poll(fastPoll))
	_, b := e.bound()
	secret := e.secretOf(b)
	e.inject(sim.Fault{Reply: smsim.Error(http.StatusServiceUnavailable, "ServiceUnavailable", "")})
	e.Annotate(b, v1alpha1.AnnotationRotate, "1")
	e.Await(b, harness.Ready(), harness.Not(synced, "", "ServiceUnavailable"))
	e.Delete(secret)
	e.AwaitSecret("app", harness.Strings(secret))

	first.Stop()
	e.Delete(secret)
	e.Start()
	e.Await(b, harness.Not(ready, ""))
}

func TestRevokeSucceedsThoughTheFirstDeleteFails(t *testing.T) {
	withBothBrokers(t, func(e *btp) {
		e.Start()
		_, b := e.bound()
		e.account.Set(refusing("delete", http.StatusBadRequest, "Not now."))
		e.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
		e.Eventually(func() string { return harness.Diff("rotated", true, e.published(b) != b.Status.AtProvider.ID) })
		e.Await(b, harness.Ready(), harness.Invalid("Not now"))
		e.account.Set(accepting)
		e.awaitIDs(smsim.Bindings, e.published(b))
	})
}

func TestWrongExternalNameDeletesNoOtherBinding(t *testing.T) {
	e := newBTP(t)
	elsewhere := e.account.Seed(smsim.Bindings, smsim.Object{Name: "elsewhere", InstanceID: "another"})
	e.Start()
	early := e.binding("early", withAnnotation[*binding](meta.AnnotationKeyExternalName, elsewhere.ID))
	i, b := e.bound()
	e.Await(early, harness.Invalid("of another instance"))

	sibling := e.account.Seed(smsim.Bindings, smsim.Object{Name: "sibling", InstanceID: i.Status.AtProvider.ID})
	e.Annotate(b, meta.AnnotationKeyExternalName, sibling.ID)
	e.Await(b, harness.Ready(), harness.Invalid("has a binding already"))
	e.Annotate(b, v1alpha1.AnnotationRevoke, "leak")
	e.awaitIDs(smsim.Bindings, elsewhere.ID, sibling.ID)
	for _, gone := range []*binding{early, b} {
		e.Delete(gone)
		e.AwaitGone(gone)
	}
	e.checkCalls(1, deleteBinding)
	e.checkCalls(0, sim.Call{Op: "Update"})
}

func TestFailedBindingIsReportedWithoutTheUpdatePolicy(t *testing.T) {
	e := newBTP(t)
	e.Start()
	e.AwaitSettled(e.instance("db"))
	e.account.Set(refusing("create", http.StatusBadRequest, "Bad password hunter2."))
	e.Plant("hunter2")
	e.Secret("more", map[string]string{"json": `{"password": "hunter2"}`})
	b := e.binding("app", func(b *binding) {
		b.Spec.ManagementPolicies, b.Spec.ForProvider.ParametersFrom = policies("Observe", "Create", "Delete"), fromSecret("more")
	})
	e.Await(b, harness.Invalid("Bad password [redacted]", "allow Update"))
	e.Edit(b, func() { b.Spec.ForProvider.ParametersFrom = nil })
	e.Await(b, harness.Invalid("withheld"))
}

func TestRefusalsAreNotRetriedAtEveryPoll(t *testing.T) {
	e := newBTP(t)
	e.account.Set(synchronous)
	running := e.Start(harness.Poll(fastPoll))
	e.AwaitSettled(e.instance("db"))
	e.account.Set(refusing("create", http.StatusBadRequest, "Not now."))
	start := time.Now()
	e.instance("other")
	b := e.binding("app")
	running.AwaitReconciles(10, "other", "app")
	e.Await(b, harness.Invalid("Not now"))
	if tries := e.sm.Count(sim.Call{Op: "Create"}) - 1; tries > 2+2*int(time.Since(start)/(5*time.Second)) {
		t.Errorf("%d tries in %s", tries, time.Since(start))
	}
}
