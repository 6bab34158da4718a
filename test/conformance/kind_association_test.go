package conformance

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

var association = &kind{
	name:   "Association",
	target: "SearchCluster",
	samples: func(s *stack) []*resource {
		types := []string{"User", "APIKey", "ServiceToken"}
		s.random.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
		all := []*resource{
			{name: "consumer-logs", inCluster: true, consumer: true, spec: "targetRef: {namespace: $NS, name: logs}, " + shortOverlap, changes: retyping("APIKey", "User")},
			{name: "shop-traces", inCluster: true, spec: "targetRef: {name: traces}, " + shortOverlap, changes: onlyRotating},
			{name: "shop-hosted", spec: "targetRef: {kind: Secret, name: hosted-search}, " + credentialOf(types[2]) + ", " + shortOverlap, changes: retyping(types...)},
		}
		if s.has(clientCertificates) {
			all = append(all, certificateAssociation())
		}
		if s.has(kibana) {
			all = append(all, kibanaAssociation(s))
		}
		return all
	},
	writes:         regexp.MustCompile(`/_security/|/secrets/as-`),
	writesPerPhase: 5,
	typo:           typo{"targetRef.name", "lgos", `did you mean "logs"`},
	calls:          regexp.MustCompile(`^search-|^workloads/.*/(secrets|kibanas)`),
	fields:         []string{"version", "api_key", "api_keys", "token", "tokens", "roles", "metadata", "data"},
	external:       searchCredentials,
	showsOnce:      true,
	strip:          stripSearchCredential,
	works:          func(env *environment, secret map[string]string) error { return env.search(secret, http.StatusOK) },
	confidential:   []string{"password", "api-key", "token", "tls.key"},
}

func credentialOf(credentialType string) string {
	if credentialType == "ServiceToken" {
		return "credential: {type: ServiceToken, serviceAccount: elastic/kibana}"
	}
	return "credential: {type: " + credentialType + ", serviceAccount: null}"
}

// retyping rotates a credential, and gives it the next of the types in each pass.
func retyping(types ...string) func(int) []change {
	return func(pass int) []change {
		to := alternate(pass, types...)
		return []change{rotate(pass), edit(replacement, credentialOf(to), to)}
	}
}

func onlyRotating(pass int) []change { return []change{rotate(pass)} }

var digestInName = regexp.MustCompile(`[0-9a-f]{24}`)

// searchServers returns the servers that have a security API.
func (env *environment) searchServers() []*searchsim.Server {
	all := []*searchsim.Server{env.hosted[own], env.hosted[other], env.operated("logs"), env.operated("traces")}
	return slices.DeleteFunc(all, func(server *searchsim.Server) bool { return server == nil })
}

func searchCredentials(env *environment) ([]object, error) {
	all, err := certificates(env)
	for _, server := range env.searchServers() {
		add := func(kind, id, name string) {
			all = append(all, object{
				owner: digestInName.FindString(name), id: kind + "/" + id, state: kind,
				marked: kind == "User" || kind == "APIKey", remnant: kind == "Role", wrongAccount: server == env.hosted[other],
			})
		}
		users := server.Users()
		for _, name := range users {
			add("User", name, name)
		}
		// A role is part of its users, and so counts only when it has none.
		for _, name := range server.Roles() {
			if !slices.ContainsFunc(users, func(user string) bool { return strings.HasPrefix(user, name) }) {
				add("Role", name, name)
			}
		}
		for _, id := range server.APIKeys() {
			add("APIKey", id, server.APIKeyName(id))
		}
		for _, name := range server.Tokens() {
			add("ServiceToken", name, name)
		}
	}
	return all, err
}

func stripSearchCredential(env *environment, o object) error {
	_, id, _ := strings.Cut(o.id, "/")
	for _, server := range env.searchServers() {
		server.ClearMetadata(id)
	}
	return nil
}
