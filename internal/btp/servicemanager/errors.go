package servicemanager

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// brokerPause is the least delay after a broker's 429, which comes with no Retry-After.
const brokerPause = 5 * time.Second

var (
	errNotFound  = errors.New("it was not found")
	errNameTaken = errors.New("the name is taken")
	// errNoReply marks a request that Service Manager may still be working on.
	errNoReply = errors.New("the request got no answer")
	errBroker  = errors.New("the broker failed")
)

// A taggedError is a fault that also matches one of the errors above, without quoting it.
type taggedError struct {
	error

	tag error
}

func (e taggedError) Unwrap() []error { return []error{e.error, e.tag} }

// FromBroker reports whether err is a failure of the broker, and not of Service Manager.
func FromBroker(err error) bool { return errors.Is(err, errBroker) }

// explain turns an unsuccessful reply into an error, without the secrets of the client, the object or the reconcile.
func explain(ctx context.Context, sent request, r reply, clientSecrets ...string) error {
	var p problem
	// The error is ignored, because a field of the wrong type leaves the others usable.
	_ = json.Unmarshal(r.body, &p)
	p = p.withBroker()
	reason := cmp.Or(p.quote(ctx, append(sent.object.Secrets(), clientSecrets...)), fmt.Sprint("HTTP status ", r.status))
	if sent.withholdBroker && p.ofBroker() {
		reason = "the broker refused; " + Withheld
	}
	err := classify(r, p, reason)

	reached := r.header.Get("X-Cf-Routererror") != "unknown_route"
	fromGateway := r.status == http.StatusBadGateway || (r.status >= http.StatusInternalServerError && p == problem{})
	timedOut := r.status == http.StatusGatewayTimeout || p.Type == "Timeout"
	switch {
	case p.ofBroker():
		return taggedError{err, errBroker}
	case reached && (fromGateway || timedOut):
		return taggedError{err, errNoReply}
	default:
		return err
	}
}

func classify(r reply, p problem, reason string) error {
	if r.header.Get("X-Cf-Routererror") != "" {
		return errors.New("SAP's router cannot reach Service Manager")
	}
	notJSON := len(r.body) > 0 && !json.Valid(r.body) && r.status != http.StatusUnauthorized
	saysAbsent := r.status == http.StatusNotFound || r.status == http.StatusGone
	if notJSON || (saysAbsent && !p.isNotFound()) {
		return errors.Errorf("the reply has HTTP status %d and is not in Service Manager's format", r.status)
	}

	switch r.status {
	case http.StatusNotFound, http.StatusGone:
		return taggedError{fault.Invalidf("%s", reason), errNotFound}
	case http.StatusConflict:
		return taggedError{fault.Invalidf("%s", reason), errNameTaken}
	case http.StatusUnauthorized:
		return fault.AboutCredentials(fault.Invalidf("Service Manager rejected the token; check that sm_url and tokenurl are from the same service key"))
	case http.StatusForbidden:
		return fault.AboutCredentials(fault.Invalidf("%s; check that the credentials' plan allows this", reason))
	}
	status := r.status
	if p.Broker != nil && p.Broker.StatusCode != 0 {
		status = p.Broker.StatusCode
	}
	switch {
	case status == http.StatusTooManyRequests:
		return fault.Throttledf(brokerPause, "the service's broker is limiting the rate of calls (%s)", reason)
	case status == http.StatusPreconditionFailed, status == http.StatusUnprocessableEntity && inProgress(p):
		return fault.Waitingf("waiting for Service Manager to finish another operation")
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout:
		return fault.Invalidf("%s", reason)
	case p.ofBroker():
		// This backs off like a rejection, because each failed try makes the broker clean up.
		return fault.Invalidf("%s", reason)
	default:
		return errors.New(reason)
	}
}

func inProgress(p problem) bool {
	name := p.Type
	if p.Broker != nil {
		name += p.Broker.ErrorMessage
	}
	return name == "" || strings.Contains(name, "InProgress") || strings.Contains(name, "Concurren")
}

// validCorrelationID returns "" for text that is not an ID, to keep it out of events.
func validCorrelationID(id string) string {
	if !validID.MatchString(id) {
		return ""
	}
	return id
}
