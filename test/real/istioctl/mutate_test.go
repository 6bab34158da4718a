//go:build real

package istioctl_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	meshv1alpha1 "istio.io/api/mesh/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// mistakes are values that users write, rightly or wrongly.
var mistakes = []any{
	int64(0), int64(2), int64(-1), int64(70000), 0.5, true, false, "", "2", "true", "word", "Two Words", "a_b", "*", "a: b", "line\n",
	"30s", "1500ms", "2h", "1d", "example.org", "example.org:80", "http://example.org:80", "10.0.0.0/8", "a/b",
	[]any{}, []any{"word"}, []any{tree.Map{"name": "word"}}, tree.Map{}, tree.Map{"name": "word"},
}

// A mutator makes one change to a spec. It takes its fields from the spec, from Istio's types and
// from the charts' defaults, and none from the checks under test.
type mutator struct {
	random  *rand.Rand
	release *release.Release
}

func pick[T any](m mutator, items []T) T { return items[m.random.IntN(len(items))] }

func (m mutator) mistake() any { return runtime.DeepCopyJSONValue(pick(m, mistakes)) }

// mutate returns a changed copy of a spec, and says what it changed.
func (m mutator) mutate(spec tree.Map) (tree.Map, string) {
	spec = runtime.DeepCopyJSON(spec)
	fields := slots(spec, "")
	switch kind := m.random.IntN(4); {
	case kind < 2 && len(fields) > 0:
		return spec, m.edit(pick(m, fields))
	case kind == 2:
		root := pick(m, []string{"meshConfig", "meshConfig", "values.meshConfig", "unvalidatedValues.meshConfig"})
		added := tree.At(root, m.message((&meshv1alpha1.MeshConfig{}).ProtoReflect().Descriptor()))
		return tree.Merge(spec, added), fmt.Sprint("add ", added)
	default:
		added := tree.At(pick(m, []string{"values", "values", "values", "unvalidatedValues"}), m.chartValue())
		return tree.Merge(spec, added), fmt.Sprint("add ", added)
	}
}

// A slot is a field of a map, or an item of a list.
type slot struct {
	path  string
	value any
	set   func(any)
	// parent and key are set for a field.
	parent tree.Map
	key    string
}

func slots(node any, path string) []slot {
	var all []slot
	switch n := node.(type) {
	case tree.Map:
		for _, key := range tree.Keys(n) {
			at := tree.Field(path, key)
			all = append(all, slot{path: at, value: n[key], set: func(v any) { n[key] = v }, parent: n, key: key})
			all = append(all, slots(n[key], at)...)
		}
	case []any:
		for i := range n {
			at := tree.Item(path, i)
			all = append(all, slot{path: at, value: n[i], set: func(v any) { n[i] = v }})
			all = append(all, slots(n[i], at)...)
		}
	}
	return all
}

func (m mutator) edit(s slot) string {
	var value any
	switch kind := m.random.IntN(8); {
	case kind == 0 && s.parent != nil:
		delete(s.parent, s.key)
		return "remove " + s.path
	case kind == 1 && s.parent != nil:
		delete(s.parent, s.key)
		s.parent[s.key+"s"] = s.value
		return "misspell " + s.path
	case kind == 2:
	case kind < 6:
		value = m.slip(s.value)
	default:
		value = m.mistake()
	}
	s.set(value)
	return fmt.Sprintf("set %s to %#v", s.path, value)
}

// slip returns a value that is nearly the same.
func (m mutator) slip(value any) any {
	switch v := value.(type) {
	case string:
		if number, err := strconv.ParseInt(v, 10, 64); err == nil {
			return number
		}
		return pick(m, []string{strings.ToLower(v), strings.ToUpper(v), v + "/", "https://" + v, v[:len(v)/2]})
	case int64:
		return pick(m, []any{fmt.Sprint(v), v + 1, -v, float64(v) + 0.5})
	case bool:
		return pick(m, []any{fmt.Sprint(v), !v})
	case []any:
		if len(v) > 0 {
			return pick(m, []any{v[0], slices.Concat(v, v[:1])})
		}
	}
	return []any{value}
}

// message returns a message with one field set, at any depth.
func (m mutator) message(message protoreflect.MessageDescriptor) any {
	fields := message.Fields()
	if fields.Len() == 0 || message.ParentFile().Package() == "google.protobuf" {
		return m.mistake()
	}
	field := fields.Get(m.random.IntN(fields.Len()))
	if proxy := fields.ByName("default_config"); proxy != nil && m.random.IntN(3) == 0 {
		field = proxy
	}
	value := m.mistake()
	switch {
	case field.IsMap():
		value = tree.Map{"key": value}
	case field.Message() != nil:
		value = m.message(field.Message())
	case field.Enum() != nil:
		words := field.Enum().Values()
		word := string(words.Get(m.random.IntN(words.Len())).Name())
		value = pick(m, []any{word, strings.ToLower(word), value})
	}
	if field.IsList() {
		value = []any{value}
	}
	return tree.Map{field.JSONName(): value}
}

// chartValue returns values that set one of a chart's defaults.
func (m mutator) chartValue() tree.Map {
	chart := pick(m, []release.Chart{release.Istiod, release.Istiod, release.Istiod, release.Ingress})
	defaults := tree.Get[tree.Map](m.release.Charts[chart].Values, release.DefaultsKey)
	notInList := slices.DeleteFunc(slots(defaults, ""), func(s slot) bool { return strings.Contains(s.path, "[") })
	chosen := pick(m, notInList)
	path := chosen.path
	top, _, _ := strings.Cut(path, ".")
	atTop := []string{"global", "gateways", "meshConfig", "sidecarInjectorWebhook", "telemetry", "base", "revision", "revisionTags", "ownerName", "experimental"}
	if !slices.Contains(atTop, top) {
		path = "pilot." + path
	}
	return tree.At(path, m.mistake())
}
