package contract

import (
	"net/http"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

const addTeam = `"labels":[{"op":"add","key":"team","values":["a"]}]`

func (s *session) bigChange() string {
	s.Helper()
	return object(member("name", "renamed"), member("service_plan_id", s.plan("xsuaa/broker")), `"parameters":{"a":2}`, addTeam)
}

// checkChanged checks whether Service Manager's record shows bigChange.
func (s *session) checkChanged(instance smapi.Object, want bool) {
	s.Helper()
	now := s.get(pathOf(instance))
	check(s, "the name has changed", want, now.Name == "renamed")
	check(s, "the plan has changed", want, now.PlanID == s.plan("xsuaa/broker"))
	check(s, "the labels have changed", want, now.Labels["team"] != nil)
	check(s, "ready", true, now.Ready)
}

func TestAsynchronousUpdateIsStoredBeforeItSucceeds(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("auth", "xsuaa/application", `"parameters":{"a":1}`)
		s.freeze()
		s.fail(broker.Update)
		update := s.accept(http.MethodPatch, pathOf(instance), s.bigChange())
		s.checkChanged(instance, true)
		s.concurrent(http.MethodPatch, pathOf(instance), `{"name":"again"}`)

		s.finish(update, smapi.Failed)
		s.checkChanged(instance, true)
		check(s, "parameters", `{"a":1}`, s.parameters(instance))
		last := s.get(pathOf(instance)).LastOperation
		check(s, "operation", []string{"update", smapi.Failed, "BrokerError"}, []string{last.Type, last.State, last.Errors.Type})
		check(s, "a deletion is scheduled", false, !last.DeletionScheduled.IsZero())
		s.checkContains("the error", last.Errors.Description, reason)
	})
}

func TestUpdateThatIsAskedToBeAsynchronousIsStoredWhenItSucceeds(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("auth", "xsuaa/application", `"parameters":{"a":1}`)
		s.freeze()
		s.fail(broker.Update)
		failed := s.accept(http.MethodPatch, pathOf(instance)+"?async=true", s.bigChange())
		s.awaitCalls(1, broker.Update)
		s.checkChanged(instance, false)
		s.finish(failed, smapi.Failed)
		s.checkChanged(instance, false)

		s.broker.Set(func(b *broker.Behavior) { b.Fail = nil })
		s.finish(s.accept(http.MethodPatch, pathOf(instance)+"?async=true", s.bigChange()), smapi.Succeeded)
		s.checkChanged(instance, true)
		check(s, "parameters", `{"a":2}`, s.parameters(instance))
	})
}

func TestRefusedUpdateChangesNothing(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("auth", "xsuaa/application")
		s.refuse(broker.Update, http.StatusBadRequest)
		s.brokerError(http.MethodPatch, pathOf(instance), s.bigChange())
		s.checkChanged(instance, false)
		last := s.get(pathOf(instance)).LastOperation
		check(s, "operation", []string{"update", smapi.Failed}, []string{last.Type, last.State})
	})
}

func TestUpdateOfLabelsGoesToTheBroker(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		s.refuse(broker.Update, http.StatusBadRequest)
		s.brokerError(http.MethodPatch, pathOf(instance), object(addTeam))
		check(s, "label", nil, s.get(pathOf(instance)).Labels["team"])

		s.stopRefusing()
		s.patch(instance, object(addTeam))
		check(s, "label", []string{"a"}, s.get(pathOf(instance)).Labels["team"])
		check(s, "update calls", 2, s.broker.Calls(broker.Update))
	})
}
