package install

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/providerappstack/provider-appstack/internal/lib/drift"
	"github.com/providerappstack/provider-appstack/internal/lib/quantity"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

const (
	maxShown = 120
	// maxID is longer than any name, and is repeated in the path of each field below.
	maxID = 300
)

var (
	// mergeKeys names the lists whose items an apply merges, so that others may add theirs,
	// with the keys that can identify an item. It replaces every other list whole.
	mergeKeys = map[string][]string{
		"containers": {"name"}, "initContainers": {"name"}, "env": {"name"}, "volumes": {"name"}, "volumeMounts": {"mountPath"},
		"imagePullSecrets": {"name"}, "ports": {"port", "containerPort"}, "hostAliases": {"ip"}, "webhooks": {"name"},
	}
	// wholeMaps are those that an apply replaces whole.
	wholeMaps = []string{"selector", "nodeSelector", "namespaceSelector", "objectSelector"}
	// defaulted are the fields that the API server adds within what is replaced whole.
	defaulted = []string{"scope", "apiGroup", "apiVersion", "protocol"}

	quantityPath = regexp.MustCompile(`\.(limits|requests|hard)\.|\.(divisor|sizeLimit|averageValue)$`)
)

// A Difference is a field that does not have the value that we set.
type Difference struct {
	Path       string
	Want, Have any
}

// Compare returns the differences in the fields that want sets, in a stable order.
func Compare(want, have tree.Map) []Difference {
	var c comparison
	c.maps("", want, have, false)
	if !slices.ContainsFunc(c, Difference.lacksBlank) {
		return c
	}
	keeps := keptBlanks(want)
	return slices.DeleteFunc(c, func(d Difference) bool { return d.lacksBlank() && !keeps(d.Path) })
}

func (d Difference) lacksBlank() bool { return d.Have == nil && blank(d.Want) }

// keptBlanks returns a test for the false, 0 and {} that the API server stores: those that
// survive a trip through the kind's Go type.
func keptBlanks(want tree.Map) func(path string) bool {
	var stored tree.Map
	typed, err := scheme.Scheme.New((&object{Object: want}).GroupVersionKind())
	if err != nil || tree.Convert(want, typed) != nil || tree.Convert(typed, &stored) != nil {
		return func(path string) bool {
			return want["kind"] == kindCRD && strings.HasSuffix(path, ".subresources.status")
		}
	}
	var lost comparison
	lost.maps("", want, stored, false)
	paths := map[string]bool{}
	for _, d := range lost {
		paths[d.Path] = true
	}
	return func(path string) bool { return !paths[path] }
}

type comparison []Difference

// values compares a field. Within a whole, what only have sets is a difference too.
func (c *comparison) values(path, field string, want, have any, whole bool) {
	wantMap, isMap := want.(tree.Map)
	haveMap, hasMap := have.(tree.Map)
	wantList, isList := want.([]any)
	haveList, _ := have.([]any)
	switch {
	case blank(want) && have == nil:
		if want != nil && want != "" && !isList {
			*c = append(*c, Difference{path, want, nil})
		}
	case isMap && (hasMap || have == nil):
		c.maps(path, wantMap, haveMap, whole || slices.Contains(wholeMaps, field))
	case isList && !whole && mergeKeys[field] != nil:
		c.merged(path, mergeKeys[field], wantList, haveList)
	case isList && len(wantList) == len(haveList):
		for i := range wantList {
			c.values(tree.Item(path, i), "", wantList[i], haveList[i], true)
		}
	case isList, isMap, !sameScalar(path, want, have):
		*c = append(*c, Difference{path, want, have})
	}
}

func (c *comparison) maps(path string, want, have tree.Map, whole bool) {
	for _, key := range tree.Keys(want) {
		c.values(tree.Field(path, key), key, want[key], have[key], whole)
	}
	if !whole {
		return
	}
	for _, key := range tree.Keys(have) {
		if want[key] == nil && !slices.Contains(defaulted, key) {
			*c = append(*c, Difference{tree.Field(path, key), nil, have[key]})
		}
	}
}

func (c *comparison) merged(path string, keys []string, want, have []any) {
	identify := func(item any) string {
		m, _ := item.(tree.Map)
		var id string
		for _, key := range keys {
			if m[key] != nil {
				id = fmt.Sprint(m[key])
			}
		}
		if protocol := cmp.Or(tree.Get[string](m, "protocol"), "TCP"); protocol != "TCP" {
			id += "/" + protocol
		}
		return id
	}
	first := map[string]any{}
	for _, item := range slices.Backward(have) {
		first[identify(item)] = item
	}
	for _, item := range want {
		id := identify(item)
		at := path + "[" + text.Shorten(id, maxID) + "]"
		if other, found := first[id]; found {
			c.values(at, "", item, other, false)
		} else {
			*c = append(*c, Difference{at, item, nil})
		}
	}
}

// blank holds for what the API server may not store.
func blank(value any) bool {
	v := reflect.ValueOf(value)
	return value == nil || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0
}

func sameScalar(path string, want, have any) bool {
	if want == have {
		return true
	}
	if !quantityPath.MatchString(path) {
		// A number can be an integer on one side only.
		return encode(want) == encode(have)
	}
	order, ok := quantity.Compare(fmt.Sprint(want), fmt.Sprint(have))
	return ok && order == 0
}

// report adds d, with its values unless they may be secret.
func (d Difference) report(r *drift.Report, ref Ref) {
	show := func(value any, hidden string) string {
		switch value := value.(type) {
		case nil:
			return drift.None
		case tree.Map:
			return "an entry"
		case []any:
			return fmt.Sprintf("a list of %d", len(value))
		}
		if drift.MayBeSecret(d.Path, fmt.Sprint(value)) {
			return hidden
		}
		return text.Shorten(fmt.Sprint(value), maxShown)
	}
	r.Add(ref.String()+" "+d.Path, show(d.Want, "the rendered value"), show(d.Have, "another"))
}
