package contract

import (
	"net/http"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

const (
	share   = `{"shared":true}`
	unshare = `{"shared":false}`
)

func referTo(id string) string { return `"parameters":` + object(member("referenced_instance_id", id)) }

func TestSharing(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("auth", "xsuaa/application", `"shared":true`))
		s.badRequest(http.MethodPatch, pathOf(s.provision("private", "destination/lite")), share)
		s.badRequest(http.MethodPatch, pathOf(s.provision("other-plan", "xsuaa/broker")), share)

		instance := s.provision("auth", "xsuaa/application")
		s.freeze()
		s.badRequest(http.MethodPatch, pathOf(instance), `{"shared":true,"name":"renamed"}`)
		s.badRequest(http.MethodPatch, pathOf(instance)+"?async=true", share)
		s.patch(instance, unshare)
		check(s, "shared, when it is set to what it was", nil, s.get(pathOf(instance)).Shared)
		s.patch(instance, share)
		s.patch(instance, share)
		check(s, "shared", new(true), s.get(pathOf(instance)).Shared)
		s.badRequest(http.MethodPatch, pathOf(instance), object(member("service_plan_id", s.plan("xsuaa/broker"))))
		s.patch(instance, unshare)
		check(s, "shared", new(false), s.get(pathOf(instance)).Shared)
		check(s, "update calls", 0, s.broker.Calls(broker.Update))
	})
}

func TestUpdateOfAnInstanceThatWasEverSharedSkipsTheBroker(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("auth", "xsuaa/application", `"parameters":{"a":1}`)
		for _, sharing := range []string{share, unshare} {
			s.patch(instance, sharing)
			reply := s.expect(http.StatusOK, http.MethodPatch, pathOf(instance), object(member("name", sharing), `"parameters":{"a":2}`, addTeam))
			check(s, "label in the reply", []string{"a"}, decode[smapi.Object](s, reply).Labels["team"])
			now := s.get(pathOf(instance))
			check(s, "name", sharing, now.Name)
			check(s, "label", nil, now.Labels["team"])
			check(s, "parameters", `{"a":1}`, s.parameters(instance))
			check(s, "operation", []string{"update", smapi.Succeeded}, []string{now.LastOperation.Type, now.LastOperation.State})
		}

		// The record then names a plan that the broker has not heard of.
		s.patch(instance, object(member("service_plan_id", s.plan("xsuaa/broker"))))
		check(s, "plan", s.plan("xsuaa/broker"), s.get(pathOf(instance)).PlanID)
		check(s, "update calls", 0, s.broker.Calls(broker.Update))
	})
}

func TestReferenceInstance(t *testing.T) {
	onEachServer(t, func(s *session) {
		original := s.provision("original", "xsuaa/application")
		s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("auth", "xsuaa/reference-instance", referTo(original.ID)))
		s.patch(original, share)
		s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("auth", "xsuaa/reference-instance"))
		s.refused(http.StatusNotFound, "NotFound", http.MethodPost, smapi.Instances, s.instanceBody("auth", "xsuaa/reference-instance", referTo(unknownID)))

		reference := s.provision("auth", "xsuaa/reference-instance", referTo(original.ID))
		check(s, "referenced ID", original.ID, s.get(pathOf(reference)).ReferencedID)
		check(s, "parameters", object(member("referenced_instance_id", original.ID)), s.parameters(reference))
		binding := s.bind("app", reference)
		check(s, "the binding's instance", reference.ID, binding.InstanceID)
		s.badRequest(http.MethodPatch, pathOf(original), unshare)
		s.badRequest(http.MethodDelete, pathOf(original), "")

		s.expect(http.StatusOK, http.MethodDelete, pathOf(binding), "")
		s.expect(http.StatusOK, http.MethodDelete, pathOf(reference), "")
		check(s, "provision and deprovision calls", []int{1, 0}, []int{s.broker.Calls(broker.Provision), s.broker.Calls(broker.Deprovision)})
		s.patch(original, unshare)
	})
}

func TestUpdateOfAReferenceInstance(t *testing.T) {
	onEachServer(t, func(s *session) {
		original := s.provision("original", "xsuaa/application")
		s.patch(original, share)
		reference := s.provision("auth", "xsuaa/reference-instance", referTo(original.ID), `"labels":{"env":["prod"]}`)
		samePlan := member("service_plan_id", reference.PlanID)

		s.badRequest(http.MethodPatch, pathOf(reference), `{"name":"renamed"}`)
		s.badRequest(http.MethodPatch, pathOf(reference), object(member("service_plan_id", original.PlanID)))
		s.badRequest(http.MethodPatch, pathOf(reference), object(samePlan, `"parameters":{"a":1}`))
		s.patch(reference, object(samePlan, member("name", "renamed"), referTo(original.ID), addTeam))
		now := s.get(pathOf(reference))
		check(s, "name", "renamed", now.Name)
		check(s, "labels", smapi.Labels{"env": {"prod"}, "subaccount_id": {s.id}}, now.Labels)
		check(s, "update calls", 0, s.broker.Calls(broker.Update))
	})
}
