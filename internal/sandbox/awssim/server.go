// Package awssim simulates the parts of EKS and STS that Fargate profiles need.
// It follows AWS's documented and reported behaviour, and shares no code with
// the provider's client: operations take time, a cluster makes one change at a
// time, input is validated, and signatures are checked.
package awssim

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const maxRequest = 1 << 20

// A Server is one endpoint for every service, region and account.
type Server struct {
	sim.Wire

	// URL is the endpoint.
	URL string

	http *httptest.Server

	mu         sync.Mutex
	principals map[string]*principal
	roles      map[string]Role
	clusters   map[clusterKey]*Cluster
}

// Start starts a Server on loopback. The caller must Close it.
func Start() *Server {
	s := &Server{principals: map[string]*principal{}, roles: map[string]Role{}, clusters: map[clusterKey]*Cluster{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{$}", s.serveSTS)
	s.routeEKS(mux)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the Server.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// A refusal is an error as AWS sends it.
type refusal struct {
	status  int
	code    string
	message string
}

func refuse(status int, code, format string, args ...any) *refusal {
	return &refusal{status: status, code: code, message: fmt.Sprintf(format, args...)}
}

// Error returns a reply that holds an EKS error, for use in a sim.Fault.
func Error(status int, code, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amzn-Errortype", code)
		writeJSON(w, status, map[string]string{"message": message})
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Amzn-Requestid", rand.Text())
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) //nolint:errchkjson // The caller has gone.
}

// readBody returns a request's body, and leaves it to be read again.
func readBody(r *http.Request) []byte {
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequest))
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}
