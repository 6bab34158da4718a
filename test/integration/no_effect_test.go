package integration

import (
	"io"
	"net/http"
	"testing"
	"time"

	btpv1alpha1 "github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// acceptWithoutEffect answers a call with success, and lets it have no effect.
func acceptWithoutEffect(call sim.Call, reply string) sim.Fault {
	return sim.Fault{On: call, Reply: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, reply)
	}}
}

func counter(wire *sim.Wire, call sim.Call) func() int {
	return func() int { return wire.Count(call) }
}

func TestProfileWriteWithNoEffectBacksOff(t *testing.T) {
	e := newEKS(t)
	e.Start()
	p, tag, remove := e.settled("apps"), sim.Call{Op: opTag}, sim.Call{Op: opDelete}

	removeFault := e.inject(acceptWithoutEffect(tag, "{}"))
	e.Edit(p, func() { tagged(v1alpha1.AWSTags{"team": "a"})(p) })
	e.AwaitBackoff(p, counter(&e.aws.Wire, tag), "team")
	removeFault()
	e.reconcileNow(p)
	e.AwaitSettled(p)

	removeFault = e.inject(acceptWithoutEffect(remove, `{"fargateProfile":{"fargateProfileName":"apps","status":"ACTIVE"}}`))
	e.Delete(p)
	e.AwaitBackoff(p, counter(&e.aws.Wire, remove), "still exists")
	removeFault()
	e.Step(time.Minute, p)
	e.AwaitGone(p)
}

// Service Manager drops what is sent for an instance that was ever shared.
func TestInstanceWriteWithNoEffectBacksOff(t *testing.T) {
	t.Parallel()
	for field, edit := range map[string]func(*instance){
		"parameters": parameters(`{"a":1}`),
		"labels":     func(i *instance) { i.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}} },
		"plan":       func(i *instance) { i.Spec.ForProvider.ServicePlanName = "large" },
	} {
		t.Run(field, func(t *testing.T) {
			e := newBTP(t)
			e.Start()
			i, b := e.bound()
			original := *i.Spec.ForProvider.DeepCopy()
			e.account.Edit(i.Status.AtProvider.ID, func(o *smsim.Object) { o.Shared = new(false) })

			e.Edit(i, func() { edit(i) })
			e.AwaitBackoff(i, counter(&e.sm.Wire, updateInstance), field)
			e.Check(harness.Diff("the plan in the Secret", "small", string(e.secretOf(b).Data["plan"])))
			e.Edit(i, func() { i.Spec.ForProvider = original })
			e.AwaitSettled(i)
		})
	}
}

func TestBindingWriteWithNoEffectBacksOff(t *testing.T) {
	e := newBTP(t)
	e.Start()
	_, b := e.bound()
	relabel := sim.Call{Op: "Update", Scope: smsim.Bindings}
	e.inject(acceptWithoutEffect(relabel, "{}"))
	e.Edit(b, func() { b.Spec.ForProvider.Labels = btpv1alpha1.Labels{"team": {"a"}} })
	e.AwaitBackoff(b, counter(&e.sm.Wire, relabel), "labels[team]")

	removeFault := e.inject(acceptWithoutEffect(deleteBinding, "{}"))
	e.Delete(b)
	e.AwaitBackoff(b, counter(&e.sm.Wire, deleteBinding), "still exists")
	removeFault()
	e.Step(time.Minute, b)
	e.AwaitGone(b)
	e.awaitIDs(smsim.Bindings)
}

func TestSearchClusterWriteWithNoEffectBacksOff(t *testing.T) {
	e := newSearch(t)
	e.start()
	c, _ := e.logs(eck)
	undoer := e.NewUndoer("elasticsearches", e.object(eck, "logs"))
	undoer.On.Store(true)
	e.patch(c, forProvider("version: 9.2.0"))
	e.AwaitBackoff(c, func() int { return int(undoer.Undone.Load()) }, "9.2.0")
}

func TestAssociationWriteWithNoEffectBacksOff(t *testing.T) {
	e := newSearch(t)
	e.start()
	_, server := e.logs(eck)
	a := e.established("app", "credential: {"+ownIndices+"}")
	putRole := sim.Call{Op: http.MethodPut, Scope: searchsim.Roles}
	before := server.Count(putRole)
	e.Cleanup(server.Inject(acceptWithoutEffect(putRole, `{"role":{"created":false}}`)))
	e.patch(a, forProvider(`credential: {indices: [{patterns: ["$NS.other"], privileges: [read]}]}`))
	e.AwaitBackoff(a, func() int { return server.Count(putRole) - before })
}
