package overlay

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

func object(t *testing.T, source string) tree.Map {
	t.Helper()
	documents, err := tree.Parser{}.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	m, _ := documents[0].Value().(tree.Map)
	return m
}

func TestApply(t *testing.T) {
	const maps = "l: [{name: a.b, port: 80}, {name: c, port: 81}, {name: c}]"
	const scalars = "l: [--log=a:info, 30m, 8080]"
	cases := map[string]struct {
		object, path string
		value        any
		want         string
	}{
		"Replace":           {"a: {b: 1, c: 2}", "a.b", "x", "a: {b: x, c: 2}"},
		"NeverMerges":       {"a: {b: 1}", "a", tree.Map{"c": true}, "a: {c: true}"},
		"ReplacesAList":     {"a: [1, 2]", "a", []any{"x"}, "a: [x]"},
		"FalseIsAValue":     {"a: true", "a", false, "a: false"},
		"CreatesMaps":       {"a: null", "a.b.c", "x", "a: {b: {c: x}}"},
		"DeletesAKey":       {"a: {b: 1}", "a.b", nil, "a: {}"},
		"EscapedDot":        {"a: {}", `a.x\.io/y`, "z", "a: {x.io/y: z}"},
		"ByKey":             {maps, "l.[name:c].port", "x", "l: [{name: a.b, port: 80}, {name: c, port: x}, {name: c}]"},
		"ByNumber":          {maps, "l[port:80]", nil, "l: [{name: c, port: 81}, {name: c}]"},
		"EscapeInBrackets":  {maps, `l[name:a\.b]`, nil, "l: [{name: c, port: 81}, {name: c}]"},
		"BareDotInBrackets": {maps, "l[name:a.b]", nil, "l: [{name: c, port: 81}, {name: c}]"},
		"ByIndex":           {scalars, "l[1]", "x", "l: [--log=a:info, x, 8080]"},
		"Append":            {"l: [a]", "l[-1]", "x", "l: [a, x]"},
		"PastTheEnd":        {"l: [a]", "l[99999999999999999999]", "x", "l: [a, x]"},
		"AppendToAbsent":    {"a: {}", "a.l[-1]", "x", "a: {l: [x]}"},
		"AppendOnTheWay":    {"l: []", "l[-1].name", "x", "l: [{name: x}]"},
		"ByText":            {scalars, "l.[0m]", "60m", "l: [--log=a:info, 60m, 8080]"},
		"ByTextWithAColon":  {scalars, "l.[--log=a:info]", nil, "l: [30m, 8080]"},
		"ByPattern":         {scalars, `l[:^[0-9]\d+$]`, nil, "l: [--log=a:info, 30m]"},
		"ByDigits":          {scalars, "l[:8080]", nil, "l: [--log=a:info, 30m]"},
		"YAMLOnOneLine":     {"a: 1", "a", "b: 2", "a: {b: 2}"},
		"YAMLOnSeveral":     {"a: 1", "a", "b:\n- c\n", "a: {b: [c]}"},
		"JSONStaysText":     {"a: 1", "a", `{"b": 2}`, `a: '{"b": 2}'`},
		"NumberStaysText":   {"a: 1", "a", "2", "a: '2'"},
		"URLStaysText":      {"a: 1", "a", "http://b:80", "a: 'http://b:80'"},
		"NoMapStaysText":    {"a: 1", "a", "b: c: d", "a: 'b: c: d'"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			before := object(t, tc.object)
			got, err := new(Editor).Apply(before, tc.path, tc.value)
			if diff := cmp.Diff(object(t, tc.want), got); err != nil || diff != "" {
				t.Errorf("%v: -want, +got:\n%s", err, diff)
			}
			if diff := cmp.Diff(object(t, tc.object), before); diff != "" {
				t.Errorf("the input changed:\n%s", diff)
			}
		})
	}
}

func TestApplyFails(t *testing.T) {
	cases := map[string]struct {
		path    string
		value   any
		noMatch bool
		want    string
	}{
		"NoSuchName":    {"maps[name:x].y", 1, true, "whose names are a"},
		"NoSuchValue":   {"maps[value:x]", 1, true, "matches no item of the list"},
		"NoSuchText":    {"texts[x]", 1, true, "matches no item"},
		"NoList":        {"absent[name:x]", 1, true, "empty or absent"},
		"TextAmongMaps": {"maps[a]", 1, true, "write [key:value]"},
		"KeyOfAList":    {"maps.a", 1, true, "follows a list"},
		"ItemOfAMap":    {"maps[0][name]", 1, true, "follows a map"},
		"IntoAScalar":   {"texts[0].a", 1, true, "neither a map nor a list"},
		"DeleteNoKey":   {"absent.a", nil, true, "no absent to delete"},
		"DeleteNoItem":  {"texts[5]", nil, true, "no [5] to delete"},
		"Empty":         {"", 1, false, "is empty"},
		"EmptySelector": {"texts[]", 1, false, "empty []"},
		"Unopened":      {"texts]", 1, false, "] with no ["},
		"BadPattern":    {"texts[(]", 1, false, "not a regular expression"},
		"TooDeep":       {strings.Repeat("a.", 101), 1, false, "limit of 100"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := new(Editor).Apply(object(t, "{maps: [{name: a, value: hunter2}], texts: [a]}"), tc.path, tc.value)
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") || errors.As(err, new(NoMatchError)) != tc.noMatch {
				t.Errorf("want %q (miss: %t), got %#v", tc.want, tc.noMatch, err)
			}
		})
	}
}
