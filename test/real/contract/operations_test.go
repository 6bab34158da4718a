package contract

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

func (s *session) concurrent(method, path, body string) {
	s.Helper()
	s.refused(http.StatusUnprocessableEntity, "ConcurrentOperationInProgress", method, path, body)
}

func TestAsynchronousCreate(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.freeze()
		create := s.accept(http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small"))
		instance, op := s.get(create.object), s.operation(create)
		check(s, "Location", pathOf(instance)+"/operations/"+instance.LastOperation.ID, create.operation)
		check(s, "operation", []string{"create", smapi.InProgress, instance.ID}, []string{op.Type, op.State, op.ResourceID})
		check(s, "ready", false, instance.Ready)
		check(s, "usable", new(false), instance.Usable)
		s.concurrent(http.MethodPatch, create.object, `{"name":"renamed"}`)
		s.refused(http.StatusUnprocessableEntity, "OperationInProgress", http.MethodPost, smapi.Bindings, bindingBody("app", instance.ID))
		s.finish(create, smapi.Succeeded)
		check(s, "ready", true, s.get(create.object).Ready)

		s.freeze()
		s.issue(`{"password":"chosen"}`)
		bind := s.accept(http.MethodPost, smapi.Bindings, bindingBody("app", instance.ID))
		check(s, "early credentials", "", string(s.get(bind.object).Credentials))
		s.finish(bind, smapi.Succeeded)
		check(s, "credentials", `{"password":"chosen"}`, string(s.get(bind.object).Credentials))
	})
}

func TestAsynchronousDelete(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		s.freeze()
		deletion := s.accept(http.MethodDelete, pathOf(instance), "")
		check(s, "operation", "delete", s.get(pathOf(instance)).LastOperation.Type)
		s.concurrent(http.MethodDelete, pathOf(instance), "")
		s.concurrent(http.MethodPatch, pathOf(instance), `{"name":"renamed"}`)
		s.refused(http.StatusUnprocessableEntity, "OperationInProgress", http.MethodPost, smapi.Bindings, bindingBody("app", instance.ID))
		s.finish(deletion, smapi.Succeeded)
		s.refused(http.StatusNotFound, "NotFound", http.MethodGet, pathOf(instance), "")
	})
}

func TestDeleteDuringACreate(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.freeze()
		create := s.accept(http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small"))
		s.finish(s.accept(http.MethodDelete, create.object, ""), smapi.Succeeded)
		check(s, "instances", nil, s.list(smapi.Instances))
	})
}

func TestListsShowOperationsOnRequest(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		check(s, "operation when asked for", instance.LastOperation.ID, s.page("attach_last_operations", "true").Items[0].LastOperation.ID)
		check(s, "operation otherwise", "", s.page().Items[0].LastOperation.ID)
	})
}

// hangUpOn makes a request, and closes the connection once it has reached the broker.
func (s *session) hangUpOn(op broker.Operation, method, path, body string) (release func()) {
	s.Helper()
	release = s.hold(op)
	ctx, hangUp := context.WithCancel(s.Context())
	defer hangUp()
	ended := make(chan error, 1)
	go func() {
		_, err := s.api.Send(ctx, method, path, body)
		ended <- err
	}()
	s.awaitCalls(1, op)
	hangUp()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		s.Fatalf("the request ended with %v before the broker answered", err)
	}
	time.Sleep(settleTime)
	return release
}

// settleTime is how long a test waits for a server's immediate work, where nothing shows that it is done.
const settleTime = time.Second

func TestCreateThatOutlastsItsCallerBehindAGateway(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.ignoreHangUps()
		release := s.hangUpOn(broker.Provision, http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small"))
		check(s, "instances meanwhile", nil, s.list(smapi.Instances))
		release()
		s.eventually("a ready instance", func() bool {
			all := s.list(smapi.Instances)
			return len(all) == 1 && all[0].Ready
		})
	})
}

// The broker keeps an instance that no client can find.
func TestCreateIsLostWhenTheServerSeesItsCallerHangUp(t *testing.T) {
	onEachServer(t, func(s *session) {
		release := s.hangUpOn(broker.Provision, http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small"))
		release()
		time.Sleep(2 * settleTime)
		check(s, "instances", nil, s.list(smapi.Instances))
		check(s, "deprovision calls", 0, s.broker.Calls(broker.Deprovision))
	})
}

func TestCreateThatIsAskedToBeAsynchronous(t *testing.T) {
	onEachServer(t, func(s *session) {
		release := s.hold(broker.Provision)
		create := s.accept(http.MethodPost, smapi.Instances+"?async=true", s.instanceBody("db", "postgres/small"))
		s.awaitCalls(1, broker.Provision)
		check(s, "state", smapi.InProgress, s.operation(create).State)
		s.refused(http.StatusNotFound, "NotFound", http.MethodGet, create.object, "")
		check(s, "instances meanwhile", nil, s.list(smapi.Instances))
		release()
		s.finish(create, smapi.Succeeded)
		instance := s.get(create.object)
		check(s, "ID", path.Base(create.object), instance.ID)
		check(s, "ready", true, instance.Ready)

		// A name conflict shows only in the operation.
		conflict := s.accept(http.MethodPost, smapi.Instances+"?async=true", s.instanceBody("db", "postgres/small"))
		check(s, "error", "Conflict", s.finish(conflict, smapi.Failed).Errors.Type)
		s.refused(http.StatusNotFound, "NotFound", http.MethodGet, conflict.object, "")

		s.finish(s.accept(http.MethodDelete, create.object+"?async=true", ""), smapi.Succeeded)
		check(s, "instances", nil, s.list(smapi.Instances))
	})
}

func TestDeleteBeforeTheRecordExists(t *testing.T) {
	onEachServer(t, func(s *session) {
		release := s.hold(broker.Provision)
		create := s.accept(http.MethodPost, smapi.Instances+"?async=true", s.instanceBody("db", "postgres/small"))
		s.awaitCalls(1, broker.Provision)
		s.refused(http.StatusNotFound, "NotFound", http.MethodDelete, create.object, "")
		release()
		s.finish(create, smapi.Succeeded)

		instance := s.get(create.object)
		check(s, "ready", true, instance.Ready)
		last := instance.LastOperation
		check(s, "operation", []string{"delete", smapi.Failed, "NotFound"}, []string{last.Type, last.State, last.Errors.Type})
	})
}

func TestRefusalOfARequestThatIsAskedToBeAsynchronous(t *testing.T) {
	onEachServer(t, func(s *session) {
		instance := s.provision("db", "postgres/small")
		s.bind("app", instance)
		deletion := s.accept(http.MethodDelete, pathOf(instance)+"?async=true", "")
		check(s, "error of a delete with bindings", "BadRequest", s.finish(deletion, smapi.Failed).Errors.Type)
		missing := s.accept(http.MethodDelete, smapi.Instances+"/"+unknownID+"?async=true", "")
		check(s, "error of a delete of nothing", "NotFound", s.finish(missing, smapi.Failed).Errors.Type)

		// Unlike a synchronous create, such a one leaves a record.
		refusedCreate := func(op broker.Operation, collection, body string) {
			s.refuse(op, http.StatusBadRequest)
			create := s.accept(http.MethodPost, collection+"?async=true", body)
			failed := s.finish(create, smapi.Failed)
			s.checkContains("the error", failed.Errors.Description, "Status: 400; ErrorMessage: <nil>; Description: "+reason)
			check(s, "a deletion is scheduled", false, !failed.DeletionScheduled.IsZero())
			check(s, "ready", false, s.get(create.object).Ready)
		}
		refusedCreate(broker.Provision, smapi.Instances, s.instanceBody("refused", "postgres/small"))
		refusedCreate(broker.Bind, smapi.Bindings, bindingBody("refused", instance.ID))
	})
}

// The workers are the whole server's, so this test is not parallel.
func TestTwentyFirstAsynchronousOperation(t *testing.T) {
	const workers = 20
	for name, open := range servers {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, open(t))
			s.freeze()
			var running []accepted
			for n := range workers {
				running = append(running, s.accept(http.MethodPost, smapi.Instances, s.instanceBody(strings.Repeat("x", n+1), "postgres/small")))
			}
			s.refused(http.StatusServiceUnavailable, "ServiceUnavailable", http.MethodPost, smapi.Instances, s.instanceBody("stored", "postgres/small"))
			s.refused(http.StatusServiceUnavailable, "ServiceUnavailable", http.MethodPost, smapi.Instances+"?async=true", s.instanceBody("not-stored", "postgres/small"))
			for _, create := range running {
				s.finish(create, smapi.Succeeded)
			}

			// No worker polls the broker for it.
			rest := s.list(smapi.Instances)[workers:]
			check(s, "further instances", []string{"stored"}, names(rest))
			check(s, "its state", smapi.InProgress, rest[0].LastOperation.State)
		})
	}
}
