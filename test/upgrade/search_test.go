//go:build upgrade

package upgrade

import (
	"bytes"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/providerappstack/provider-appstack/internal/sandbox/operatorsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
	"github.com/providerappstack/provider-appstack/internal/sandbox/sim"
	"github.com/providerappstack/provider-appstack/test/harness"
)

var (
	eckKind        = schema.GroupVersionKind{Group: "elasticsearch.k8s.elastic.co", Version: "v1", Kind: "Elasticsearch"}
	openSearchKind = schema.GroupVersionKind{Group: "opensearch.org", Version: "v1", Kind: "OpenSearchCluster"}
	operatorKinds  = []schema.GroupVersionKind{
		eckKind,
		openSearchKind,
		{Group: "logging.openshift.io", Version: "v1", Kind: "Elasticsearch"},
	}
)

// renewalField is the one setting that an upgrade gives an OpenSearch cluster. It restarts no node.
const renewalField = "rotateDaysBeforeExpiry"

// readVersion is the one right that an upgrade gives a role or a key.
const readVersion = "cluster:monitor/main"

// upkeep has the paths of the roles and keys that were given readVersion. The release never sends it.
type upkeep struct {
	mu    sync.Mutex
	paths sets.Set[string]
}

func (u *upkeep) observe(_ searchsim.Flavor, r *http.Request, body []byte, _ int, _ []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if r.Method == http.MethodPut && bytes.Contains(body, []byte(readVersion)) {
		u.paths.Insert(r.URL.Path)
	}
}

func (u *upkeep) count() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.paths.Len()
}

func changedByRenewal(path string) bool {
	return strings.HasSuffix(path, "."+renewalField) || path == "metadata.generation" || path == "metadata.annotations.search.appstack.crossplane.io/fields"
}

type search struct {
	*cluster

	operators *operatorsim.Operators
	upkeep    *upkeep
	// servers outlive their clusters here, so a credential that was never revoked still shows.
	servers map[string]*searchsim.Server
}

func startSearch(c *cluster) *search {
	c.Must(c.Install(operatorsim.CRDs()...))
	seen := &upkeep{paths: sets.New[string]()}
	operators, err := operatorsim.Start(c.Admin, operatorsim.Options{Observe: seen.observe})
	c.Must(err)
	c.Cleanup(operators.Stop)

	hosted := searchsim.Start(searchsim.Options{Observe: seen.observe})
	c.Cleanup(hosted.Close)
	username, password := hosted.Admin()
	c.createSecret("hosted", map[string]string{"url": hosted.URL, "ca.crt": hosted.CA(), "username": username, "password": password})
	return &search{cluster: c, operators: operators, upkeep: seen, servers: map[string]*searchsim.Server{"hosted": hosted}}
}

func (s *search) create() {
	s.apply("searchclusters.yaml", "$LONG_NAME", longName)
	// The provider cannot resolve a Service's name here, so each cluster gets its server's address.
	for _, searchCluster := range s.list(s.kinds["SearchCluster"]) {
		s.awaitHealthy(searchCluster)
		name := meta.GetExternalName(searchCluster)
		s.servers[name] = s.operators.Server(namespace, name)
		s.patch(searchCluster, "spec: {forProvider: {url: '"+s.servers[name].URL+"'}}")
		s.awaitHealthy(searchCluster)
	}

	s.apply("associations.yaml", "$LONG_NAME", longName)
	for _, name := range []string{"user", "opensearch-user", "api-key", "service-token"} {
		association := s.resource("Association", name)
		s.awaitHealthy(association)
		s.rotate(association)
	}
}

func (s *search) objects() objects {
	all := objects{}
	for name, server := range s.servers {
		for kind, ids := range map[string][]string{"User": server.Users(), "Role": server.Roles(), "APIKey": server.APIKeys(), "ServiceToken": server.Tokens()} {
			for _, id := range ids {
				all[kind+"/"+id] = fields{"server": name}
			}
		}
	}
	for _, gvk := range append(operatorKinds, corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim")) {
		for _, u := range s.list(gvk) {
			all[id(u)] = fieldsOfObject(u)
			if gvk == openSearchKind {
				maps.DeleteFunc(all[id(u)], func(path, _ string) bool { return changedByRenewal(path) })
			}
		}
	}
	return all
}

func (s *search) writes() map[string]int {
	// Each role and key may be written once, to get readVersion.
	const updates = "PUT roles and keys, beyond upkeep"
	counts := map[string]int{updates: -s.upkeep.count()}
	for name, server := range s.servers {
		for _, scope := range []string{searchsim.Users, searchsim.Roles, searchsim.Mappings, searchsim.Keys, searchsim.Tokens} {
			for _, method := range []string{http.MethodPut, http.MethodPost, http.MethodPatch, http.MethodDelete} {
				key := strings.Join([]string{method, scope, "on", name}, " ")
				if method == http.MethodPut && (scope == searchsim.Roles || scope == searchsim.Keys) {
					key = updates
				}
				counts[key] += server.Count(sim.Call{Op: method, Scope: scope})
			}
		}
	}
	return counts
}

func (s *search) edit() {
	// These are the roles of user and opensearch-user, and the keys of api-key, with its retired one, and of consumer.
	s.Check(harness.Diff("roles and keys that were given "+readVersion, 5, s.upkeep.count()))
	for _, u := range s.list(openSearchKind) {
		for _, layer := range []string{"http", "transport"} {
			s.Check(harness.Diff("renewal for "+layer, "30", fieldsOfObject(u)["spec.security.tls."+layer+"."+renewalField]))
		}
	}
	object := func() fields { return fieldsOfObject(s.get(eckKind, namespace, "logs")) }
	s.checkRemoves(s.resource("SearchCluster", "logs"), "{objectMetadata: null}", object, "metadata.labels.tier")
}
