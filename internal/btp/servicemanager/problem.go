package servicemanager

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
)

var (
	// signature matches the part of a request's context that a broker may echo.
	signature = regexp.MustCompile(`(?i)(signature\\?["']?\s*[:=]\s*\\?["']?)[^\s"',\\\]}]+`)

	// brokerRequest matches how the open-source server begins a broker's failure: with
	// the request, which holds a new ID on every try.
	brokerRequest = regexp.MustCompile(`(?s)^(?:job failed with )?(?:Failed .*?acceptsIncomplete: \w+|Failed poll .*? and name .*?|failed polling .*? last operation error): `)
	// brokerReply matches the rest, if the broker answered.
	brokerReply = regexp.MustCompile(`(?s)^Status: (\d{3}); ErrorMessage: (.*?); Description: (.*); ResponseError: `)
	uuids       = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
)

// A problem is an error in Service Manager's format. Any field may be missing.
type problem struct {
	Type        string       `json:"error"`
	Description string       `json:"description"`
	Broker      *brokerError `json:"broker_error"`
}

// A brokerError is what a broker answered.
type brokerError struct {
	StatusCode   int
	ErrorMessage string
	Description  string
}

func (p problem) ofBroker() bool { return p.Type == "BrokerError" || p.Broker != nil }

// isNotFound tells Service Manager's "not found" from a gateway's, which proves nothing.
func (p problem) isNotFound() bool {
	return p.Type == "NotFound" || p.Type == "Gone" || (p.Type == "" && strings.HasPrefix(p.Description, "could not find "))
}

// withBroker takes the broker's answer out of the description, where the open-source
// server puts it, and drops the request that precedes it.
func (p problem) withBroker() problem {
	request := brokerRequest.FindString(p.Description)
	if p.Broker != nil || request == "" {
		return p
	}
	p.Description = strings.TrimPrefix(p.Description, request)
	for _, id := range uuids.FindAllString(request, -1) {
		p.Description = strings.ReplaceAll(p.Description, id, "<id>")
	}
	if m := brokerReply.FindStringSubmatch(p.Description); m != nil {
		status, _ := strconv.Atoi(m[1])
		p.Broker = &brokerError{StatusCode: status, ErrorMessage: strings.TrimSuffix(m[2], "<nil>"), Description: strings.TrimSuffix(m[3], "<nil>")}
		p.Description = "the broker answered with HTTP status " + m[1]
	}
	return p
}

// quote prefers the broker's own words, since the description can hold the whole request.
func (p problem) quote(ctx context.Context, secrets []string) string {
	parts := []string{p.Type, p.Description}
	if b := p.Broker; b != nil && b.ErrorMessage+b.Description != "" {
		parts = []string{cmp.Or(b.ErrorMessage, p.Type), b.Description}
	}
	message := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
	message = outbound.Quote(ctx, message, secrets...)
	return strings.TrimSuffix(signature.ReplaceAllString(message, "${1}[redacted]"), ".")
}
