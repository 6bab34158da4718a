package operatorsim

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const version = "v1"

type kind struct {
	group, name, plural string
	// manager is the operator's field manager.
	manager   string
	finalizer string
	reconcile func(context.Context, *reconciliation) error
}

var kinds = []*kind{
	{"elasticsearch.k8s.elastic.co", "Elasticsearch", "elasticsearches", "elastic-operator", "", reconcileECK},
	{"kibana.k8s.elastic.co", "Kibana", "kibanas", "elastic-operator", "", reconcileKibana},
	{"opensearch.org", "OpenSearchCluster", "opensearchclusters", "manager", "Opensearch", reconcileOpenSearch},
	{oldOpenSearchGroup, "OpenSearchCluster", "opensearchclusters", "manager", "Opster", reconcileOpenSearch},
	{"logging.openshift.io", "Elasticsearch", "elasticsearches", "elasticsearch-operator", "", reconcileOpenShift},
}

func (k *kind) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.group, Version: version, Resource: k.plural}
}

func (k *kind) object() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: k.group, Version: version, Kind: k.name})
	return object
}
