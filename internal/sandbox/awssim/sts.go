package awssim

import (
	"cmp"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

// A Role is an IAM role with its trust policy.
type Role struct {
	ARN string
	// Trusts is the start of the ARNs that may assume the role.
	Trusts     string
	ExternalID string
	// AllowsTags says that the trust policy allows sts:TagSession too.
	AllowsTags bool
	// WebToken is the OIDC token that may assume the role.
	WebToken string
	// Lasts overrides the length of a session that the caller asks for.
	Lasts time.Duration
}

// AddRole creates a role, or replaces its trust policy.
func (s *Server) AddRole(r Role) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles[r.ARN] = r
}

// serveSTS logs a call with the role's ARN as its name.
func (s *Server) serveSTS(w http.ResponseWriter, r *http.Request) {
	body := readBody(r)
	form, _ := url.ParseQuery(string(body))
	action := form.Get("Action")
	s.Serve(w, r, sim.Call{Op: action, Name: form.Get("RoleArn")}, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.Header().Set("Content-Type", "text/xml")
		result, refused := s.sts(r, body, form)
		if refused != nil {
			w.WriteHeader(refused.status)
			_, _ = fmt.Fprintf(w, "<ErrorResponse><Error><Type>Sender</Type>%s%s</Error>%s</ErrorResponse>",
				element("Code", refused.code), element("Message", refused.message), element("RequestId", rand.Text()))
			return
		}
		_, _ = fmt.Fprintf(w, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", action, result)
	})
}

func (s *Server) sts(r *http.Request, body []byte, form url.Values) (string, *refusal) {
	role, known := s.roles[form.Get("RoleArn")]
	if form.Get("Action") == "AssumeRoleWithWebIdentity" {
		if !known || role.WebToken == "" || role.WebToken != form.Get("WebIdentityToken") {
			return "", refuse(http.StatusForbidden, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity")
		}
		return s.session(role, form, &principal{})
	}

	who, failure := s.authenticate(r, body, "sts")
	if failure != nil {
		return "", refuse(http.StatusForbidden, failure.sts, "%s", failure.message)
	}
	switch form.Get("Action") {
	case "GetCallerIdentity":
		return element("Account", who.account) + element("Arn", who.arn) + element("UserId", who.ID), nil
	case "AssumeRole":
		if !known || role.Trusts == "" || !strings.HasPrefix(who.arn, role.Trusts) || role.ExternalID != form.Get("ExternalId") {
			return "", refuse(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: sts:AssumeRole on resource: %s", who.arn, form.Get("RoleArn"))
		}
		tagged := who.passesTags || form.Has("Tags.member.1.Key")
		if tagged && !role.AllowsTags {
			return "", refuse(http.StatusForbidden, "AccessDenied", "User: %s is not authorized to perform: sts:TagSession on resource: %s", who.arn, role.ARN)
		}
		return s.session(role, form, who.principal)
	default:
		return "", refuse(http.StatusBadRequest, "InvalidAction", "Could not find operation")
	}
}

func (s *Server) session(role Role, form url.Values, from *principal) (string, *refusal) {
	chained := from.Token != ""
	seconds, _ := strconv.Atoi(cmp.Or(form.Get("DurationSeconds"), "3600"))
	lasts, name := time.Duration(seconds)*time.Second, form.Get("RoleSessionName")
	switch {
	case len(name) < 2 || len(name) > 64 || lasts < 15*time.Minute:
		return "", refuse(http.StatusBadRequest, "ValidationError", "1 validation error detected")
	case chained && lasts > time.Hour:
		return "", refuse(http.StatusBadRequest, "ValidationError", "The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}
	arn := strings.Split(role.ARN, ":")
	p := s.issue(&principal{
		account:    arn[4],
		arn:        fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", arn[1], arn[4], role.ARN[strings.LastIndex(role.ARN, "/")+1:], name),
		expires:    time.Now().Add(cmp.Or(role.Lasts, lasts)),
		passesTags: from.passesTags || form.Has("TransitiveTagKeys.member.1"),
	})
	return "<Credentials>" + element("AccessKeyId", p.ID) + element("SecretAccessKey", p.Secret) + element("SessionToken", p.Token) +
		element("Expiration", p.expires.UTC().Format(time.RFC3339)) + "</Credentials>" +
		"<AssumedRoleUser>" + element("Arn", p.arn) + element("AssumedRoleId", p.ID+":"+name) + "</AssumedRoleUser>", nil
}

func element(name, value string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value))
	return "<" + name + ">" + escaped.String() + "</" + name + ">"
}
