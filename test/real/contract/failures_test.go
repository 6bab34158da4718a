package contract

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (s *session) brokerError(method, path, body string) smapi.Problem {
	s.Helper()
	problem := s.refused(http.StatusBadGateway, "BrokerError", method, path, body)
	s.checkContains("the description", problem.Description, reason)
	return problem
}

func TestBrokerRefusesASynchronousCreate(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		for _, create := range []struct {
			op               broker.Operation
			collection, body string
		}{
			{broker.Provision, smapi.Instances, s.instanceBody("refused", "postgres/small")},
			{broker.Bind, smapi.Bindings, bindingBody("refused", instance.ID)},
		} {
			for _, status := range []int{http.StatusBadRequest, http.StatusTooManyRequests, http.StatusInternalServerError} {
				s.refuse(create.op, status)
				first := s.brokerError(http.MethodPost, create.collection, create.body)
				check(s, "broker_error", "", string(first.BrokerError))
				ending := fmt.Sprintf(": Status: %d; ErrorMessage: <nil>; Description: %s; ResponseError: <nil>", status, reason)
				check(s, "the description's end", ending, first.Description[max(0, len(first.Description)-len(ending)):])

				second := s.brokerError(http.MethodPost, create.collection, create.body)
				check(s, "the descriptions differ", true, first.Description != second.Description)
				check(s, "the description without UUIDs", uuid.ReplaceAllString(first.Description, ""), uuid.ReplaceAllString(second.Description, ""))
			}
		}
		check(s, "instances", []string{"db"}, names(s.list(smapi.Instances)))
		check(s, "bindings", nil, s.list(smapi.Bindings))
	})
}

func TestOrphanMitigationOfASynchronousCreate(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.refuse(broker.Provision, http.StatusBadRequest)
		s.brokerError(http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small"))
		s.refuse(broker.Provision, http.StatusInternalServerError)
		s.brokerError(http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small"))
		check(s, "instances", nil, s.list(smapi.Instances))
		s.awaitCalls(1, broker.Deprovision)
		time.Sleep(settleTime)
		check(s, "deprovision calls, for the 500 alone", 1, s.broker.Calls(broker.Deprovision))
	})
}

func TestFailedAsynchronousCreateKeepsItsRecord(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.freeze()
		s.fail(broker.Provision)
		s.refuse(broker.Deprovision, http.StatusInternalServerError)
		body := s.instanceBody("db", "postgres/small")
		create := s.accept(http.MethodPost, smapi.Instances, body)
		op := s.finish(create, smapi.Failed)
		check(s, "error", "BrokerError", op.Errors.Type)
		s.checkContains("the error", op.Errors.Description, reason)
		check(s, "a deletion is scheduled", true, !op.DeletionScheduled.IsZero())

		s.awaitCalls(1, broker.Deprovision)
		s.stopRefusing()
		s.eventually("orphan mitigation to end", func() bool { return s.operation(create).DeletionScheduled.IsZero() })
		instance := s.get(create.object)
		check(s, "ready", false, instance.Ready)
		check(s, "operation", []string{"create", smapi.Failed}, []string{instance.LastOperation.Type, instance.LastOperation.State})
		s.refused(http.StatusConflict, "Conflict", http.MethodPost, smapi.Instances, body)
		s.refused(http.StatusForbidden, "UpdateOperationIsNotAllowed", http.MethodPatch, create.object, `{"name":"renamed"}`)

		s.broker.Set(func(b *broker.Behavior) { b.OperationTime = 0 })
		s.expect(http.StatusOK, http.MethodDelete, create.object, "")
		s.provision("db", "postgres/small")
	})
}

func TestRefusedDeleteIsNotRetried(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		s.refuse(broker.Deprovision, http.StatusBadRequest)
		s.brokerError(http.MethodDelete, pathOf(instance), "")
		now := s.get(pathOf(instance))
		check(s, "ready", true, now.Ready)
		check(s, "operation", []string{"delete", smapi.Failed}, []string{now.LastOperation.Type, now.LastOperation.State})
		check(s, "a deletion is scheduled", false, !now.LastOperation.DeletionScheduled.IsZero())
	})
}

func TestFailedAsynchronousDeleteIsRetried(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		s.freeze()
		s.fail(broker.Deprovision)
		op := s.finish(s.accept(http.MethodDelete, pathOf(instance), ""), smapi.Failed)
		check(s, "a deletion is scheduled", true, !op.DeletionScheduled.IsZero())
		s.broker.Set(func(b *broker.Behavior) { b.Fail = nil })
		s.eventually("the instance to go", func() bool { return len(s.list(smapi.Instances)) == 0 })
	})
}

func TestEachDeleteStartsALoopOfRetries(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		s.refuse(broker.Deprovision, http.StatusInternalServerError)
		s.brokerError(http.MethodDelete, pathOf(instance), "")
		last := s.get(pathOf(instance)).LastOperation
		check(s, "operation", []string{"delete", smapi.Failed}, []string{last.Type, last.State})
		check(s, "a deletion is scheduled", true, !last.DeletionScheduled.IsZero())
		s.concurrent(http.MethodPatch, pathOf(instance), `{"name":"renamed"}`)
		s.brokerError(http.MethodDelete, pathOf(instance), "")

		// Each loop stops at its next call, so the held calls count the loops.
		release := s.hold(broker.Deprovision)
		before := s.broker.Calls(broker.Deprovision)
		s.awaitCalls(before+2, broker.Deprovision)

		s.stopRefusing()
		release()
		s.eventually("the instance to go", func() bool { return len(s.list(smapi.Instances)) == 0 })
	})
}
