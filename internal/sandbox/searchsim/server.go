// Package searchsim simulates the security APIs of Elasticsearch and OpenSearch. It
// follows their specifications and source, and shares no code with the provider's
// client: bodies are parsed strictly, rights are checked, and secrets are shown once.
package searchsim

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

// A Flavor is a kind of search server.
type Flavor string

// The flavors.
const (
	Elasticsearch Flavor = "Elasticsearch"
	// Serverless has no users, so it refuses every password.
	Serverless Flavor = "Serverless"
	OpenSearch Flavor = "OpenSearch"
	// Unsecured is OpenSearch without its security plugin.
	Unsecured Flavor = "Unsecured"
	// OpenShift knows its clients by their certificates alone.
	OpenShift Flavor = "OpenShift"
)

// The values of a sim.Call's Scope. A call's Op is its HTTP method.
const (
	Info         = "info"
	Authenticate = "authenticate"
	Users        = "users"
	Roles        = "roles"
	Mappings     = "mappings"
	Keys         = "keys"
	Tokens       = "tokens"
	Documents    = "documents"
)

// SecretPrefix starts every secret that a Server makes up, so that tests can look for leaks.
const SecretPrefix = "simulated-secret-"

// An Observer sees every exchange that the simulator itself answers.
type Observer func(flavor Flavor, r *http.Request, requestBody []byte, status int, replyBody []byte)

// Options describe a Server. The zero value is a recent Elasticsearch.
type Options struct {
	Flavor  Flavor
	Version string
	// Names are DNS names for the certificate, which always covers 127.0.0.1.
	Names     []string
	PlainHTTP bool
	// Licensed gives Elasticsearch its paid features, such as document filters.
	Licensed bool
	Observe  Observer
}

// A Server is one search cluster.
type Server struct {
	sim.Wire

	// URL is the server's address, with no trailing slash.
	URL string

	flavor   Flavor
	licensed bool
	names    []string
	observe  Observer
	uuid     string
	http     *httptest.Server
	down     atomic.Bool

	mu        sync.Mutex
	version   string
	authority *Authority
	serving   tls.Certificate
	// clients, if set, signs the certificates that every connection must present.
	clients   *Authority
	admin     string
	adminKey  *apiKey
	users     map[string]*user
	roles     map[string]*role
	mappings  map[string]*mapping
	keys      map[string]*apiKey
	tokens    map[string]string
	revisions map[string]int
	conflicts int

	// indices holds the number of documents in each, and definitions is keyed by path.
	indices     map[string]int
	definitions map[string]definition
}

// Start starts a Server on loopback. The caller must Close it.
func Start(o Options) *Server {
	s := &Server{
		flavor: cmp.Or(o.Flavor, Elasticsearch), licensed: o.Licensed, names: o.Names, observe: o.Observe, uuid: rand.Text(),
		users: map[string]*user{}, roles: map[string]*role{}, mappings: map[string]*mapping{},
		keys: map[string]*apiKey{}, tokens: map[string]string{}, revisions: map[string]int{},
		indices: map[string]int{}, definitions: map[string]definition{},
	}
	s.version = cmp.Or(o.Version, map[Flavor]string{
		Elasticsearch: "9.1.0", Serverless: "8.11.0", OpenSearch: "3.2.0", Unsecured: "3.5.0-SNAPSHOT", OpenShift: "6.8.1",
	}[s.flavor])
	if s.isOpenSearch() {
		s.seedOpenSearch()
	} else {
		s.seedElastic()
	}
	s.newAuthority()

	s.http = httptest.NewUnstartedServer(s.handler())
	// Tests fail handshakes on purpose.
	s.http.Config.ErrorLog = quiet()
	if o.PlainHTTP {
		s.http.Start()
	} else {
		s.http.TLS = &tls.Config{GetConfigForClient: s.tlsConfig, MinVersion: tls.VersionTLS12}
		s.http.StartTLS()
	}
	s.URL = s.http.URL
	return s
}

func quiet() *log.Logger { return slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) }

// Close stops the Server.
func (s *Server) Close() {
	s.SetDown(true)
	s.http.Close()
}

// SetDown makes the Server drop every connection, or answer again. It keeps its state.
func (s *Server) SetDown(down bool) {
	if was := s.down.Swap(down); down && !was {
		s.http.CloseClientConnections()
	}
}

// SetVersion changes the version that the Server reports.
func (s *Server) SetVersion(version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.version = version
}

func (s *Server) isElastic() bool    { return s.flavor == Elasticsearch || s.flavor == Serverless }
func (s *Server) isOpenSearch() bool { return s.flavor == OpenSearch || s.flavor == Unsecured }

// since reports whether the server has what Elasticsearch gained in a version.
func (s *Server) since(major, minor int) bool {
	first, rest, _ := strings.Cut(s.version, ".")
	second, _, _ := strings.Cut(rest, ".")
	hasMajor, _ := strconv.Atoi(first)
	hasMinor, _ := strconv.Atoi(second)
	laterMajor := hasMajor > major
	reachesMinor := hasMajor == major && hasMinor >= minor
	return s.flavor == Serverless || laterMajor || reachesMinor
}

func newSecret() string { return SecretPrefix + rand.Text() }
