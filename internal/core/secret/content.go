package secret

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// Content is all that a resource asks of its Secret.
type Content struct {
	// Type counts only when the Secret is created. The default is Crossplane's.
	Type        corev1.SecretType
	Labels      map[string]string
	Annotations map[string]string
	Data        map[string][]byte
}

// Check refuses content that cannot or must not be written. Its errors quote
// nothing, since a template can put a credential anywhere.
func (c Content) Check() error {
	size := 0
	for key, value := range c.Data {
		size += len(value)
		if len(validation.IsConfigMapKey(key)) > 0 {
			return fault.Invalidf("a key of the Secret is not valid; use only letters, digits, dots, dashes and underscores")
		}
	}
	reserved := func(key string) bool { return strings.HasPrefix(strings.ToLower(key), v1alpha1.Group+"/") }
	switch {
	case size > corev1.MaxSecretSize:
		return fault.Invalidf("the Secret's data is larger than Kubernetes' limit of 1 MiB; publish less of it")
	case c.Type == corev1.SecretTypeServiceAccountToken, c.Type == corev1.SecretTypeBootstrapToken:
		return fault.Invalidf("the Secret may not have the type %s; choose another", c.Type)
	case slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(c.Labels)), maps.Keys(c.Annotations)), reserved):
		return fault.Invalidf("labels and annotations under %s/ are reserved for the provider; choose other keys", v1alpha1.Group)
	case len(metav1validation.ValidateLabels(c.Labels, nil)) > 0:
		return fault.Invalidf("a label of the Secret is not valid in Kubernetes; correct its key or its value")
	case len(apivalidation.ValidateAnnotations(c.Annotations, nil)) > 0:
		return fault.Invalidf("an annotation of the Secret is not valid in Kubernetes; correct its key, or shorten it")
	default:
		return nil
	}
}

func (c Content) pack() kube.Packed {
	return kube.Pack(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Labels: c.Labels, Annotations: c.Annotations}, Type: c.Type, Data: c.Data})
}

func unpack(p kube.Packed) Content {
	s := p.Unpack()
	return Content{Labels: s.Labels, Annotations: s.Annotations, Type: s.Type, Data: s.Data}
}
