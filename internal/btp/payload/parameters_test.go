package payload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/lib/text/texttest"
)

func TestMerge(t *testing.T) {
	inline := Source{Name: "inline", JSON: []byte(`{"a": 9007199254740993}`)}
	for _, file := range texttest.Saved("{\n\t\"b\": {\"y\": 1, \"x\": \"secr\\u0065t\"}\n}") {
		p, err := Merge(inline, Source{Name: "file", JSON: []byte(file), Secret: true})
		// Instances carry the digest, so it may never change.
		if diff := cmp.Diff([]string{`{"a":9007199254740993,"b":{"x":"secret","y":1}}`, "053d19577f5af2ff"}, []string{string(p.JSON), p.Digest()}); diff != "" || err != nil {
			t.Errorf("error %v; (-want +got):\n%s", err, diff)
		}
		if diff := cmp.Diff([]string{"1", "secret"}, asSet(p.Secrets)); diff != "" {
			t.Errorf("secrets (-want +got):\n%s", diff)
		}
	}
	if p, err := Merge(Source{JSON: []byte("{}")}); p.JSON != nil || p.Digest() != "" || err != nil {
		t.Errorf("want no parameters, got %s, %v", p.JSON, err)
	}
	for file, want := range map[string]string{
		`{"a": 9007199254740993}`:   `"a" is in both inline and file`,
		`["hunter2"]`:               "not a JSON object",
		`password: hunter2`:         "not a JSON object",
		"{\n\"b\": \"hunter2\",\n}": "at line 3",
		"":                          "is empty",
		`{"b": "hunter2`:            "ends before",
		"{\"b\": \"hunter\xe4\"}":   "save it as UTF-8",
		`{} hunter2`:                "more text after",
		`{"b":"` + strings.Repeat("x", 1<<20) + `"}`:                        "limit of 1 MiB",
		`{"b":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}": "limit of 100",
	} {
		if _, err := Merge(inline, Source{Name: "file", JSON: []byte(file)}); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("want an error that says %q and holds no secret, got %v", want, err)
		}
	}
}
