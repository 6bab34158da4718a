package schema

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

type embedded struct {
	Name string `json:"name"`
}

type spec struct {
	embedded

	Replicas *uint32            `json:"replicas,omitempty"`
	Ports    []int32            `json:"ports"`
	Labels   map[string]string  `json:"labels"`
	Memory   resource.Quantity  `json:"memory"`
	Target   intstr.IntOrString `json:"target"`
	Extra    any                `json:"extra"`
}

func parse(t *testing.T, source string) tree.Map {
	t.Helper()
	var m tree.Map
	if err := yaml.Unmarshal([]byte(source), &m); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestCheck(t *testing.T) {
	typed := For[spec]()
	defaults := parse(t, `{tag: a, count: 1, ratio: 0.5, maxSurge: 1, enabled: true, env: {A: b}, empty: {}, args: []}`)
	inferred := Like("", defaults, func(key string) bool { return key == "env" })
	listed := Object().With(Duration, "a.timeout").With(Enum("ON", "OFF"), "a.mode").With(Anything, "a.timeout b")
	for name, tc := range map[string]struct {
		shape Shape
		value string
		want  []string
	}{
		"Typed":        {typed, `{name: a, replicas: 0, ports: [1], labels: {a: b}, memory: 1Gi, target: web, extra: [x]}`, nil},
		"NullFits":     {typed, `{name: null, ports: [null]}`, nil},
		"EveryProblem": {typed, `{name: 1, labels: {a: 1}}`, []string{"labels.a: must be text; put it in quotes", "name: must be text; put it in quotes"}},
		"ListItem":     {typed, `{ports: [1, "2"]}`, []string{"ports[1]: must be a whole number, with no quotes"}},
		"Negative":     {typed, `{replicas: -1}`, []string{"replicas: must be a whole number from 0, with no quotes"}},
		"BadQuantity":  {typed, `{memory: 1GB}`, []string{"memory: must be " + Quantity}},
		"HugeQuantity": {typed, `{memory: "1e-100"}`, []string{"memory: must be " + Quantity}},
		"Misspelt":     {typed, `{Replica: 1}`, []string{"Replica: unknown field; did you mean replicas?"}},

		"Inferred":      {inferred, `{tag: 1.5, count: "2", ratio: 1, maxSurge: 25%, env: {B: 1}, empty: {a: b}, args: [x]}`, nil},
		"Fraction":      {inferred, `{count: 1.5}`, []string{"count: must be a whole number that fits in 32 bits"}},
		"TooLarge":      {inferred, `{count: 4294967296}`, []string{"count: must be a whole number that fits in 32 bits"}},
		"NotANumber":    {inferred, `{ratio: "NaN"}`, []string{"ratio: must be a number"}},
		"QuotedBool":    {inferred, `{enabled: "true"}`, []string{"enabled: must be true or false, with no quotes"}},
		"BoolForScalar": {inferred, `{tag: true}`, []string{"tag: must be text or a number; put a word such as off or true in quotes"}},

		"Listed":         {listed, `{a: {timeout: 30s, mode: 1}, b: [x]}`, nil},
		"FirstShapeWins": {listed, `{a: {timeout: 30}}`, []string{"a.timeout: must be a duration with a unit, such as 30s"}},
		"NotInEnum":      {listed, `{a: {mode: AUTO}}`, []string{"a.mode: must be one of ON, OFF, as text"}},
		"Unknown":        {listed, `{other: 1}`, []string{"other: unknown field; the fields here are a, b"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range tc.shape.Check(parse(t, tc.value), "") {
				got = append(got, p.Path+": "+p.Message)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Errorf("-want, +got:\n%s", diff)
			}
		})
	}
}

func TestWithDoesNotChangeItsReceiver(t *testing.T) {
	shape := Object().With(Bool, "a.b")
	shape.With(Bool, "a.c")
	if problems := shape.Check(parse(t, `{a: {c: true}}`), ""); len(problems) != 1 || !problems[0].Unknown {
		t.Errorf("want one unknown field, got %v", problems)
	}
}
