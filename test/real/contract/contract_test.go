// Package contract checks what the provider relies on in Service Manager, over plain
// HTTP. Each test runs against the simulator and, with the build tag real, against the
// open-source server too, so that the two cannot drift apart.
package contract

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

// A subaccount is an empty tenant of one of the servers, with the catalog of package broker.
type subaccount struct {
	id string
	// credentials makes an OAuth client, which has SAP's rate limits.
	credentials func() map[string]string
	// neighbor makes another subaccount on the same server.
	neighbor func() subaccount
	// ignoreHangUps hides from the server that a caller has closed its connection.
	ignoreHangUps func()
	broker        brokerControl
}

// A brokerControl is the part of broker.Tenant that the simulator can imitate.
type brokerControl interface {
	Set(change func(*broker.Behavior))
	Hold(op broker.Operation) (release func())
	Calls(op broker.Operation) int
}

var servers = map[string]func(*testing.T) subaccount{"Simulator": simulated}

// A session is one test on one server.
type session struct {
	*testing.T
	subaccount

	api   *smapi.Client
	plans map[string]string
}

// onEachServer runs a test in parallel with others.
func onEachServer(t *testing.T, test func(s *session)) {
	t.Helper()
	t.Parallel()
	for name, open := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newSession(t, open(t)))
		})
	}
}

func newSession(t *testing.T, account subaccount) *session {
	t.Helper()
	s := &session{T: t, subaccount: account, plans: map[string]string{}}
	var err error
	s.api, err = smapi.Login(t.Context(), account.credentials())
	s.must(err)
	// The real server's workers are shared, so no operation may go on for ever.
	t.Cleanup(func() { s.broker.Set(func(b *broker.Behavior) { b.Frozen, b.Refuse, b.Fail = false, nil, nil }) })
	return s
}

func (s *session) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func check[T any](s *session, what string, want, got T) {
	s.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *session) checkContains(what, text, part string) {
	s.Helper()
	if !strings.Contains(text, part) {
		s.Errorf("%s is %q, want %q in it", what, text, part)
	}
}

func (s *session) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("still waiting for %s", what)
		}
	}
}

func (s *session) send(method, path, body string) smapi.Reply {
	s.Helper()
	reply, err := s.api.Send(s.Context(), method, path, body)
	s.must(err)
	return reply
}

// expect ends the test unless a request is answered with status.
func (s *session) expect(status int, method, path, body string) smapi.Reply {
	s.Helper()
	reply := s.send(method, path, body)
	if reply.Status != status {
		s.Fatalf("%s %.200s %s: status %d, want %d: %s", method, path, body, reply.Status, status, reply.Body)
	}
	return reply
}

// refused checks that a request is answered with an error of a status and type.
func (s *session) refused(status int, errorType, method, path, body string) smapi.Problem {
	s.Helper()
	reply := s.send(method, path, body)
	problem := decode[smapi.Problem](s, reply)
	if reply.Status != status || problem.Type != errorType {
		s.Errorf("%s %s %.200s: status %d, want %d %s: %.400s", method, path, body, reply.Status, status, errorType, reply.Body)
	}
	return problem
}

func (s *session) badRequest(method, path, body string) {
	s.Helper()
	s.refused(http.StatusBadRequest, "BadRequest", method, path, body)
}

func decode[T any](s *session, reply smapi.Reply) T {
	s.Helper()
	var value T
	if err := json.Unmarshal(reply.Body, &value); err != nil {
		s.Fatalf("cannot decode %q: %v", reply.Body, err)
	}
	return value
}

// plan returns the ID of a plan that is named as offering/plan.
func (s *session) plan(name string) string {
	s.Helper()
	if s.plans[name] == "" {
		offering, plan, _ := strings.Cut(name, "/")
		id, err := s.api.PlanID(s.Context(), offering, plan)
		s.must(err)
		s.plans[name] = id
	}
	return s.plans[name]
}

// object joins JSON members.
func object(members ...string) string { return "{" + strings.Join(members, ",") + "}" }

func member(key, value string) string { return fmt.Sprintf("%q:%q", key, value) }

// instanceBody is a request to create an instance, with more JSON members.
func (s *session) instanceBody(name, plan string, more ...string) string {
	s.Helper()
	return object(append(more, member("name", name), member("service_plan_id", s.plan(plan)))...)
}

func bindingBody(name, instanceID string) string {
	return object(member("name", name), member("service_instance_id", instanceID))
}

// provision creates an instance synchronously.
func (s *session) provision(name, plan string, more ...string) smapi.Object {
	s.Helper()
	return decode[smapi.Object](s, s.expect(http.StatusCreated, http.MethodPost, smapi.Instances, s.instanceBody(name, plan, more...)))
}

// bind creates a binding synchronously.
func (s *session) bind(name string, instance smapi.Object) smapi.Object {
	s.Helper()
	return decode[smapi.Object](s, s.expect(http.StatusCreated, http.MethodPost, smapi.Bindings, bindingBody(name, instance.ID)))
}

func pathOf(o smapi.Object) string {
	if o.InstanceID != "" {
		return smapi.Bindings + "/" + o.ID
	}
	return smapi.Instances + "/" + o.ID
}

func (s *session) get(path string) smapi.Object {
	s.Helper()
	return decode[smapi.Object](s, s.expect(http.StatusOK, http.MethodGet, path, ""))
}

func (s *session) patch(o smapi.Object, body string) {
	s.Helper()
	s.expect(http.StatusOK, http.MethodPatch, pathOf(o), body)
}

func (s *session) parameters(instance smapi.Object) string {
	s.Helper()
	return strings.TrimSpace(string(s.expect(http.StatusOK, http.MethodGet, pathOf(instance)+"/parameters", "").Body))
}

func (s *session) list(collection string) []smapi.Object {
	s.Helper()
	all, err := s.api.List(s.Context(), collection)
	s.must(err)
	return all
}

func names(objects []smapi.Object) []string {
	var all []string
	for _, o := range objects {
		all = append(all, o.Name)
	}
	return all
}

// An accepted is the paths that a 202 names.
type accepted struct{ object, operation string }

// accept makes a request that must start an asynchronous operation.
func (s *session) accept(method, path, body string) accepted {
	s.Helper()
	location := s.expect(http.StatusAccepted, method, path, body).Header.Get("Location")
	object, _, _ := strings.Cut(location, "/operations/")
	return accepted{object: object, operation: location}
}

func (s *session) operation(a accepted) smapi.Operation {
	s.Helper()
	return decode[smapi.Operation](s, s.expect(http.StatusOK, http.MethodGet, a.operation, ""))
}

// finish lets the broker go on, and returns the operation once it has ended in state.
func (s *session) finish(a accepted, state string) smapi.Operation {
	s.Helper()
	s.broker.Set(func(b *broker.Behavior) { b.Frozen = false })
	s.eventually("the operation to end", func() bool { return s.operation(a).State != smapi.InProgress })
	op := s.operation(a)
	check(s, "state", state, op.State)
	return op
}

// freeze makes the broker asynchronous, and keeps its operations in progress until finish.
func (s *session) freeze() {
	s.broker.Set(func(b *broker.Behavior) { b.OperationTime, b.Frozen = time.Millisecond, true })
}

const reason = "There is no capacity left."

// refuse makes the broker answer an operation with an error at once.
func (s *session) refuse(op broker.Operation, status int) {
	s.broker.Set(func(b *broker.Behavior) {
		b.Refuse = map[broker.Operation]broker.Refusal{op: {Status: status, Description: reason}}
	})
}

// fail makes the broker accept an asynchronous operation, and then fail it.
func (s *session) fail(op broker.Operation) {
	s.broker.Set(func(b *broker.Behavior) { b.Fail = map[broker.Operation]string{op: reason} })
}

func (s *session) stopRefusing() { s.broker.Set(func(b *broker.Behavior) { b.Refuse = nil }) }

// hold makes the broker wait with an operation until release is called, or the test ends.
func (s *session) hold(op broker.Operation) (release func()) {
	release = s.broker.Hold(op)
	s.Cleanup(release)
	return release
}

func (s *session) awaitCalls(least int, op broker.Operation) {
	s.Helper()
	s.eventually(fmt.Sprintf("%d %s calls at the broker", least, op), func() bool { return s.broker.Calls(op) >= least })
}
