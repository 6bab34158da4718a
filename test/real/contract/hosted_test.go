package contract

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/smsim"
	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

// By default the simulator takes the side of SAP's documents. No real server can confirm these.
func TestSimulatorAsTheHostedServer(t *testing.T) {
	t.Parallel()
	account := simulated(t)
	account.broker.(*simulatedBroker).account.Set(func(c *smsim.Conditions) { //nolint:forcetypeassert // It is the simulator's.
		*c = smsim.Conditions{Offerings: c.Offerings, Limits: []smsim.Limit{{Calls: 50, Window: time.Hour}}}
	})
	s := newSession(t, account)

	s.expect(http.StatusOK, http.MethodGet, smapi.Offerings+"?fieldQuery="+url.QueryEscape("data_center eq ''"), "")
	for _, more := range []string{`"colour":"red"`, `"labels":{"with/slash":["a"]}`, `"labels":{"team":[""]}`, `"labels":{"team":["a","a"]}`} {
		s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody("db", "postgres/small", more))
	}
	s.badRequest(http.MethodPost, smapi.Instances, s.instanceBody(strings.Repeat("x", 101), "postgres/small"))
	instance := s.provision("db", "postgres/small")
	s.badRequest(http.MethodPatch, pathOf(instance), `{"labels":[{"op":"remove","key":"team"},{"op":"add","key":"team","values":["a"]}]}`)
	s.badRequest(http.MethodPatch, pathOf(instance), object(member("service_plan_id", s.plan("xsuaa/broker"))))

	s.refuse(broker.Bind, http.StatusBadRequest)
	problem := s.refused(http.StatusBadGateway, "BrokerError", http.MethodPost, smapi.Bindings, bindingBody("app", instance.ID))
	s.checkContains("broker_error", string(problem.BrokerError), reason)

	for range 50 {
		s.send(http.MethodGet, smapi.Instances, "")
	}
	limited := s.expect(http.StatusTooManyRequests, http.MethodGet, smapi.Instances, "")
	s.checkContains("Retry-After", limited.Header.Get("Retry-After"), "+0000 UTC")
}
