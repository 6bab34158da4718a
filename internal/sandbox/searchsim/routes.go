package searchsim

import (
	"bytes"
	"compress/gzip"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
)

const (
	maxRequest = 2 << 20

	elasticAPI    = "/_security"
	openSearchAPI = "/_plugins/_security"
)

type route struct {
	methods, path, scope string
	handle               func(*Server, request) reply
	// action is the cluster action that the caller needs, if the handler does not decide.
	action string
	// query lists the parameters that Elasticsearch accepts.
	query string
	// stateful routes are missing from serverless.
	stateful bool
}

type request struct {
	*http.Request

	caller *caller
	name   string
	body   []byte
}

func routes() []route {
	return slices.Concat(commonRoutes(), elasticRoutes(), openSearchRoutes(), clusterRoutes(), indexRoutes(), writeRoutes(), searchRoutes())
}

// handler knows both products' paths in every flavor, so that a call to the wrong one
// is logged under its scope too.
func (s *Server) handler() http.Handler {
	unknown := s.serve(route{handle: (*Server).noHandler})
	// One mux would find /_template/{name} and /{name}/_search ambiguous. No index begins with an underscore.
	apis, indices := http.NewServeMux(), http.NewServeMux()
	apis.Handle("/", unknown)
	indices.Handle("/", unknown)
	muxFor := func(path string) *http.ServeMux {
		if strings.HasPrefix(path, "/_") {
			return apis
		}
		return indices
	}
	served := routes()
	if s.isElastic() {
		served = append(served, xpackRoutes()...)
	}
	for _, route := range served {
		for method := range strings.FieldsSeq(route.methods) {
			muxFor(route.path).Handle(method+" "+route.path, s.serve(route))
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.down.Load():
			panic(http.ErrAbortHandler)
		case strings.Contains(r.URL.EscapedPath(), "//"):
			// The mux would redirect, and so hide a badly joined URL.
			unknown(w, r)
		default:
			muxFor(r.URL.Path).ServeHTTP(w, r)
		}
	})
}

func (s *Server) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req := request{Request: r, name: r.PathValue("name"), body: readBody(r)}
		r.Body = io.NopCloser(bytes.NewReader(req.body))
		s.Serve(w, r, sim.Call{Op: r.Method, Scope: route.scope, Name: req.name}, func(w http.ResponseWriter, _ *http.Request) {
			answer := s.answer(route, req, w.Header())
			if s.observe != nil {
				s.observe(s.flavor, r, req.body, answer.status, answer.body)
			}
			answer.write(w)
		})
	}
}

// readBody returns as much as it can read. The handler then finds the body malformed.
func readBody(r *http.Request) []byte {
	var source io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(source)
		if err != nil {
			return nil
		}
		source = unzipped
	}
	body, _ := io.ReadAll(io.LimitReader(source, maxRequest))
	return body
}

func (s *Server) answer(route route, r request, header http.Header) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	r.caller = s.authenticate(r.Request)
	if r.caller == nil {
		header.Set("WWW-Authenticate", `Basic realm="security"`)
		return s.unauthorized(r)
	}
	switch {
	case s.isOpenSearch():
		header.Set("X-OpenSearch-Version", "OpenSearch/"+s.version+" (opensearch)")
	case s.since(7, 14):
		header.Set("X-Elastic-Product", "Elasticsearch")
	}
	answer := s.dispatch(route, r)
	if answer.status == http.StatusConflict {
		s.conflicts++
	}
	return answer
}

func (s *Server) dispatch(route route, r request) reply {
	contentType := r.Header.Get("Content-Type")
	media, _, _ := mime.ParseMediaType(contentType)
	switch {
	case !s.accepts(route, media) && (len(r.body) > 0 || strings.Contains(media, "vnd.elasticsearch")):
		return bare(http.StatusNotAcceptable, "Content-Type header ["+contentType+"] is not supported")
	case route.path == "",
		strings.HasPrefix(route.path, elasticAPI) && !s.isElastic(),
		strings.HasPrefix(route.path, openSearchAPI) && s.flavor != OpenSearch:
		return s.noHandler(r)
	case route.stateful && s.flavor == Serverless:
		return refuse(http.StatusGone, "api_not_available_exception",
			"Request for uri [%s] with method [%s] exists but is not available when running in serverless mode", r.URL.Path, r.Method)
	}
	if strings.HasPrefix(route.path, elasticAPI) {
		if problem := checkQuery(route, r); problem != nil {
			return *problem
		}
	}
	if route.action != "" && !s.allows(r.caller, route.action, "") {
		return s.forbidden(r, route.action)
	}
	return route.handle(s, r)
}

// accepts keeps the security APIs to plain JSON, which is all that both engines take.
func (s *Server) accepts(route route, media string) bool {
	switch media {
	case "application/json":
		return true
	case "application/x-ndjson":
		return strings.HasSuffix(route.path, "/_bulk") || strings.HasSuffix(route.path, "/_msearch")
	case "application/vnd.elasticsearch+json", "application/vnd.elasticsearch+x-ndjson":
		return s.isElastic() && !strings.HasPrefix(route.path, elasticAPI)
	}
	return false
}

func checkQuery(route route, r request) *reply {
	known := strings.Fields(route.query + " pretty human error_trace filter_path")
	for name, values := range r.URL.Query() {
		switch {
		case !slices.Contains(known, name):
			return new(illegal("request [%s] contains unrecognized parameter: [%s]", r.URL.Path, name))
		case name == "refresh" && !slices.Contains([]string{"", "true", "false", "wait_for"}, values[0]):
			return new(illegal("Unknown value for refresh: [%s].", values[0]))
		}
	}
	return nil
}

func (s *Server) noHandler(r request) reply {
	return bare(http.StatusBadRequest, "no handler found for uri ["+r.URL.RequestURI()+"] and method ["+r.Method+"]")
}
