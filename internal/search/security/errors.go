package security

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A statusError is a reply with a status other than 2xx.
type statusError struct {
	status int
	text   string
}

func (e *statusError) Error() string { return e.text }

func statusOf(err error) int {
	if e := new(statusError); errors.As(err, &e) {
		return e.status
	}
	return 0
}

// IsSecurityDisabled reports whether err says that the server has no such API, and so no credentials.
func IsSecurityDisabled(err error) bool { return statusOf(err) == http.StatusGone }

// IsUnsupported reports whether err says that the server or the login does not support the request.
func IsUnsupported(err error) bool {
	return IsSecurityDisabled(err) || statusOf(err) == http.StatusForbidden || statusOf(err) == http.StatusBadRequest
}

// An errorBody has the fields of every error that the engines send.
type errorBody struct {
	// Error is an object, or for an unknown path a string.
	Error   json.RawMessage `json:"error"`
	Status  json.RawMessage `json:"status"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
	Found   *bool           `json:"found"`
}

func reasonOf(body []byte) string {
	var (
		c      errorBody
		nested errorBody
		plain  string
	)
	// Whatever does not parse is not quoted.
	_ = json.Unmarshal(body, &c)
	_ = json.Unmarshal(c.Error, &nested)
	_ = json.Unmarshal(c.Error, &plain)
	if c.Error == nil && c.Status == nil {
		return ""
	}
	return cmp.Or(nested.Reason, plain, c.Reason, c.Message)
}

// isEngineNotFound tells an engine's "not found" from a proxy's, which proves nothing.
func isEngineNotFound(body []byte) bool {
	var (
		c    errorBody
		keys map[string]json.RawMessage
	)
	if json.Unmarshal(body, &keys) != nil || json.Unmarshal(body, &c) != nil {
		return false
	}
	fromElasticsearch := isEmptyObject(body) || c.Found != nil || keys["api_keys"] != nil || keys["invalidated_api_keys"] != nil
	fromOpenSearch := string(c.Status) == `"NOT_FOUND"`
	return fromElasticsearch || fromOpenSearch
}

func isEmptyObject(body []byte) bool {
	var keys map[string]json.RawMessage
	return json.Unmarshal(body, &keys) == nil && keys != nil && len(keys) == 0
}

func (c *Client) unrecognizedServer() error {
	return fault.Unanswered(fault.Invalidf("%s does not answer as Elasticsearch or OpenSearch does; correct the URL", c.url))
}

// foreignReply has no class, since a gateway may have garbled the reply to a write that took effect.
func (c *Client) foreignReply(r request) error {
	if r.path == "/" {
		return c.unrecognizedServer()
	}
	return errors.Errorf("cannot %s: %s does not answer as Elasticsearch or OpenSearch does; check the URL, and any gateway in between", r.what, c.url)
}

func (c *Client) failure(ctx context.Context, r request, status int, header http.Header, body []byte) error {
	reason := outbound.Quote(ctx, reasonOf(body), r.secret, c.login.Password, c.login.APIKey, c.login.Token)
	detail := fmt.Sprintf("HTTP %d", status)
	if reason != "" {
		detail += ": " + reason
	}
	invalid := func(status int, format string, args ...any) error {
		return fault.Invalidf("%w", &statusError{status: status, text: fmt.Sprintf(format, args...)})
	}

	switch {
	case strings.HasPrefix(reason, "no handler found"), strings.HasPrefix(reason, "Incorrect HTTP method"), strings.HasPrefix(reason, "Security must be explicitly enabled"):
		return invalid(http.StatusGone, "security is not installed or not enabled at %s, so it has no credentials; enable it, or set credential.type to None", c.url)
	case status == http.StatusUnauthorized:
		return invalid(status, "%s does not accept the administrator's login; correct the Secret that holds it", c.url)
	case status == http.StatusForbidden:
		return invalid(status, "the administrator's login may not %s (%s); give it that right", r.what, detail)
	case status == http.StatusTooManyRequests:
		return fault.Throttledf(outbound.RetryAfter(header.Get("Retry-After"), time.Now()), "%s asks for fewer calls", c.url)
	case status/100 == 3:
		return fault.Invalidf("%s redirects, and credentials never follow a redirect; give the final URL", c.url)
	case status == http.StatusConflict:
		// The reason is left out, because it has sequence numbers that change on every try.
		return &statusError{status: status, text: fmt.Sprintf("cannot %s, since others keep writing at the same time", r.what)}
	case status == http.StatusNotFound && !isEngineNotFound(body):
		return errors.Errorf("cannot %s at %s: %s", r.what, c.url, detail)
	case status/100 == 4 && reason != "" && r.createsOrUpdates():
		return invalid(status, "the cluster refuses to %s (%s); correct spec.forProvider.credential", r.what, detail)
	case status/100 == 4 && reason != "":
		return invalid(status, "%s refuses to %s (%s); see its log", c.url, r.what, detail)
	default:
		return errors.Errorf("cannot %s at %s: %s", r.what, c.url, detail)
	}
}
