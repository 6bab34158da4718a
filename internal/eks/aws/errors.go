package aws

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/core/outbound"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxQuoted = 400
	maxCode   = 64
	// maxRedacted is enough secrets for several renewals of the longest role chain.
	maxRedacted = 64
	// minRedacted keeps ordinary words from being redacted when an emulator's key is "test".
	minRedacted = 8
)

// volatile matches the part of a denial that differs on every call.
var volatile = regexp.MustCompile(`(?is)\s*(Encoded authorization failure message|\(?Request ?ID)\b.*`)

// sessionARN captures the ARN of a role's session without its name.
var sessionARN = regexp.MustCompile(`(:assumed-role/[\w+=,.@-]+)/[\w+=,.@-]+`)

// withoutSession drops the names of sessions, which Pod Identity makes anew for each login.
func withoutSession(message string) string { return sessionARN.ReplaceAllString(message, "$1") }

// chainAction matches the actions that a hop of a role chain can be denied.
var chainAction = regexp.MustCompile(`\bsts:(AssumeRole|TagSession)\b`)

// An explained error already has its message for users, and is not reworded after
// the SDK has wrapped it.
type explained struct{ error }

func (e explained) Unwrap() error { return e.error }

// RetryableError keeps the SDK from retrying a call whose credentials failed.
func (explained) RetryableError() bool { return false }

// A redactor rewords the SDK's errors, which hold request IDs and can repeat the request.
type redactor struct {
	// configured are the secrets from the config.
	configured []string

	mu sync.Mutex
	// obtained are the secrets of recent sessions.
	obtained []string
}

func newRedactor(access Access) *redactor {
	r := &redactor{}
	if access.Keys != nil {
		r.configured = append(r.configured, access.Keys.SecretAccessKey, access.Keys.SessionToken)
	}
	if access.WebIdentity != nil {
		r.configured = append(r.configured, access.WebIdentity.Token)
	}
	return r
}

func (r *redactor) add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.obtained = append(r.obtained, secrets...)
	r.obtained = r.obtained[max(0, len(r.obtained)-maxRedacted):]
}

func (r *redactor) redact(message string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	tooShort := func(secret string) bool { return len(secret) < minRedacted }
	return text.Redact(message, slices.DeleteFunc(slices.Concat(r.configured, r.obtained), tooShort))
}

// explain turns err into a fault. The message begins with attempt, as in "cannot set tags".
func (r *redactor) explain(err error, attempt string) error {
	if done := new(explained); errors.As(err, done) {
		return *done
	}
	return explained{errors.WithMessage(r.classify(err), attempt)}
}

func (r *redactor) classify(err error) error {
	status := 0
	if reply := new(smithyhttp.ResponseError); errors.As(err, &reply) && reply.Response != nil && reply.Response.Response != nil {
		status = reply.HTTPStatusCode()
	}
	code, message := apiError(err)
	if code == "" {
		tooLarge := new(http.MaxBytesError)
		switch {
		case status == 0 || errors.As(err, &tooLarge):
			return outbound.Explain(err)
		case status == http.StatusTooManyRequests:
			return fault.Throttledf(0, "the endpoint is limiting the rate of calls")
		default:
			return errors.Errorf("the reply has HTTP status %d and is not in AWS's format; check the endpoint", status)
		}
	}

	code = text.Shorten(r.redact(code), maxCode)
	quoted := fmt.Sprintf("%s: %s", code, text.Shorten(withoutSession(volatile.ReplaceAllString(r.redact(message), "")), maxQuoted))
	switch code {
	case "TooManyRequestsException", "ThrottlingException", "Throttling", "RequestLimitExceeded":
		return fault.Throttledf(0, "AWS is limiting the rate of calls")
	case "InvalidSignatureException", "SignatureDoesNotMatch", "IncompleteSignature", "IncompleteSignatureException",
		"UnrecognizedClientException", "InvalidClientTokenId", "ExpiredToken", "ExpiredTokenException", "InvalidIdentityToken":
		// These messages can repeat the signed request, session token included.
		return fault.AboutCredentials(fault.Invalidf("AWS rejected the credentials (%s); correct or renew them, and check the provider's clock", code))
	case "AccessDenied", "AccessDeniedException":
		if chainAction.MatchString(message) {
			return fault.AboutCredentials(fault.Invalidf("%s; allow it in IAM. With Pod Identity or session tags, every role of the chain must allow sts:TagSession as well as sts:AssumeRole", strings.TrimSuffix(quoted, ".")))
		}
		return fault.AboutCredentials(fault.Invalidf("%s; allow it in IAM", strings.TrimSuffix(quoted, ".")))
	case "ResourceLimitExceededException":
		return fault.Invalidf("%s; delete a profile or raise the quota", strings.TrimSuffix(quoted, "."))
	}
	// A 404 with another code than EKS's is a gateway's.
	fromGateway := status == http.StatusNotFound && code != "ResourceNotFoundException"
	if status >= http.StatusBadRequest && status < http.StatusInternalServerError && !fromGateway {
		return fault.Invalidf("%s", quoted)
	}
	return errors.New(quoted)
}

// apiError returns the code and message of an error that AWS itself sent.
func apiError(err error) (code, message string) {
	var api smithy.APIError
	if !errors.As(err, &api) || api.ErrorCode() == "UnknownError" {
		return "", ""
	}
	return api.ErrorCode(), api.ErrorMessage()
}

// reachedAWS reports whether err came from a call to STS, and not from having no
// credentials to call it with.
func reachedAWS(err error) bool {
	op := new(smithy.OperationError)
	return errors.As(err, &op) && op.ServiceID == "STS"
}
