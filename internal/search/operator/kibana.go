package operator

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	Service Service
	// Running is empty until an instance runs.
	Running string
	// Elasticsearch names its cluster if ECK runs that. Otherwise Secret describes the cluster.
	Elasticsearch types.NamespacedName
	Secret        string
}

// ReadKibana reads ECK's object.
func ReadKibana(u *unstructured.Unstructured) (*Kibana, error) {
	o, err := decode[struct {
		metav1.ObjectMeta `json:"metadata"`

		Spec struct {
			HTTP   eckHTTP `json:"http"`
			Config tree    `json:"config"`
			Ref    struct {
				Name       string `json:"name"`
				Namespace  string `json:"namespace"`
				SecretName string `json:"secretName"`
			} `json:"elasticsearchRef"`
		} `json:"spec"`
		Status struct {
			Version string `json:"version"`
		} `json:"status"`
	}](u)
	k := &Kibana{Service: o.Spec.HTTP.service(o.Namespace, o.Name+"-kb-http", 5601), Running: o.Status.Version, Secret: o.Spec.Ref.SecretName}
	if ref := o.Spec.Ref; ref.Name != "" && ref.SecretName == "" {
		k.Elasticsearch = types.NamespacedName{Namespace: cmp.Or(ref.Namespace, o.Namespace), Name: ref.Name}
	}
	// Unless Kibana strips its base path itself, a proxy does, and the Service has none.
	config := flatten(o.Spec.Config)
	if path, _ := config["server.basePath"].(string); strings.HasPrefix(path, "/") && asText(config["server.rewriteBasePath"]) == "true" {
		k.Service.Path = strings.TrimRight(path, "/")
	}
	return k, err
}

// eckHTTP is the same in all of ECK's kinds.
type eckHTTP struct {
	Service struct {
		Spec struct {
			Ports []struct {
				Name string `json:"name"`
				Port int32  `json:"port"`
			} `json:"ports"`
		} `json:"spec"`
	} `json:"service"`
	TLS struct {
		Certificate struct {
			SecretName string `json:"secretName"`
		} `json:"certificate"`
		SelfSigned struct {
			Disabled bool `json:"disabled"`
		} `json:"selfSignedCertificate"`
	} `json:"tls"`
}

func (h eckHTTP) service(namespace, name string, port int32) Service {
	s := Service{Name: name, Namespace: namespace, Scheme: "http", Port: port}
	if !h.TLS.SelfSigned.Disabled || h.TLS.Certificate.SecretName != "" {
		s.Scheme = "https"
		s.CASecrets = []string{name + "-certs-public"}
		s.CAKey = KeyCA
	}
	for _, p := range h.Service.Spec.Ports {
		if p.Name == s.Scheme || len(h.Service.Spec.Ports) == 1 {
			s.Port = p.Port
		}
	}
	return s
}
