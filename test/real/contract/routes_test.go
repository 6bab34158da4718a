package contract

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

const unknownID = "00000000-0000-4000-8000-000000000000"

func TestRequestsNeedAValidToken(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.api.Header.Set("Authorization", "Bearer wrong")
		s.refused(http.StatusUnauthorized, "Unauthorized", http.MethodGet, smapi.Instances, "")
		s.api.Header.Del("Authorization")
		s.refused(http.StatusUnauthorized, "Unauthorized", http.MethodGet, smapi.Instances, "")
	})
}

func TestCatalog(t *testing.T) {
	onEachServer(t, func(s *session) {
		offerings := map[string]smapi.Object{}
		for _, o := range s.list(smapi.Offerings) {
			offerings[o.ID] = o
		}
		var plans []string
		for _, p := range s.list(smapi.Plans) {
			offering := offerings[p.OfferingID]
			plans = append(plans, offering.CatalogName+"/"+p.CatalogName)
			if offering.CatalogName == "postgres" {
				check(s, "tags", []string{"sql"}, offering.Tags)
			}
		}
		slices.Sort(plans)
		// An offering with a plan that can be shared gains the plan reference-instance.
		check(s, "plans", []string{
			"destination/lite", "postgres/large", "postgres/reference-instance", "postgres/small",
			"xsuaa/application", "xsuaa/broker", "xsuaa/reference-instance",
		}, plans)
	})
}

func TestSynchronousInstance(t *testing.T) {
	onEachServer(t, func(s *session) {
		created := s.provision("db", "postgres/small", `"labels":{"team":["a"]}`)
		for _, o := range []smapi.Object{created, s.get(pathOf(created))} {
			check(s, "name", "db", o.Name)
			check(s, "plan", s.plan("postgres/small"), o.PlanID)
			check(s, "ready", true, o.Ready)
			check(s, "usable", new(true), o.Usable)
			check(s, "shared", nil, o.Shared)
			check(s, "labels", smapi.Labels{"team": {"a"}, "subaccount_id": {s.id}}, o.Labels)
			check(s, "operation", []string{"create", smapi.Succeeded}, []string{o.LastOperation.Type, o.LastOperation.State})
			check(s, "created just now", true, time.Since(o.CreatedAt) < time.Minute)
		}

		s.patch(created, object(member("name", "renamed"), member("service_plan_id", s.plan("postgres/large"))))
		updated := s.get(pathOf(created))
		check(s, "name and plan", []string{"renamed", s.plan("postgres/large")}, []string{updated.Name, updated.PlanID})
		check(s, "operation", []string{"update", smapi.Succeeded}, []string{updated.LastOperation.Type, updated.LastOperation.State})

		s.expect(http.StatusOK, http.MethodDelete, pathOf(created), "")
		s.refused(http.StatusNotFound, "NotFound", http.MethodGet, pathOf(created), "")
		s.refused(http.StatusNotFound, "NotFound", http.MethodDelete, pathOf(created), "")
	})
}

func TestSynchronousBinding(t *testing.T) {
	const credentials = `{"password":"chosen"}`
	onEachServer(t, func(s *session) {
		s.issue(credentials)
		instance := s.provision("db", "postgres/small")
		created := s.bind("app", instance)
		for _, o := range []smapi.Object{created, s.get(pathOf(created)), s.list(smapi.Bindings)[0]} {
			check(s, "credentials", credentials, string(o.Credentials))
			check(s, "instance", instance.ID, o.InstanceID)
			check(s, "ready", true, o.Ready)
			check(s, "labels", smapi.Labels{"subaccount_id": {s.id}}, o.Labels)
		}

		s.badRequest(http.MethodDelete, pathOf(instance), "")
		last := s.get(pathOf(instance)).LastOperation
		check(s, "operation after a refused delete", []string{"delete", smapi.Failed}, []string{last.Type, last.State})
		s.expect(http.StatusOK, http.MethodDelete, pathOf(created), "")
		s.refused(http.StatusNotFound, "NotFound", http.MethodGet, pathOf(created), "")
		s.expect(http.StatusOK, http.MethodDelete, pathOf(instance), "")
	})
}

// issue chooses the credentials of later bindings.
func (s *session) issue(credentials string) {
	s.broker.Set(func(b *broker.Behavior) {
		b.Credentials = func(_, _ broker.Resource) string { return credentials }
	})
}

func TestOnlyNameAndLabelsOfABindingChange(t *testing.T) {
	onEachServer(t, func(s *session) {
		binding := s.bind("app", s.provision("db", "postgres/small"))
		s.patch(binding, `{"name":"renamed","labels":[{"op":"add","key":"team","values":["a"]}]}`)
		now := s.get(pathOf(binding))
		check(s, "name", "renamed", now.Name)
		check(s, "label", []string{"a"}, now.Labels["team"])
		check(s, "credentials", string(binding.Credentials), string(now.Credentials))
		check(s, "calls at the broker", []int{1, 0}, []int{s.broker.Calls(broker.Bind), s.broker.Calls(broker.Update)})

		s.refused(http.StatusBadRequest, "InvalidRequest", http.MethodPatch, pathOf(binding), `{"parameters":{"a":1}}`)
		s.refused(http.StatusBadRequest, "InvalidRequest", http.MethodPatch, pathOf(binding)+"?async=true", `{"name":"later"}`)
	})
}

func TestParametersComeFromTheBroker(t *testing.T) {
	onEachServer(t, func(s *session) {
		retrievable := s.provision("auth", "xsuaa/application", `"parameters":{"a":1}`)
		check(s, "parameters", `{"a":1}`, s.parameters(retrievable))
		s.patch(retrievable, `{"parameters":{"a":2}}`)
		check(s, "parameters", `{"a":2}`, s.parameters(retrievable))

		opaque := s.provision("db", "postgres/small", `"parameters":{"a":1}`)
		s.badRequest(http.MethodGet, pathOf(opaque)+"/parameters", "")
	})
}

func TestInvalidRequests(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small", member("id", unknownID)))
		s.refused(http.StatusNotFound, "NotFound", http.MethodPost, smapi.Instances, object(member("name", "db"), member("service_plan_id", unknownID)))
		s.refused(http.StatusNotFound, "NotFound", http.MethodPost, smapi.Bindings, bindingBody("app", unknownID))
		s.refused(http.StatusNotFound, "NotFound", http.MethodPatch, smapi.Instances+"/"+unknownID, `{"name":"db"}`)

		body := s.instanceBody("db", "postgres/small")
		s.api.Header.Set("Content-Type", "text/plain")
		s.refused(http.StatusUnsupportedMediaType, "UnsupportedMediaType", http.MethodPost, smapi.Instances, body)
		check(s, "calls at the broker", 0, s.broker.Calls(broker.Provision))
	})
}

// SAP's documents forbid these, and by default so does the simulator.
func TestRequestsThatOnlyTheOpenSourceServerAccepts(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small", `"colour":"red"`, `"labels":{"with/slash":[""]}`)
		s.patch(instance, object(member("service_plan_id", s.plan("xsuaa/broker"))))
		s.api.Header.Del("Content-Type")
		s.provision("untyped", "postgres/small")
	})
}

func TestSubaccountsAreApart(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		binding := s.bind("app", instance)

		other := newSession(s.T, s.neighbor())
		check(s, "instances", nil, other.list(smapi.Instances))
		check(s, "bindings", nil, other.list(smapi.Bindings))
		other.refused(http.StatusNotFound, "NotFound", http.MethodGet, pathOf(instance), "")
		other.refused(http.StatusNotFound, "NotFound", http.MethodDelete, pathOf(binding), "")
		other.refused(http.StatusNotFound, "NotFound", http.MethodPost, smapi.Bindings, bindingBody("app", instance.ID))
		other.provision("db", "postgres/small")
	})
}

func TestOperationsHaveACorrelationID(t *testing.T) {
	onEachServer(t, func(s *session) {
		made := s.provision("first", "postgres/small").LastOperation.CorrelationID
		check(s, "the server's own is a UUID", true, uuid.MatchString(made))
		s.api.Header.Set("X-CorrelationID", "chosen")
		check(s, "the caller's", "chosen", s.get(pathOf(s.provision("second", "postgres/small"))).LastOperation.CorrelationID)
	})
}
