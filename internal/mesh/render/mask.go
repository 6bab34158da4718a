package render

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// The charts print many values with no escaping, as in value: "{{ $val }}", where a quote or a
// line break would change the YAML. So each byte that YAML could read as syntax is masked as a
// private-use character before a chart runs, and is restored once the output is parsed.
const firstMask = 0xE000

const maskRange = `\x{E000}-\x{E0FF}`

var (
	masks = regexp.MustCompile(`[` + maskRange + `]+`)
	// syntax matches what YAML would not read back unchanged, either bare or in double quotes.
	// It also matches <no value>, which Helm removes.
	syntax = regexp.MustCompile(`["\\\x00-\x1F\x7F-\x{9F}\x{2028}\x{2029}\x{FEFF}\x{FFFE}\x{FFFF}` + maskRange + `]+` +
		`|: |:$| #| $|^[ #&*!|>'%@,[\]{}` + "`" + `]|^[-?]( |$)|^(~|<<)$|<no value>`)
	// escapedByHand matches a value whose quotes the user has escaped, as istioctl requires.
	escapedByHand = regexp.MustCompile(`^([^"\\\n]|\\[\\nt])*\\"([^"\\\n]|\\["\\nt])*$`)
)

func mask(s string, what *regexp.Regexp) string {
	return what.ReplaceAllStringFunc(s, func(found string) string {
		masked := make([]rune, len(found))
		for i := range len(found) {
			masked[i] = firstMask + rune(found[i])
		}
		return string(masked)
	})
}

// isMasked reports whether s may contain a mask, either raw or escaped by a chart's quote.
func isMasked(s string) bool {
	return strings.IndexByte(s, 0xEE) >= 0 || strings.Contains(s, `\ue0`)
}

func unmask(s string) string {
	if !isMasked(s) {
		return s
	}
	plain := make([]byte, 0, len(s))
	for _, r := range s {
		if r&^0xFF == firstMask {
			plain = append(plain, byte(r&0xFF))
		} else {
			plain = utf8.AppendRune(plain, r)
		}
	}
	return string(plain)
}

// maskValue returns a masked copy of the value of key.
func maskValue(key string, value any) any {
	switch v := value.(type) {
	case string:
		return mask(v, syntax)
	case []any:
		// The chart runs these as a template, whose quotes are syntax on purpose.
		if key == "initContainers" {
			return convertText(v, func(s string) string { return mask(s, masks) })
		}
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = maskValue("", item)
		}
		return list
	case tree.Map:
		m := make(tree.Map, len(v))
		for name, child := range v {
			if s, _ := child.(string); (key == "env" || key == "proxyMetadata") && escapedByHand.MatchString(s) {
				m[mask(name, syntax)] = mask(s, masks)
			} else {
				m[mask(name, syntax)] = maskValue(name, child)
			}
		}
		return m
	default:
		return value
	}
}

// convertText returns a copy of a tree, with each key and string converted.
func convertText(value any, convert func(string) string) any {
	switch v := value.(type) {
	case string:
		return convert(v)
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = convertText(item, convert)
		}
		return list
	case tree.Map:
		return convertMap(v, convert)
	default:
		return value
	}
}

func convertMap(m tree.Map, convert func(string) string) tree.Map {
	converted := make(tree.Map, len(m))
	for key, child := range m {
		converted[convert(key)] = convertText(child, convert)
	}
	return converted
}

func unmaskObject(o *unstructured.Unstructured) {
	data := tree.Get[tree.Map](o.Object, "data")
	o.Object = convertMap(o.Object, unmask)
	for key, value := range data {
		if s, _ := value.(string); isMasked(s) {
			tree.Get[tree.Map](o.Object, "data")[unmask(key)] = unmaskDocument(s)
		}
	}
}

// unmaskDocument unmasks a value of a ConfigMap, where a chart writes whole documents. A user's
// plain text never parses as a map, because its syntax is masked.
func unmaskDocument(s string) string {
	if strings.HasPrefix(s, "{") && json.Valid([]byte(s)) {
		return masks.ReplaceAllStringFunc(s, func(found string) string {
			quoted, _ := json.Marshal(unmask(found))
			return string(quoted[1 : len(quoted)-1])
		})
	}
	var document yaml.Node
	if yaml.Unmarshal([]byte(s), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return unmask(s)
	}
	unmaskNode(&document)
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(&document) // It was just parsed.
	return strings.TrimSuffix(out.String(), "\n")
}

func unmaskNode(node *yaml.Node) {
	if plain := unmask(node.Value); plain != node.Value {
		node.Value = plain
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		unmaskNode(child)
	}
}
