package operator

import (
	"cmp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// KibanaResource returns the resource of ECK's Kibanas.
func KibanaResource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "kibana.k8s.elastic.co", Version: "v1", Resource: "kibanas"}
}

// A Kibana is what an Association needs to know about ECK's Kibana.
type Kibana struct {
	Component

	// Elasticsearch names its cluster if ECK runs that. Otherwise Secret describes the cluster.
	Elasticsearch types.NamespacedName
	Secret        string
}

type kibanaSpec struct {
	Config tree `json:"config"`
	Ref    struct {
		Name       string `json:"name"`
		Namespace  string `json:"namespace"`
		SecretName string `json:"secretName"`
	} `json:"elasticsearchRef"`
	PodTemplate struct {
		Spec struct {
			Containers []struct {
				Name string `json:"name"`
				Env  []struct {
					Name  string `json:"name"`
					Value string `json:"value"`
				} `json:"env"`
			} `json:"containers"`
		} `json:"spec"`
	} `json:"podTemplate"`
}

// ReadKibana reads ECK's object.
func ReadKibana(u *unstructured.Unstructured) (*Kibana, error) {
	component, componentErr := ReadComponent(u, "-kb-http", 5601)
	o, err := decode[struct {
		Spec kibanaSpec `json:"spec"`
	}](u)
	k := &Kibana{Component: component, Secret: o.Spec.Ref.SecretName}
	if ref := o.Spec.Ref; ref.Name != "" && ref.SecretName == "" {
		k.Elasticsearch = types.NamespacedName{Namespace: cmp.Or(ref.Namespace, u.GetNamespace()), Name: ref.Name}
	}
	config := flatten(o.Spec.Config)
	k.Service.Path = cmp.Or(
		basePath(o.Spec.variable("SERVER_BASEPATH"), o.Spec.variable("SERVER_REWRITEBASEPATH")),
		basePath(asText(config["server.basePath"]), asText(config["server.rewriteBasePath"])),
	)
	return k, cmp.Or(componentErr, err)
}

// variable returns the literal value of a variable of Kibana's container. As in a pod, the last of a name counts.
func (s kibanaSpec) variable(name string) string {
	value := ""
	for _, container := range s.PodTemplate.Spec.Containers {
		for _, variable := range container.Env {
			if container.Name == "kibana" && variable.Name == name {
				value = variable.Value
			}
		}
	}
	return value
}

// basePath returns "" unless Kibana strips the path itself. Otherwise a proxy does, and the Service has none.
func basePath(path, rewrite string) string {
	if strips, _ := strconv.ParseBool(rewrite); !strips || !strings.HasPrefix(path, "/") {
		return ""
	}
	return strings.TrimRight(path, "/")
}
