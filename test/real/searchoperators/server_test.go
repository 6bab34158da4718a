//go:build real

package searchoperators_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

// A server is searchsim, with the calls added that only operators make. It holds no shards, so a
// node is drained as soon as that is asked.
type server struct {
	*searchsim.Server
	*http.ServeMux

	members func(context.Context) []corev1.Pod

	mu sync.Mutex
	// shutdowns are keyed by a node's ID, which is its name here.
	shutdowns map[string]shutdown
	drained   []string
}

type shutdown struct {
	Node   string `json:"node_id"`
	Type   string `json:"type"`
	Status string `json:"status"`
}

func startServer(flavor searchsim.Flavor, members func(context.Context) []corev1.Pod) *server {
	s := &server{
		Server:    searchsim.Start(searchsim.Options{Flavor: flavor, PlainHTTP: true}),
		ServeMux:  http.NewServeMux(),
		members:   members,
		shutdowns: map[string]shutdown{},
	}
	s.Handle("/", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(s.URL, "://")
	}})
	for pattern, body := range map[string]string{
		"GET /_license":                      `{"license":{"type":"basic","status":"active"}}`,
		"GET /_cat/shards":                   `[]`,
		"GET /_cluster/settings":             `{"persistent":{},"transient":{}}`,
		"/_cluster/voting_config_exclusions": `{}`,
		"/_internal/desired_nodes":           `{}`,
		"/_internal/desired_nodes/":          `{}`,
		"POST /_flush":                       `{}`,
	} {
		s.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })
	}
	s.HandleFunc("PUT /_cluster/settings", s.putSettings)
	s.HandleFunc("GET /_nodes/_all/no-metrics", s.getNodes)
	s.HandleFunc("GET /_nodes/_master", s.getNodes)
	s.HandleFunc("GET /_nodes/shutdown", s.getShutdowns)
	s.HandleFunc("GET /_nodes/{node}/shutdown", s.getShutdowns)
	s.HandleFunc("PUT /_nodes/{node}/shutdown", s.putShutdown)
	s.HandleFunc("DELETE /_nodes/{node}/shutdown", s.deleteShutdown)
	return s
}

// wasDrained reports whether the operator has asked to move all shards off a node.
func (s *server) wasDrained(node string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.drained, node)
}

func (s *server) putSettings(w http.ResponseWriter, r *http.Request) {
	var settings struct {
		Transient struct {
			Cluster struct {
				Routing struct {
					Allocation struct{ Exclude map[string]string }
				}
			}
		}
	}
	if err := json.NewDecoder(r.Body).Decode(&settings); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drained = append(s.drained, settings.Transient.Cluster.Routing.Allocation.Exclude["_name"])
	_, _ = io.WriteString(w, `{"acknowledged":true}`)
}

func (s *server) getNodes(w http.ResponseWriter, r *http.Request) {
	type member struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	}
	members := map[string]member{}
	for _, pod := range s.members(r.Context()) {
		members[pod.Name] = member{Name: pod.Name, Version: imageTag(&pod)}
	}
	replyWithNodes(w, members)
}

func (s *server) getShutdowns(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := []shutdown{}
	for node, requested := range s.shutdowns {
		if only := r.PathValue("node"); only == "" || only == node {
			found = append(found, requested)
		}
	}
	replyWithNodes(w, found)
}

func (s *server) putShutdown(w http.ResponseWriter, r *http.Request) {
	requested := shutdown{Node: r.PathValue("node"), Status: "COMPLETE"}
	if err := json.NewDecoder(r.Body).Decode(&requested); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shutdowns[requested.Node] = requested
	if requested.Type == "remove" {
		s.drained = append(s.drained, requested.Node)
	}
}

func (s *server) deleteShutdown(_ http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.shutdowns, r.PathValue("node"))
}

func replyWithNodes[T any](w http.ResponseWriter, nodes T) {
	if err := json.NewEncoder(w).Encode(map[string]T{"nodes": nodes}); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
