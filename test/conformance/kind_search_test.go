package conformance

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/sandbox/searchsim"
)

var searchCluster = &kind{
	name: "SearchCluster",
	samples: func(s *stack) []*resource {
		all := []*resource{versionedCluster(s, "logs", "ECK", 9), versionedCluster(s, "traces", "OpenSearch", 3)}
		if s.has(openShift) {
			all = append(all, openShiftCluster(s))
		}
		if s.has(adoption) {
			legacy := versionedCluster(s, "legacy", "ECK", 9)
			u := s.createWorkload(`{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {namespace: $NS, name: legacy},
  spec: {version: 9.1.0, nodeSets: [{name: hot, count: 3,
    volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}]}}`)
			legacy.adopt(u.GetName(), searchClusterID(u))
			all = append(all, legacy)
		}
		return all
	},
	writes:         regexp.MustCompile(`/elasticsearches|/opensearchclusters|/persistentvolumeclaims`),
	writesPerPhase: 2,
	calls:          regexp.MustCompile(`^workloads/.*/(elasticsearches|opensearchclusters|persistentvolumeclaims)`),
	fields:         []string{"status", "items"},
	external:       searchClusters,
	strip:          stripSearchCluster,
	works: func(env *environment, secret map[string]string) error {
		// The Secret has no login, so a refusal shows that its address and CA are right.
		return env.search(secret, http.StatusUnauthorized)
	},
}

// openShiftName names the SearchCluster that OpenShift's operator runs.
const openShiftName = "audit"

var (
	openShiftGVK = schema.GroupVersionKind{Group: "logging.openshift.io", Version: "v1", Kind: "Elasticsearch"}
	operatorGVKs = []schema.GroupVersionKind{
		{Group: "elasticsearch.k8s.elastic.co", Version: "v1", Kind: "Elasticsearch"},
		{Group: "opensearch.org", Version: "v1", Kind: "OpenSearchCluster"},
		openShiftGVK,
	}
	claimGVK = schema.GroupVersionKind{Version: "v1", Kind: "PersistentVolumeClaim"}
)

func nodePool(count int) string {
	return fmt.Sprintf("nodePools: [{name: hot, count: %d, storage: {size: 1Gi}}]", count)
}

func clusterSample(s *stack, name, settings string) *resource {
	// The command resolves no Service's name here, so the cluster is given an address.
	url := s.searchFront(name, func() *searchsim.Server { return s.operated(name) })
	return &resource{name: name, inCluster: true, spec: fmt.Sprintf("%s, url: '%s', volumePolicy: Delete, %s", settings, url, nodePool(3))}
}

func versionedCluster(s *stack, name, operator string, major int) *resource {
	r := clusterSample(s, name, fmt.Sprintf("operator: %s, version: %d.1.0", operator, major))
	r.changes = func(pass int) []change {
		count, version := alternate(pass, 5, 4), fmt.Sprintf("%d.%d.0", major, 1+pass)
		return []change{edit(update, nodePool(count), fmt.Sprintf(":%d ", count)), edit(upgrade, "version: "+version, version)}
	}
	return r
}

func openShiftCluster(s *stack) *resource {
	r := clusterSample(s, openShiftName, "operator: OpenShift")
	r.feature = openShift
	r.publishesEarly = true
	r.changes = func(pass int) []change {
		count := alternate(pass, 2, 3)
		return []change{edit(update, nodePool(count), fmt.Sprint("nodeCount:", count))}
	}
	return r
}

// operated returns the server of a cluster that an operator runs, or nil.
func (env *environment) operated(name string) *searchsim.Server {
	return env.clusterPair.operators.Server(env.namespace, name)
}

func searchClusterID(u *unstructured.Unstructured) string {
	return u.GetKind() + "/" + string(u.GetUID())
}

func (env *environment) list(in account, gvk schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	err := env.clusterPair.clusters[in].Client.List(env.ctx(), list, client.InNamespace(env.namespace))
	return list.Items, err
}

func searchClusters(env *environment) ([]object, error) {
	var all []object
	for account := range env.clusterPair.clusters {
		for _, gvk := range append([]schema.GroupVersionKind{claimGVK}, operatorGVKs...) {
			items, err := env.list(account, gvk)
			if err != nil {
				return nil, err
			}
			for _, u := range items {
				mark := u.GetAnnotations()["appstack.crossplane.io/owner"]
				o := object{owner: digest(mark), marked: mark != "", id: searchClusterID(&u), state: fmt.Sprint(u.Object["spec"]), wrongAccount: account != own}
				if gvk == claimGVK {
					labels := u.GetLabels()
					of := cmp.Or(labels["elasticsearch.k8s.elastic.co/cluster-name"], labels["opensearch.org/opensearch-cluster"], labels["logging-cluster"])
					o.owner = digest(firstOwner + "/" + env.namespace + "/" + of)
					o.slot = u.GetName()
				}
				all = append(all, o)
			}
		}
	}
	return all, nil
}

func stripSearchCluster(env *environment, o object) error {
	for _, gvk := range operatorGVKs {
		items, err := env.list(own, gvk)
		if err != nil {
			return err
		}
		for _, u := range items {
			if searchClusterID(&u) == o.id {
				return env.stripMetadata(gvk, client.ObjectKeyFromObject(&u))
			}
		}
	}
	return nil
}
