package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
)

const (
	jaegerGroup   = "jaegertracing.io"
	jaegerKind    = "Jaeger"
	jaegerCluster = "spec.storage.elasticsearch"

	// jaegerMasters is jaeger-operator's default number of nodes, and its largest number of masters.
	jaegerMasters = 3
	jaegerMaxID   = 42
)

type jaegerSpec struct {
	Strategy string `json:"strategy"`
	Storage  struct {
		Type    string   `json:"type"`
		Options tree.Map `json:"options"`
	} `json:"storage"`
}

type jaegerElasticsearch struct {
	Name           string   `json:"name"`
	NodeCount      int32    `json:"nodeCount"`
	Redundancy     string   `json:"redundancyPolicy"`
	Image          string   `json:"image"`
	Resources      tree.Map `json:"resources"`
	ProxyResources tree.Map `json:"proxyResources"`
	NodeSelector   tree.Map `json:"nodeSelector"`
	Storage        tree.Map `json:"storage"`
	Tolerations    []any    `json:"tolerations"`
	DoNotProvision bool     `json:"doNotProvision"`
	CertManagement bool     `json:"useCertManagement"`
}

func (s jaegerSpec) provisions() bool {
	options := s.Storage.Options
	isElasticsearch := strings.EqualFold(s.Storage.Type, "elasticsearch")
	persistent := slices.Contains([]string{"production", "streaming"}, strings.ToLower(s.Strategy))
	external := options["es.server-urls"] != nil || tree.Get[any](options, "es.server-urls") != nil
	return isElasticsearch && persistent && !external
}

// convertJaeger computes the object that jaeger-operator writes for OpenShift's operator, and imports that.
func convertJaeger(o *object) {
	spec, ok := decodeSubset[jaegerSpec](o, "spec")
	if !ok {
		return
	}
	if !spec.provisions() || tree.Read[bool](o.in.Node, jaegerCluster+".doNotProvision") {
		o.notef("", "skipped, since it provisions no Elasticsearch of its own")
		return
	}
	es, ok := decode[jaegerElasticsearch](o, jaegerCluster)
	if !ok {
		return
	}
	warnOfJaegerItself(o)
	es.Name = cmp.Or(es.Name, "elasticsearch")
	if !es.CertManagement {
		o.warnf(jaegerCluster, "jaeger-operator issues this cluster's certificates, and no one renews them after it; Associations too need the annotation %s", operator.CertManagement)
	}
	if made := o.run.find(openShiftGroup, elasticsearchKind, o.namespace(), es.Name); made != nil && made.Labels["app.kubernetes.io/part-of"] == "jaeger" {
		o.leavesController = true
		o.notef(jaegerCluster, "is imported from the Elasticsearch %s itself, which is in the input too", es.Name)
		return
	}
	if o.Namespace == "" && o.run.Namespace == "" {
		o.warnf(jaegerCluster, "the pools' IDs, which name their volumes, are made from the namespace; give the real one as --namespace")
	}

	read, written := es.openShiftSpec(o.namespace() + o.Name)
	c := newCluster(v1alpha1.OperatorOpenShift, es.Name, "nodes", written)
	read.extract(c)
	if es.CertManagement {
		c.annotations = map[string]string{
			operator.CertManagement:                                   "true",
			openShiftGroup + "/elasticsearch-cert.jaeger-" + es.Name:  "user.jaeger",
			openShiftGroup + "/elasticsearch-cert.curator-" + es.Name: "system.logging.curator",
		}
	}
	metadata := o.metadata(o.fixedNamespace())
	metadata.Name = es.Name
	c.emitAs(o, metadata, nil, origins{
		"metadata.name": jaegerCluster + ".name", forProvider: jaegerCluster, forProvider + ".redundancy": jaegerCluster + ".redundancyPolicy",
	})
}

func warnOfJaegerItself(o *object) {
	var left []string
	for _, path := range []string{"spec", "spec.storage"} {
		for _, key := range o.in.Get(path).Keys() {
			if at := tree.Field(path, key); at != "spec.storage" && at != jaegerCluster {
				left = append(left, at)
			}
		}
	}
	o.warnf("", "only its Elasticsearch is imported, and not Jaeger itself: %s", strings.Join(left, ", "))
}

// openShiftSpec returns the spec that jaeger-operator writes, both typed and as a tree. owner is
// the Jaeger's namespace followed by its name.
func (es jaegerElasticsearch) openShiftSpec(owner string) (openShiftSpec, tree.Map) {
	id := notInName.ReplaceAllString(owner[:min(len(owner), jaegerMaxID)], "")
	count := cmp.Or(es.NodeCount, jaegerMasters)
	roles := []string{"master", "client", "data"}
	read := openShiftSpec{Redundancy: cmp.Or(es.Redundancy, "SingleRedundancy"), Nodes: []openShiftPool{{id, count, roles}}}
	switch {
	case count == 1:
		read.Redundancy = cmp.Or(es.Redundancy, "ZeroRedundancy")
	case count > jaegerMasters:
		read.Nodes = []openShiftPool{{id + "master", jaegerMasters, roles}, {id, count - jaegerMasters, roles[1:]}}
	}
	if es.Resources == nil {
		es.Resources = tree.Map{"limits": tree.Map{"memory": "16Gi"}, "requests": tree.Map{"memory": "16Gi", "cpu": "1"}}
	}

	nodeSpec := tree.Map{"resources": es.Resources, "tolerations": es.Tolerations}
	if es.Image != "" {
		nodeSpec["image"] = es.Image
	}
	var nodes []tree.Map
	for _, pool := range read.Nodes {
		nodes = append(nodes, tree.Map{
			poolID: pool.ID, "nodeCount": pool.Count, "roles": pool.Roles,
			"storage": es.Storage, "nodeSelector": es.NodeSelector, "proxyResources": es.ProxyResources,
		})
	}
	var written tree.Map
	// The conversion cannot fail, because the values came from JSON.
	_ = tree.Convert(tree.Map{"managementState": "Managed", "redundancyPolicy": read.Redundancy, "nodeSpec": nodeSpec, "nodes": nodes}, &written)
	return read, written
}

func leaveJaeger(old []*object) []Step {
	return append([]Step{{Text: "Stop jaeger-operator, which would overwrite or delete the Elasticsearch, and wait until its pod is gone. Leave OpenShift's Elasticsearch operator running."}},
		removalSteps(old, "Jaegers", "the Elasticsearch, and Jaeger's pods with no operator")...)
}
