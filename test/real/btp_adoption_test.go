//go:build real

package real_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

// provision creates an instance as another tool would, and returns its ID.
func (e *btp) provision(name, offering, plan, parameters string) string {
	e.Helper()
	planID, err := e.account.API.PlanID(e.Context(), offering, plan)
	e.Must(err)
	body := fmt.Sprintf(`{"name":%q,"service_plan_id":%q,"parameters":%s}`, name, planID, parameters)
	created, err := smapi.Call[smapi.Object](e.Context(), e.account.API, http.MethodPost, smapi.Instances, body)
	e.Must(err)
	return created.ID
}

func (e *btp) share(id string) {
	e.Helper()
	_, err := smapi.Call[smapi.Object](e.Context(), e.account.API, http.MethodPatch, smapi.Instances+"/"+id, `{"shared":true}`)
	e.Must(err)
}

// adopt takes an instance under management as db, and binds to it. It checks that both
// work, also after a restore, and that no update is sent.
func (e *btp) adopt(id string, edits ...func(*instance)) (*instance, *binding) {
	e.Helper()
	edits = append(edits, func(i *instance) { meta.SetExternalName(i, id) })
	provider := e.Start(harness.Poll(time.Second))
	i, b := e.bound(edits...)
	secret := e.published(b)
	e.Check(harness.Diff("instance_guid", id, secret["instance_guid"]))

	// A backup keeps the annotations and loses the status. Git has only what the user wrote.
	fromBackup := func(restored *instance) { restored.Annotations = i.Annotations }
	fromGit := func(*instance) {}
	for _, source := range []func(*instance){fromBackup, fromGit} {
		provider.Stop()
		e.Edit(i, func() { i.Finalizers = nil })
		e.Delete(i)
		e.AwaitGone(i)
		i = e.instance(append(edits, source)...)
		provider = e.Start(harness.Poll(time.Second))
		provider.AwaitReconciles(3, i.Name)
		e.AwaitSettled(i, b)
		e.Check(harness.Diff("ID", id, i.Status.AtProvider.ID))
		e.Check(harness.Diff("Secret", secret, e.published(b)))
	}
	e.checkRequests(0, updateInstance)
	e.checkRequests(0, createInstance)
	return i, b
}

func (e *btp) checkRename(i *instance) {
	e.Helper()
	e.Edit(i, func() { i.Spec.ForProvider.Name = "renamed" })
	e.AwaitSettled(i)
	e.Check(harness.Diff("name", "renamed", e.storedInstance(i.Status.AtProvider.ID).Name))
}

func TestAdoptionWithABrokerThatRefusesUpdates(t *testing.T) {
	const refusal = "Updates are not supported"
	e := newBTP(t)
	e.broker.Set(refusing(broker.Update, http.StatusBadRequest, refusal))
	id := e.provision("db", "postgres", "small", `{"memory":32}`)
	i, b := e.adopt(id, withParameters(`{"memory":32}`))

	e.Edit(i, func() { withParameters(`{"memory":64}`)(i) })
	e.Await(i, harness.Ready(), harness.Not(xpv2.TypeSynced, "", refusal))
	e.deleteAll(i, b)
}

func TestAdoptionOfASharedInstance(t *testing.T) {
	e := newBTP(t)
	id := e.provision("db", "xsuaa", "application", `{"app":"shop"}`)
	e.share(id)
	i, b := e.adopt(id, onPlan("xsuaa", "application"), withParameters(`{"app":"shop"}`), sharing(true))

	e.checkRename(i)
	e.deleteAll(i, b)
}

func TestAdoptionOfAReferenceInstance(t *testing.T) {
	e := newBTP(t)
	original := e.provision("original", "xsuaa", "application", `{}`)
	e.share(original)
	parameters := fmt.Sprintf(`{"referenced_instance_id":%q}`, original)
	id := e.provision("db", "xsuaa", "reference-instance", parameters)
	i, b := e.adopt(id, onPlan("xsuaa", "reference-instance"), withParameters(parameters))

	e.checkRename(i)
	e.Delete(b)
	e.Delete(i)
	e.AwaitGone(i)
	e.Check(e.differences([]string{original}, nil))
}

func sharing(shared bool) func(*instance) {
	return func(i *instance) { i.Spec.ForProvider.Shared = &shared }
}
