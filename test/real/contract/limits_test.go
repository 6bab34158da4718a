package contract

import (
	"net/http"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

func TestRequestLineAndHeadersAreLimitedTogether(t *testing.T) {
	onEachServer(t, func(s *session) {
		// The servers' tokens differ in length, so fill the headers up to that of SAP's.
		s.api.Header.Set("Filler", strings.Repeat("x", 2000-len(s.api.Header.Get("Authorization"))))
		query := func(length int) string {
			return instancesWith("fieldQuery", "name eq '"+strings.Repeat("x", length)+"'")
		}
		s.expect(http.StatusOK, http.MethodGet, query(2800), "")
		s.expect(http.StatusRequestHeaderFieldsTooLarge, http.MethodGet, query(3100), "")
	})
}

func TestLargeWholeNumbersAreRounded(t *testing.T) {
	const sent, rounded = `{"big":9007199254740993}`, `{"big":9007199254740992}`
	onEachServer(t, func(s *session) {
		s.issue(sent)
		instance := s.provision("auth", "xsuaa/application", `"parameters":`+sent)
		check(s, "parameters", rounded, s.parameters(instance))
		check(s, "credentials", rounded, string(s.get(pathOf(s.bind("app", instance))).Credentials))
	})
}

func TestCredentialsAreEncodedAgain(t *testing.T) {
	onEachServer(t, func(s *session) {
		s.issue(`{"b": "<&>", "a": 1.50}`)
		binding := s.bind("app", s.provision("db", "postgres/small"))
		check(s, "credentials", `{"a":1.5,"b":"\u003c\u0026\u003e"}`, string(s.get(pathOf(binding)).Credentials))
	})
}

func TestTooManyRequests(t *testing.T) {
	const perMinute = 100
	onEachServer(t, func(s *session) {
		for range perMinute {
			s.expect(http.StatusOK, http.MethodGet, smapi.Offerings, "")
		}
		limited := s.expect(http.StatusTooManyRequests, http.MethodGet, smapi.Offerings, "")
		check(s, "Retry-After", "", limited.Header.Get("Retry-After"))
		s.expect(http.StatusOK, http.MethodGet, smapi.Instances, "")

		// Limits count for each OAuth client.
		newSession(s.T, s.subaccount).expect(http.StatusOK, http.MethodGet, smapi.Offerings, "")
	})
}
