package validate

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// secrets are the Secrets among the files.
type secrets map[client.ObjectKey]input.Resource

// readable returns nil unless the files have the Secret, with its content. They may have it
// encrypted, or empty for something else to fill.
func (s secrets) readable(key client.ObjectKey) *corev1.Secret {
	source, isGiven := s[key]
	if !isGiven || source.Has("sops") {
		return nil
	}
	var content struct {
		Data       map[string][]byte `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	if err := tree.Convert(source.Value(), &content); err != nil {
		return nil
	}
	data := map[string][]byte{}
	maps.Copy(data, content.Data)
	for name, value := range content.StringData {
		data[name] = []byte(value)
	}
	if len(data) == 0 {
		return nil
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Data: data}
}
