package searchcluster

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/consumers"
	"github.com/providerappstack/provider-appstack/internal/search/operator"
	"github.com/providerappstack/provider-appstack/internal/search/target"
)

// Consumers lists the Associations of a cluster in its status.
func Consumers() consumers.Relation {
	return consumers.Relation{
		Target: &resource{}, TargetList: &v1alpha1.SearchClusterList{},
		Consumer: &v1alpha1.Association{}, ConsumerList: &v1alpha1.AssociationList{},
		Field: "associations",
		Keys:  keysOf,
		Holds: credentialOn,
	}
}

func keyOf(kind v1alpha1.TargetKind, name string) string { return string(kind) + "/" + name }

// keysOf includes ECK's object, through which an Association can reach the same cluster.
func keysOf(object client.Object) []string {
	c, ok := object.(*resource)
	if !ok {
		return nil
	}
	keys := []string{keyOf(v1alpha1.TargetSearchCluster, client.ObjectKeyFromObject(c).String())}
	name := c.Annotations[v1alpha1.AnnotationObject]
	if c.Spec.ForProvider.Operator == v1alpha1.OperatorECK && name != "" {
		keys = append(keys, keyOf(v1alpha1.TargetElasticsearch, c.Namespace+"/"+name))
	}
	return keys
}

func credentialOn(consumer client.Object) []string {
	a, ok := consumer.(*v1alpha1.Association)
	if !ok || a.Spec.ForProvider.TargetRef == nil {
		return nil
	}
	status := a.Status.AtProvider
	switch kind := a.Spec.ForProvider.TargetRef.Kind; {
	case status.ID == "" || operator.TypeOf(status.ID) == v1alpha1.CredentialNone:
		return nil
	case status.Elasticsearch != "":
		// A Kibana's credentials are on the cluster behind it.
		return []string{keyOf(v1alpha1.TargetElasticsearch, status.Elasticsearch)}
	default:
		return []string{keyOf(kind, target.Key(a).String())}
	}
}
