package install

import (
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
	maxValueLength = 120
	// maxID is longer than any name. It is limited because the path of each nested field repeats it.
	maxID = 300
)

var (
	// defaultedKeys and defaultedPath match what the API server adds within an atomic value.
	defaultedKeys = []string{"scope", "apiGroup", "apiVersion", "protocol"}
	defaultedPath = regexp.MustCompile(`\.(resourceFieldRef\.divisor|fileKeyRef\.optional|match(Constraints|Resources)\.(matchPolicy|namespaceSelector|objectSelector))$`)

	quantityPath = regexp.MustCompile(`\.(limits|requests|hard)\.|\.(divisor|sizeLimit|averageValue)$`)
)

// A Difference is a field that does not have the value that we set.
type Difference struct {
	Path       string
	Want, Have any
}

// Compare returns the differences in the fields that want sets, in a stable order.
func Compare(want, have tree.Map) []Difference {
	t := applyTypeOf(want)
	var c comparison
	c.maps("", t, want, have, false)
	if !slices.ContainsFunc(c, Difference.lacksBlank) {
		return c
	}
	keeps := keptBlanks(t, want)
	return slices.DeleteFunc(c, func(d Difference) bool { return d.lacksBlank() && !keeps(d.Path) })
}

func (d Difference) lacksBlank() bool { return d.Have == nil && blank(d.Want) }

// keptBlanks returns a function that reports whether the API server stores the false, 0 or {}
// at a path. It stores those that survive a round trip through the kind's Go type.
func keptBlanks(t applyType, want tree.Map) func(path string) bool {
	stored, err := roundTrip(want)
	if err != nil {
		return func(path string) bool {
			return want["kind"] == kindCRD && strings.HasSuffix(path, ".subresources.status")
		}
	}
	var lost comparison
	lost.maps("", t, want, stored, false)
	paths := map[string]bool{}
	for _, d := range lost {
		paths[d.Path] = true
	}
	return func(path string) bool { return !paths[path] }
}

func roundTrip(o tree.Map) (stored tree.Map, err error) {
	typed, err := scheme.Scheme.New((&object{Object: o}).GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := tree.Convert(o, typed); err != nil {
		return nil, err
	}
	err = tree.Convert(typed, &stored)
	return stored, err
}

type comparison []Difference

// values compares one field. An apply replaces an atomic value whole, so within one a field that
// only have sets is a difference too.
func (c *comparison) values(path string, t applyType, want, have any, atomic bool) {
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
		c.maps(path, t, wantMap, haveMap, atomic || t.isAtomicMap())
	case isList && !atomic && t.isMergedList():
		c.mergedList(path, t, wantList, haveList)
	case isList && len(wantList) == len(haveList):
		for i := range wantList {
			c.values(tree.Item(path, i), t.item(), wantList[i], haveList[i], true)
		}
	case isList, isMap, !sameScalar(path, want, have):
		*c = append(*c, Difference{path, want, have})
	}
}

func (c *comparison) maps(path string, t applyType, want, have tree.Map, atomic bool) {
	for _, key := range tree.Keys(want) {
		c.values(tree.Field(path, key), t.field(key), want[key], have[key], atomic)
	}
	if !atomic {
		return
	}
	for _, key := range tree.Keys(have) {
		field := tree.Field(path, key)
		if want[key] == nil && !slices.Contains(defaultedKeys, key) && !defaultedPath.MatchString(field) {
			*c = append(*c, Difference{field, nil, have[key]})
		}
	}
}

// mergedList pairs items by their keys, and ignores the items that others have added.
func (c *comparison) mergedList(path string, t applyType, want, have []any) {
	first := map[string]any{}
	for _, item := range slices.Backward(have) {
		first[t.itemID(item)] = item
	}
	for _, item := range want {
		id := t.itemID(item)
		at := path + "[" + text.Shorten(id, maxID) + "]"
		if other, found := first[id]; found {
			c.values(at, t.item(), item, other, false)
		} else {
			*c = append(*c, Difference{at, item, nil})
		}
	}
}

// blank reports whether a value is zero or empty. The API server may not store such a value.
func blank(value any) bool {
	v := reflect.ValueOf(value)
	isCollection := v.Kind() == reflect.Map || v.Kind() == reflect.Slice
	return value == nil || v.IsZero() || (isCollection && v.Len() == 0)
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
	describe := func(value any, hidden string) string {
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
		return text.Shorten(fmt.Sprint(value), maxValueLength)
	}
	r.Add(ref.String()+" "+d.Path, describe(d.Want, "the rendered value"), describe(d.Have, "another"))
}
