package operator

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const maxShown = 100

// fields are the parts of an object that we set, so that those we stop setting can be
// told from others'. A list's items are keyed by identity, or else by index. This is a stored format.
type fields map[string]fields

func fieldsOf(value any) fields {
	f := fields{}
	switch value := value.(type) {
	case tree:
		for key, child := range value {
			f[key] = fieldsOf(child)
		}
	case []any:
		keyed := keyed(value)
		for i, item := range value {
			if _, isTree := item.(tree); keyed {
				f["="+identity(item)] = fieldsOf(item)
			} else if isTree {
				f[strconv.Itoa(i)] = fieldsOf(item)
			}
		}
	}
	return f
}

// identity returns the key that identifies an item in the operators' lists, or "".
func identity(item any) string {
	t, _ := item.(tree)
	for _, path := range [][]string{{"name"}, {"component"}, {"genUUID"}, {"metadata", "name"}} {
		if id, _, _ := unstructured.NestedString(t, path...); id != "" {
			return id
		}
	}
	return ""
}

// keyed reports whether a list has items, and each has an identity of its own.
func keyed(list []any) bool {
	seen := map[string]bool{"": true}
	for _, item := range list {
		id := identity(item)
		if seen[id] {
			return false
		}
		seen[id] = true
	}
	return len(list) > 0
}

// A merger merges desired fields into a copy of live ones. Server-side
// apply cannot do this: the lists of pools are atomic, and every operator rewrites them.
type merger struct {
	// overlay keeps a null, which otherwise removes its field.
	overlay bool
	drift   drift.Report
}

// keepsZero matches where a zero differs from no value, and so survives a rewrite.
var keepsZero = regexp.MustCompile(`\.(config|securityContext|podSecurityContext)\.|\.(automountServiceAccountToken|emptyDir|setVMMaxMapCount|(http|transport)\.enabled)$`)

func overlay(base, overrides tree) tree {
	return (&merger{overlay: true}).trees("", overrides, base, nil)
}

func (m *merger) trees(path string, want, live tree, last fields) tree {
	merged := tree{}
	maps.Copy(merged, live)
	for _, key := range slices.Sorted(maps.Keys(want)) {
		at := strings.TrimPrefix(path+"."+key, ".")
		have, present := live[key]
		ours, wasSet := last[key]
		switch {
		case want[key] == nil && m.overlay:
			merged[key] = nil
		case want[key] == nil && !empty(have):
			m.addDrift(at, nil, have)
			delete(merged, key)
		case want[key] == nil:
		case !present && wasSet && empty(want[key]) && !keepsZero.MatchString(at):
			// The operator's rewrite has dropped it.
		default:
			merged[key] = m.values(at, want[key], have, ours)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(last)) {
		if _, wanted := want[key]; !wanted && live[key] != nil {
			merged[key] = m.without(path+"."+key, live[key], last[key])
			if merged[key] == nil {
				delete(merged, key)
			}
		}
	}
	return merged
}

// without returns what is left of live when our fields are removed, or nil if nothing is.
func (m *merger) without(path string, live any, ours fields) any {
	t, isTree := live.(tree)
	list, isList := live.([]any)
	var rest any
	switch {
	case isTree && len(ours) > 0:
		rest = m.trees(path, nil, t, ours)
	case isList && keyed(list) && len(ours) > 0:
		rest = m.items(path, nil, list, ours)
	default:
		m.addDrift(path, nil, live)
	}
	if rest == nil || reflect.ValueOf(rest).Len() == 0 {
		return nil
	}
	return rest
}

func (m *merger) values(path string, want, live any, last fields) any {
	wantTree, isTree := want.(tree)
	wantList, isList := want.([]any)
	liveTree, hasTree := live.(tree)
	liveList, _ := live.([]any)
	switch {
	case isTree && (hasTree || len(wantTree) > 0):
		return m.trees(path, wantTree, liveTree, last)
	case isList && keyed(wantList) && last["0"] == nil:
		return m.items(path, wantList, liveList, last)
	case isList && len(wantList) == len(liveList) && slices.ContainsFunc(wantList, composite):
		merged := make([]any, len(wantList))
		for i := range wantList {
			merged[i] = m.values(path+"["+strconv.Itoa(i)+"]", wantList[i], liveList[i], last[strconv.Itoa(i)])
		}
		return merged
	case equal(path, want, live):
		return live
	default:
		m.addDrift(path, want, live)
		return want
	}
}

// items merges a keyed list. It keeps others' items, and live's order unless order matters.
func (m *merger) items(path string, want, live []any, last fields) []any {
	wanted := map[string]any{}
	for _, item := range want {
		wanted[identity(item)] = item
	}
	merged := []any{}
	for _, item := range live {
		id := identity(item)
		switch ours, wasSet := last["="+id]; {
		case wanted[id] != nil:
			merged = append(merged, m.values(path+"["+id+"]", wanted[id], item, ours))
			delete(wanted, id)
		case wasSet:
			m.addDrift(path+"["+id+"]", nil, item)
		default:
			merged = append(merged, item)
		}
	}
	for _, item := range want {
		if id := identity(item); wanted[id] != nil {
			m.addDrift(path+"["+id+"]", item, nil)
			merged = append(merged, (&merger{overlay: m.overlay}).values("", item, nil, nil))
		}
	}
	if strings.HasSuffix(path, ".env") || strings.HasSuffix(path, ".initContainers") {
		m.order(path, want, merged)
	}
	return merged
}

// order puts our items in the wanted order, and leaves the other items where they are.
func (m *merger) order(path string, want, merged []any) {
	places := map[string]int{}
	for i, item := range want {
		places[identity(item)] = i + 1
	}
	rank := func(item any) int { return places[identity(item)] - 1 }
	ours := slices.DeleteFunc(slices.Clone(merged), func(item any) bool { return rank(item) < 0 })
	byRank := func(a, b any) int { return rank(a) - rank(b) }
	if slices.IsSortedFunc(ours, byRank) {
		return
	}
	m.drift.Add(path, "the order of the spec", "another")
	slices.SortStableFunc(ours, byRank)
	for i, item := range merged {
		if rank(item) >= 0 {
			merged[i] = ours[0]
			ours = ours[1:]
		}
	}
}

func (m *merger) addDrift(path string, want, have any) {
	describe := func(value any) string {
		list, _ := value.([]any)
		_, isTree := value.(tree)
		switch {
		case value == nil:
			return drift.None
		case isTree, slices.ContainsFunc(list, composite), drift.MayBeSecret(path, asText(value)):
			return "a value"
		default:
			return text.Shorten(asText(value), maxShown)
		}
	}
	m.drift.Add(strings.TrimPrefix(path, "."), describe(want), describe(have))
}

func composite(value any) bool {
	kind := reflect.ValueOf(value).Kind()
	return kind == reflect.Map || kind == reflect.Slice
}

// empty reports whether a value is a zero, which an operator's Go types may drop or add.
func empty(value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case tree:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(child any) bool { return !empty(child) })
	case []any:
		return len(value) == 0
	default:
		return reflect.ValueOf(value).IsZero()
	}
}

var quantityField = regexp.MustCompile(`\.(limits|requests)\.|\.(size|diskSize|sizeLimit|divisor)$`)

// equal compares by value, since operators reformat quantities and durations.
func equal(path string, want, live any) bool {
	a, b := asText(want), asText(live)
	switch {
	case quantityField.MatchString(path):
		order, ok := quantity.Compare(a, b)
		return a == b || (ok && order == 0)
	case strings.HasSuffix(path, ".duration"):
		x, err := time.ParseDuration(a)
		y, _ := time.ParseDuration(b)
		return a == b || (err == nil && x == y)
	case strings.HasSuffix(path, ".roles") && composite(want) && composite(live):
		return slices.Equal(sortedTexts(want), sortedTexts(live))
	default:
		_, wantsText := want.(string)
		_, hasText := live.(string)
		return a == b && wantsText == hasText
	}
}

func sortedTexts(list any) []string {
	items, _ := list.([]any)
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = asText(item)
	}
	slices.Sort(texts)
	return texts
}
