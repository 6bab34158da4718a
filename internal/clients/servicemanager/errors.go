package servicemanager

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/text"
)

const (
	maxQuoted = 400
	// minHidden spares the digits and short words of a message.
	minHidden = 4
)

var (
	errNotFound  = errors.New("it was not found")
	errNameTaken = errors.New("the name is taken")

	// signature matches the part of a request's context that a broker may echo.
	signature = regexp.MustCompile(`(?i)(signature\\?["']?\s*[:=]\s*\\?["']?)[^\s"',\\\]}]+`)
)

// A problem is an error as Service Manager words it. Any field may be missing.
type problem struct {
	Type        string `json:"error"`
	Description string `json:"description"`
	Broker      *struct {
		StatusCode   int
		ErrorMessage string
		Description  string
	} `json:"broker_error"`
}

// quote prefers the broker's own words, since the description can hold the whole request.
func (p problem) quote(hide []string) string {
	parts := []string{p.Type, p.Description}
	if b := p.Broker; b != nil && b.ErrorMessage+b.Description != "" {
		parts = []string{cmp.Or(b.ErrorMessage, p.Type), b.Description}
	}
	message := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
	var spellings []string
	for _, secret := range hide {
		if len(secret) >= minHidden {
			asJSON, _ := json.Marshal(secret) //nolint:errchkjson // A string always encodes.
			asGo := strconv.Quote(secret)
			// A message came as JSON, so each byte that is not UTF-8 has been replaced in it.
			spellings = append(spellings, string([]rune(secret)), string(asJSON[1:len(asJSON)-1]), asGo[1:len(asGo)-1])
		}
	}
	message = text.Redact(message, spellings)
	return strings.TrimSuffix(text.Shorten(signature.ReplaceAllString(message, "${1}[redacted]"), maxQuoted), ".")
}

// An answer is a fault that the client also acts on.
type answer struct {
	error

	is error
}

func (a answer) Unwrap() []error { return []error{a.error, a.is} }

func explain(r reply, hide []string) error {
	if r.header.Get("X-Cf-Routererror") != "" {
		return errors.New("SAP's router cannot reach Service Manager")
	}
	var p problem
	// A field of another type spoils no other.
	_ = json.Unmarshal(r.body, &p)
	if len(r.body) > 0 && !json.Valid(r.body) && r.status != http.StatusUnauthorized {
		return errors.Errorf("the reply has HTTP status %d and is not in Service Manager's format", r.status)
	}
	quoted := cmp.Or(p.quote(hide), fmt.Sprint("HTTP status ", r.status))

	switch r.status {
	case http.StatusNotFound, http.StatusGone:
		return answer{fault.Invalidf("%s", quoted), errNotFound}
	case http.StatusConflict:
		return answer{fault.Invalidf("%s", quoted), errNameTaken}
	case http.StatusUnauthorized:
		return fault.Invalidf("Service Manager rejected the token; check that sm_url and tokenurl are from the same service key")
	case http.StatusForbidden:
		return fault.Invalidf("%s; check that the credentials' plan allows this", quoted)
	}
	status := r.status
	if p.Broker != nil && p.Broker.StatusCode != 0 {
		status = p.Broker.StatusCode
	}
	switch {
	case status == http.StatusTooManyRequests:
		return fault.Throttledf(0, "the service's broker is limiting the rate of calls")
	case status == http.StatusPreconditionFailed, status == http.StatusUnprocessableEntity && inProgress(p):
		return fault.Waitingf("waiting for Service Manager to finish another operation")
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout:
		return fault.Invalidf("%s", quoted)
	default:
		return errors.New(quoted)
	}
}

func inProgress(p problem) bool {
	name := p.Type
	if p.Broker != nil {
		name += p.Broker.ErrorMessage
	}
	return name == "" || strings.Contains(name, "InProgress") || strings.Contains(name, "Concurren")
}
