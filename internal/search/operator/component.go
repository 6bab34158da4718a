package operator

import (
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Component is what all of ECK's objects that serve HTTP have in common.
type Component struct {
	Service Service
	// Running is the lowest version of its pods, and empty until there is one.
	Running string
}

// ReadComponent reads ECK's object. Its Service is named after it with a suffix, and has a default port.
func ReadComponent(u *unstructured.Unstructured, suffix string, port int32) (Component, error) {
	o, err := decode[struct {
		Spec struct {
			HTTP eckHTTP `json:"http"`
		} `json:"spec"`
		Status struct {
			Version string `json:"version"`
		} `json:"status"`
	}](u)
	return Component{Service: o.Spec.HTTP.service(u.GetNamespace(), u.GetName()+suffix, port), Running: o.Status.Version}, err
}

// DemandsClientCertificate reports whether ECK has switched on mutual TLS for one of its objects.
func DemandsClientCertificate(o metav1.Object) bool {
	demands, _ := strconv.ParseBool(o.GetAnnotations()["eck.k8s.elastic.co/client-authentication-required"])
	return demands
}

// ClientCertificateSecret names the Secret with the certificate that ECK itself presents to such an Elasticsearch.
func ClientCertificateSecret(elasticsearch metav1.Object) string {
	return elasticsearch.GetName() + "-es-internal-client-cert"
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
		s.OwnCA = h.TLS.Certificate.SecretName == ""
		s.MayBePublic = !s.OwnCA
		s.CertificateSecret = s.CASecrets[0]
		s.CertificateKey = KeyCertificate
	}
	for _, p := range h.Service.Spec.Ports {
		if p.Name == s.Scheme || len(h.Service.Spec.Ports) == 1 {
			s.Port = p.Port
		}
	}
	return s
}
