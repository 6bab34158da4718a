package smserver

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/real/broker"
	"github.com/providerappstack/provider-appstack/test/real/smapi"
)

// A Subaccount is one test's tenant in Service Manager.
type Subaccount struct {
	ID string
	// Broker controls how the broker treats this subaccount, and knows what it holds.
	Broker *broker.Tenant
	// API is the test's own client. It has no rate limits, and Wire does not see it.
	API *smapi.Client
	// Wire counts the requests that are made with Credentials, and can lose or delay them.
	// A call's Op is List, Get, Operation, Parameters, Create, Update or Delete, its Scope
	// a collection such as service_instances, and its Name an ID.
	Wire sim.Wire

	server               *Server
	proxy, operatorProxy *httptest.Server
	ignoreHangUps        atomic.Bool
}

// AddSubaccount returns an empty subaccount, whose broker is synchronous.
func (s *Server) AddSubaccount(tb testing.TB) *Subaccount {
	tb.Helper()
	a := &Subaccount{ID: string(uuid.NewUUID()), server: s}
	a.Broker = s.broker.AddTenant(a.ID)

	var err error
	a.API, err = smapi.Login(tb.Context(), s.issuer.addClient(unlimited, a.ID, s.URL))
	if err != nil {
		tb.Fatal(err)
	}
	forward, err := forwardTo(s.URL)
	if err != nil {
		tb.Fatal(err)
	}
	a.proxy = serve(tb, recorded(&a.Wire, detached(&a.ignoreHangUps, forward)))
	a.operatorProxy = serve(tb, withoutEmptyDataCenter(forward))
	return a
}

func serve(tb testing.TB, handler http.Handler) *httptest.Server {
	tb.Helper()
	server := httptest.NewServer(handler)
	tb.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server
}

// Credentials returns a new OAuth client's, as the data of the Secret that the provider
// and SAP's operator read. Its requests cross Wire, and reach the server unchanged.
func (a *Subaccount) Credentials() map[string]string { return a.credentials(a.proxy.URL) }

// IgnoreHangUps lets requests that are made with Credentials go on when their caller
// closes the connection, as some gateways do. Otherwise the server learns of it.
func (a *Subaccount) IgnoreHangUps() { a.ignoreHangUps.Store(true) }

// OperatorCredentials is like Credentials, for SAP's operator. Its queries lose the term
// about an empty data center, which only the hosted server knows. Wire does not see them.
func (a *Subaccount) OperatorCredentials() map[string]string {
	return a.credentials(a.operatorProxy.URL)
}

func (a *Subaccount) credentials(url string) map[string]string {
	return a.server.issuer.addClient(rand.Text(), a.ID, url)
}
