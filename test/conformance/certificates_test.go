package conformance

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// certificateName ends the annotations that request and stamp a client certificate, and names its Secret.
var certificateName = regexp.MustCompile(`as-[0-9a-f]{24}-\d+$`)

func certificateAssociation() *resource {
	return &resource{
		name: "shop-audit", inCluster: true, feature: clientCertificates, worksUntilExpiry: true,
		spec: "targetRef: {name: " + openShiftName + "}, credential: {type: ClientCertificate}, " + shortOverlap,
		changes: func(pass int) []change {
			return []change{rotate(pass), edit(replacement, "credential: {commonName: "+numbered("user", pass)+"}", "")}
		},
	}
}

// certificates returns the client certificates that are requested of OpenShift's operator, or are in one of its Secrets.
func certificates(env *environment) ([]object, error) {
	if !env.has(clientCertificates) {
		return nil, nil
	}
	annotations, err := env.certificateAnnotations()
	if err != nil {
		return nil, err
	}
	secrets := &metav1.PartialObjectMetadataList{}
	secrets.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Secret"))
	if err := env.workloads().List(env.ctx(), secrets, client.InNamespace(env.namespace)); err != nil {
		return nil, err
	}

	issued := map[string]bool{}
	for key := range annotations {
		name := certificateName.FindString(key)
		issued[name] = issued[name] || strings.HasPrefix(key, openShiftGVK.Group)
	}
	for _, secret := range secrets.Items {
		if certificateName.MatchString(secret.Name) {
			issued[secret.Name] = true
		}
	}
	var all []object
	for name := range issued {
		all = append(all, object{owner: digestInName.FindString(name), id: "ClientCertificate/" + name, remnant: !issued[name]})
	}
	return all, nil
}

func (env *environment) certificateAnnotations() (map[string]string, error) {
	cluster := &metav1.PartialObjectMetadata{}
	cluster.SetGroupVersionKind(openShiftGVK)
	err := env.workloads().Get(env.ctx(), client.ObjectKey{Namespace: env.namespace, Name: openShiftName}, cluster)
	return aboutCertificates(cluster.Annotations), client.IgnoreNotFound(err)
}

func aboutCertificates(annotations map[string]string) map[string]string {
	maps.DeleteFunc(annotations, func(key, _ string) bool { return !certificateName.MatchString(key) })
	return annotations
}

// changesCertificates tells an Association's write to OpenShift's object from its SearchCluster's.
func (env *environment) changesCertificates(c *call) bool {
	if c.Method != http.MethodPut || !strings.Contains(c.URL.Path, openShiftGVK.Group) {
		return false
	}
	var sent metav1.PartialObjectMetadata
	_ = json.Unmarshal(c.body, &sent)
	stored, err := env.certificateAnnotations()
	return err == nil && !maps.Equal(stored, aboutCertificates(sent.Annotations))
}
