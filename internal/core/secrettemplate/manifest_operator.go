package secrettemplate

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/core/secret"
)

// maxExpanded bounds the text that aliases stand for. It has room for a whole Secret in base64.
const maxExpanded = 2 << 20

var (
	errTooLarge = invalidOutput("has more than the limit of %d keys and values, or of 2 MiB, with its aliases written out; publish less", maxNodes)

	yamlFloats = strings.NewReplacer("+Inf", ".inf", "-Inf", "-.inf", "NaN", ".nan")
)

// parseOperatorSecret reads a template's output as SAP's operator does, with Kubernetes'
// YAML library: only the first document counts, an unquoted scalar is converted, and
// unknown fields are dropped. Its errors quote none of the output.
func parseOperatorSecret(output string) (secret.Content, error) {
	// Kubernetes' library expands aliases as it reads, so they are measured first.
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(output), &document); err != nil {
		return secret.Content{}, invalidYAML(err)
	}
	if !new(expansion).fits(&document) {
		return secret.Content{}, errTooLarge
	}
	var s corev1.Secret
	if err := kubeyaml.Unmarshal([]byte(output), &s); err != nil {
		return secret.Content{}, invalidOutput("has a value of the wrong type, or a value in data that is not base64; quote each value in secretTemplate")
	}

	var untyped any
	if err := yamlv2.Unmarshal([]byte(output), &untyped); err != nil || hasAmbiguousKeys(untyped) {
		return secret.Content{}, invalidOutput(`has two keys that become the same text, such as 1 and "1"; quote each key in secretTemplate`)
	}

	kind := s.GroupVersionKind()
	namesKind := kind.Kind != "" || kind.Version != ""
	if namesKind && kind != corev1.SchemeGroupVersion.WithKind("Secret") {
		return secret.Content{}, errNotASecret
	}
	permitted := metav1.ObjectMeta{Labels: s.Labels, Annotations: s.Annotations, CreationTimestamp: s.CreationTimestamp}
	// This comparison takes an empty list for none.
	if !equality.Semantic.DeepEqual(permitted, s.ObjectMeta) {
		return secret.Content{}, errExtraMetadata
	}

	c := secret.Content{Type: s.Type, Labels: s.Labels, Annotations: s.Annotations, Data: map[string][]byte{}}
	maps.Copy(c.Data, s.Data)
	for key, value := range s.StringData {
		c.Data[key] = []byte(value)
	}
	return c, c.Check()
}

// hasAmbiguousKeys reports whether two keys of a map become the same in JSON. Kubernetes'
// library then picks a value at random, and the Secret would change on every reconcile.
func hasAmbiguousKeys(value any) bool {
	entries, _ := value.(map[any]any)
	seen := map[string]bool{}
	for key, child := range entries {
		text := fmt.Sprint(key)
		if number, is := key.(float64); is {
			text = yamlFloats.Replace(strconv.FormatFloat(number, 'g', -1, 32))
		}
		if seen[text] || hasAmbiguousKeys(child) {
			return true
		}
		seen[text] = true
	}
	return false
}

// An expansion is the size of YAML with its aliases expanded.
type expansion struct{ nodes, bytes int }

// fits adds node, and reports whether the limits still hold.
func (e *expansion) fits(node *yaml.Node) bool {
	e.nodes++
	e.bytes += len(node.Value)
	if e.nodes > maxNodes || e.bytes > maxExpanded {
		return false
	}
	if node.Alias != nil {
		return e.fits(node.Alias)
	}
	for _, child := range node.Content {
		if !e.fits(child) {
			return false
		}
	}
	return true
}
