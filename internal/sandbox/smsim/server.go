// Package smsim simulates SAP BTP's Service Manager and its token service. It
// shares no code with the provider's client: operations take time, names are unique,
// queries are parsed strictly, and SAP's rate limits apply. The tests in
// test/real/contract hold it to the open-source server. Where SAP's hosted one is
// known to differ, a field of Conditions chooses between the two.
package smsim

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

// The collections, as they appear in paths and in a sim.Call's Scope. A call's Op
// is Token, List, Get, Operation, Parameters, Create, Update or Delete.
const (
	Instances = "service_instances"
	Bindings  = "service_bindings"
	Offerings = "service_offerings"
	Plans     = "service_plans"
)

const (
	maxRequest = 2 << 20
	// maxHeader is the open-source server's setting. Go's server allows 4 KiB more.
	maxHeader = 1 << 10
)

// A Server is one Service Manager, for any number of subaccounts.
type Server struct {
	sim.Wire

	// URL is the address of both Service Manager and the token service.
	URL string

	http *httptest.Server

	mu      sync.Mutex
	clients map[string]*client
	tokens  map[string]*token
}

// Start starts a Server on loopback. The caller must Close it.
func Start() *Server { return start((*httptest.Server).Start) }

// StartTLS starts a Server that also accepts client certificates.
func StartTLS() *Server {
	return start(func(h *httptest.Server) {
		h.TLS = &tls.Config{ClientAuth: tls.RequestClientCert, MinVersion: tls.VersionTLS12}
		h.StartTLS()
	})
}

func start(listen func(*httptest.Server)) *Server {
	s := &Server{clients: map[string]*client{}, tokens: map[string]*token{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /oauth/token", s.serveToken)
	for pattern, route := range map[string]route{
		"GET /v1/{collection}":                      {"List", list},
		"GET /v1/{collection}/{id}":                 {"Get", get},
		"GET /v1/{collection}/{id}/operations/{op}": {"Operation", getOperation},
		"GET /v1/{collection}/{id}/parameters":      {"Parameters", getParameters},
		"POST /v1/{collection}":                     {"Create", create},
		"PATCH /v1/{collection}/{id}":               {"Update", update},
		"DELETE /v1/{collection}/{id}":              {"Delete", remove},
	} {
		mux.HandleFunc(pattern, s.serve(route))
	}
	s.http = httptest.NewUnstartedServer(mux)
	s.http.Config.MaxHeaderBytes = maxHeader
	listen(s.http)
	s.URL = s.http.URL
	return s
}

// Close stops the Server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

type route struct {
	op     string
	handle func(request) reply
}

type request struct {
	*http.Request

	client         *client
	account        *Subaccount
	collection, id string
	body           []byte
}

func (r request) async() bool {
	return r.URL.Query().Get("async") == "true" && !r.account.conditions.IgnoreAsync
}

type reply struct {
	status int
	header map[string]string
	body   []byte
	// later takes the place of the other fields while a slow broker keeps the caller waiting.
	later <-chan reply
}

func respond[T any](status int, body T) reply {
	encoded, _ := json.Marshal(body) //nolint:errchkjson // The simulator's own types always encode.
	return reply{status: status, body: encoded}
}

// A Problem is an error in Service Manager's wire format.
type Problem struct {
	Type        string       `json:"error"`
	Description string       `json:"description"`
	Broker      *BrokerError `json:"broker_error,omitempty"`
}

// A BrokerError is what a broker answered.
type BrokerError struct {
	StatusCode   int
	ErrorMessage string
	Description  string
}

func refuse(status int, kind, format string, args ...any) reply {
	return respond(status, Problem{Type: kind, Description: fmt.Sprintf(format, args...)})
}

func badRequest(format string, args ...any) reply {
	return refuse(http.StatusBadRequest, "BadRequest", format, args...)
}

func notFound() reply { return refuse(http.StatusNotFound, "NotFound", "could not find such object") }

func concurrent() reply {
	return refuse(http.StatusUnprocessableEntity, "ConcurrentOperationInProgress", "another operation is in progress for this resource")
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	for key, value := range r.header {
		w.Header().Set(key, value)
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body)
}

// Error returns a reply that holds an error, for use in a sim.Fault. The header is
// pairs of name and value.
func Error(status int, kind, description string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i+1 < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		refuse(status, kind, "%s", description).write(w)
	}
}

func (s *Server) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req := request{Request: r, collection: r.PathValue("collection"), id: r.PathValue("id")}
		req.body, _ = io.ReadAll(io.LimitReader(r.Body, maxRequest))
		s.Serve(w, r, sim.Call{Op: route.op, Scope: req.collection, Name: req.id}, func(w http.ResponseWriter, _ *http.Request) {
			answer := s.handle(route, req)
			if answer.later != nil {
				select {
				case answer = <-answer.later:
				case <-r.Context().Done():
					return
				}
			}
			answer.write(w)
		})
	}
}

func (s *Server) handle(route route, r request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if t == nil || time.Now().After(t.expires) {
		return refuse(http.StatusUnauthorized, "Unauthorized", "authentication failed")
	}
	r.client, r.account = t.client, t.client.account
	if until, limited := r.client.limited(route.op, r.collection, time.Now()); limited {
		limit := refuse(http.StatusTooManyRequests, "TooManyRequests", "the allowed request limit has been reached")
		if !r.account.conditions.NoRetryAfter {
			limit.header = map[string]string{"Retry-After": until.UTC().Format("2006-01-02 15:04:05 -0700 MST")}
		}
		return limit
	}
	changeable := r.collection == Instances || r.collection == Bindings
	catalog := r.collection == Offerings || r.collection == Plans
	contentType := r.Header.Get("Content-Type")
	takenForJSON := contentType == "application/json" || (contentType == "" && r.account.conditions.Lenient)
	switch {
	case !changeable && (!catalog || route.op != "List"):
		return notFound()
	case len(r.body) > 0 && !takenForJSON:
		return refuse(http.StatusUnsupportedMediaType, "UnsupportedMediaType", "unsupported media type")
	}
	r.account.settle()
	return route.handle(r)
}
