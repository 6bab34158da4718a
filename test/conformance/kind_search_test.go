package conformance

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

var searchCluster = &kind{
	name: "SearchCluster",
	samples: func(s *stack) []*resource {
		var all []*resource
		for _, c := range []struct{ name, operator, from, to string }{{"logs", "ECK", "9.1.0", "9.2.0"}, {"traces", "OpenSearch", "3.2.0", "3.3.0"}} {
			// The command resolves no Service's name here, so the cluster is given an address.
			url := s.searchFront(c.name, func() *searchsim.Server { return s.clusterPair.operators.Server(s.namespace, c.name) })
			all = append(all, &resource{
				name: c.name, inCluster: true,
				spec:    fmt.Sprintf("operator: %s, version: %s, url: '%s', volumePolicy: Delete, nodePools: [{name: hot, count: 3, storage: {size: 1Gi}}]", c.operator, c.from, url),
				changes: []change{edit(update, "nodePools: [{name: hot, count: 5, storage: {size: 1Gi}}]", ":5 "), edit(upgrade, "version: "+c.to, c.to)},
			})
		}
		return all
	},
	writes:         regexp.MustCompile(`/elasticsearches|/opensearchclusters|/persistentvolumeclaims`),
	writesPerPhase: 2,
	external:       searchClusters,
	works: func(env *environment, secret map[string]string) error {
		// The Secret has no login, so a refusal shows that its address and CA are right.
		return env.search(secret, http.StatusUnauthorized)
	},
}

func searchClusters(env *environment) ([]object, error) {
	var all []object
	for account, cluster := range env.clusterPair.clusters {
		for apiVersion, kind := range map[string]string{"elasticsearch.k8s.elastic.co/v1": "Elasticsearch", "opensearch.org/v1": "OpenSearchCluster", "v1": "PersistentVolumeClaim"} {
			list := &unstructured.UnstructuredList{}
			list.SetAPIVersion(apiVersion)
			list.SetKind(kind + "List")
			if err := cluster.Client.List(env.ctx(), list, client.InNamespace(env.namespace)); err != nil {
				return nil, err
			}
			for _, u := range list.Items {
				o := object{owner: digest(u.GetAnnotations()["appstack.crossplane.io/owner"]), id: kind + "/" + string(u.GetUID()), state: fmt.Sprint(u.Object["spec"]), wrongAccount: account != own}
				if apiVersion == "v1" {
					labels := u.GetLabels()
					of := cmp.Or(labels["elasticsearch.k8s.elastic.co/cluster-name"], labels["opensearch.org/opensearch-cluster"])
					o.owner = digest(firstOwner + "/" + env.namespace + "/" + of)
					o.slot = u.GetName()
				}
				all = append(all, o)
			}
		}
	}
	return all, nil
}

var association = &kind{
	name:   "Association",
	target: "SearchCluster",
	samples: func(s *stack) []*resource {
		types := []string{"type: User", "type: APIKey", "type: ServiceToken, serviceAccount: elastic/kibana"}
		s.random.Shuffle(len(types), func(i, j int) { types[i], types[j] = types[j], types[i] })
		retype := func(to string) change {
			if !strings.Contains(to, "serviceAccount") {
				to += ", serviceAccount: null"
			}
			return edit(replacement, "credential: {"+to+"}", strings.TrimSuffix(strings.Fields(to)[1], ","))
		}
		return []*resource{
			{name: "consumer-logs", inCluster: true, consumer: true, spec: "targetRef: {namespace: $NS, name: logs}, " + shortOverlap, changes: []change{rotate, retype("type: APIKey")}},
			{name: "shop-traces", inCluster: true, spec: "targetRef: {name: traces}, " + shortOverlap, changes: []change{rotate, {phase: replacement}}},
			{name: "shop-hosted", spec: "targetRef: {kind: Secret, name: hosted-search}, credential: {" + types[0] + "}, " + shortOverlap, changes: []change{rotate, retype(types[1])}},
		}
	},
	writes:         regexp.MustCompile(`/_security/`),
	writesPerPhase: 5,
	external:       searchCredentials,
	showsOnce:      true,
	works:          func(env *environment, secret map[string]string) error { return env.search(secret, http.StatusOK) },
	confidential:   []string{"password", "api-key", "token"},
}

var digestInName = regexp.MustCompile(`[0-9a-f]{24}`)

func searchCredentials(env *environment) ([]object, error) {
	var all []object
	for _, server := range []*searchsim.Server{env.hosted[own], env.hosted[other], env.clusterPair.operators.Server(env.namespace, "logs"), env.clusterPair.operators.Server(env.namespace, "traces")} {
		if server == nil {
			continue
		}
		add := func(kind, id, name string) {
			all = append(all, object{owner: digestInName.FindString(name), id: kind + "/" + id, state: kind, wrongAccount: server == env.hosted[other]})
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
	return all, nil
}

// search asks a cluster for its version with nothing but a Secret, and expects a status.
func (env *environment) search(secret map[string]string, want int) error {
	server := env.searchAt(secret["url"])
	if server == nil {
		return errors.New("no cluster is at " + secret["url"])
	}
	// The request bypasses the proxy, whose faults are only for the provider.
	r, _ := http.NewRequestWithContext(env.ctx(), http.MethodGet, server.URL, nil)
	switch {
	case secret["username"] != "":
		r.SetBasicAuth(secret["username"], secret["password"])
	case secret["api-key"] != "":
		r.Header.Set("Authorization", "ApiKey "+secret["api-key"])
	case secret["token"] != "":
		r.Header.Set("Authorization", "Bearer "+secret["token"])
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM([]byte(secret["ca.crt"]))
	reply, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(r)
	if err != nil {
		return err
	}
	_ = reply.Body.Close()
	if reply.StatusCode != want {
		return fmt.Errorf("the cluster answers %q with %s", secret["username"], reply.Status)
	}
	return nil
}
