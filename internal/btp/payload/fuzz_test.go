package payload

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
)

// FuzzShape reads each Secret back as SAP's client libraries would.
func FuzzShape(f *testing.F) {
	f.Add(simple)
	f.Add(`{"client id":"a\"b,\n\u00e4","big":9007199254740993,"n":null,"type":"x","tags":[1e400],"list":["<&>"]}`)
	f.Add(`{".metadata":"x"}`)
	f.Fuzz(func(t *testing.T, credentials string) {
		want, decodeErr := decodeObject([]byte(credentials))
		shaped, err := apply(Shape{Key: "all"}, "", credentials)
		rightlyRejected := decodeErr != nil && err != nil
		if credentials == "" || rightlyRejected {
			return
		}
		changed := len(want) > 0 && string(shaped.Data["all"]) != credentials
		if err != nil || changed {
			t.Fatalf("secretKey gives %q, %v", shaped.Data["all"], err)
		}
		flat, err := apply(Shape{}, "", credentials)
		if err != nil {
			return
		}
		if err := flat.Check(); err != nil && len(credentials) < 1<<16 {
			t.Fatal(err)
		}
		checkFlattened(t, want, flat)
		rooted, err := apply(Shape{RootKey: "all"}, "", credentials)
		var root data
		if err != nil || json.Unmarshal(rooted.Data["all"], &root) != nil {
			t.Fatalf("secretRootKey gives %s, %v", rooted.Data["all"], err)
		}
		for key, value := range flat.Data {
			if key != keyMetadata && root[key] != string(value) {
				t.Fatalf("%q: secretRootKey gives %q, not %q", key, root[key], value)
			}
		}
	})
}

func checkFlattened(t *testing.T, want object, flat Shaped) {
	t.Helper()
	var metadata struct{ CredentialProperties []property }
	if err := json.Unmarshal(flat.Data[keyMetadata], &metadata); err != nil || len(metadata.CredentialProperties) != len(want) {
		t.Fatalf("%v in %s", err, flat.Data[keyMetadata])
	}
	formats := map[string]string{}
	for _, p := range metadata.CredentialProperties {
		formats[p.Name] = p.Format
	}
	for name, value := range want {
		key := strings.ReplaceAll(name, " ", "_")
		// As in SAP's operator, the instance's keys win.
		if _, taken := withInstance(data{keyMetadata: ""})[key]; taken {
			continue
		}
		got := flat.Data[key]
		if formats[key] == formatText {
			got = encode(string(got))
		}
		if !bytes.Equal(got, encode(value)) {
			t.Fatalf("%q: want %s, got %s", name, encode(value), got)
		}
	}
}

// FuzzQuotedValue checks that quote keeps any value as it is, as the docs promise.
func FuzzQuotedValue(f *testing.F) {
	f.Add("a\"b', c: #d\\\n---\ntype: x\r\t\x00\x7f\u0085\u00a0\u2028\ufeff größe 🙂 <no value>")
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || len(value) > 10_000 {
			t.Skip()
		}
		const template = "metadata: {annotations: {a: {{quote .credentials.v}}}}\nstringData:\n  a: {{quote .credentials.v}}\ndata:\n  b: {{b64enc .credentials.v | quote}}"
		shaped, err := apply(Shape{}, template, string(encode(data{"v": value})))
		if diff := cmp.Diff([]string{value, value, value}, []string{shaped.Annotations["a"], string(shaped.Data["a"]), string(shaped.Data["b"])}); diff != "" || err != nil {
			t.Fatalf("error %v; (-want +got):\n%s", err, diff)
		}
	})
}

// FuzzTemplate checks that any template gives the same Secret twice, and that no error quotes a credential.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"stringData: {a: {{.credentials.p | upper | quote}}, b: {{add .credentials.n 1}}}",
		"stringData:\n{{range $k, $v := .credentials.m}}  {{$k}}: {{toJson $v | b64enc}}\n{{end}}",
		`{{define "a"}}{{fail .}}{{end}}{{template "a" .credentials.p}}`,
		`{{.credentials.p}}: {{regexReplaceAll "(.)" .credentials.p "$1" | mustFromJson}}`,
		`metadata: {labels: {a: {{printf "%v" (merge (dict "a" 1) .credentials.m | keys | first)}}}}`,
		`type: {{toDate "2006" .credentials.p | date "06"}}{{semver .credentials.p}}{{urlParse .credentials.p}}`,
		`{{$d := .credentials.m | set "x" (dict)}}{{$_ := merge $d.x $d.b $d.b}}stringData: {a: &a {{$d.a | append 1 | without nil | toJson | quote}}, 1: *a}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, template string) {
		checkTemplate(t, v1alpha1.TemplateDialectSprig, template)
		checkTemplate(t, v1alpha1.TemplateDialectSAPOperator, template)
	})
}

func checkTemplate(t *testing.T, dialect v1alpha1.TemplateDialect, template string) {
	t.Helper()
	const credentials = `{"p":"hunter2","n":5,"m":{"a":["hunter2"],"b":{"c":null},"d":1.5}}`
	render := func() (Shaped, error) {
		parsed, err := ParseTemplate(dialect, template)
		if err != nil {
			return Shaped{}, err
		}
		return Shape{Template: parsed}.Apply([]byte(credentials), ordersDB)
	}
	first, err := render()
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "hunter2") && !strings.Contains(strings.ToLower(template), "hunter2") {
		t.Fatalf("the error quotes a credential: %v", err)
	}
	if strings.Contains(fmt.Sprint(err), "CPU time") {
		return
	}
	second, again := render()
	if diff := cmp.Diff(first, second); diff != "" || fmt.Sprint(err) != fmt.Sprint(again) {
		t.Fatalf("errors %v and %v; (-first +second):\n%s", err, again, diff)
	}
	if err == nil && first.Check() != nil {
		t.Fatal(first.Check())
	}
}

// FuzzMerge puts a secret anywhere in a file of parameters.
func FuzzMerge(f *testing.F) {
	f.Add(`{"b":1.0,"a":["`, `",{"c":null}]}`)
	f.Add("\ufeff{\r\n\"a\":\"", "\\u00e4\"}\r\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		p, err := Merge(Source{Name: "file", JSON: []byte(before + "hunter2" + after), Secret: true})
		if err != nil {
			if strings.Contains(err.Error(), "hunter") {
				t.Fatalf("the error quotes the file: %v", err)
			}
			return
		}
		if p.JSON == nil || len(p.JSON) > maxParameters {
			return
		}
		again, err := Merge(Source{JSON: p.JSON})
		if err != nil || again.Digest() != p.Digest() || !p.Within(p.JSON) {
			t.Fatalf("%s is read again as %s, %v", p.JSON, again.JSON, err)
		}
	})
}
