package payload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/apis/btp/v1alpha1"
)

const templated = `{"url":"https://db.example.test","big":12345678,"pin":"0123","a.b":"dotted","uaa":{"a":"x"},"password":"hunter2"}`

// renderAs returns the data of a template's Secret.
func renderAs(dialect v1alpha1.TemplateDialect, source string) (data, error) {
	template, err := ParseTemplate(dialect, source)
	if err != nil {
		return nil, err
	}
	shaped, err := Shape{Template: template}.Apply([]byte(templated), ordersDB)
	if err != nil {
		return nil, err
	}
	got := data{}
	for key, value := range shaped.Data {
		got[key] = string(value)
	}
	return got, nil
}

// The operator's values were taken from v0.11.8. Nil data means that an error is expected.
func TestDialects(t *testing.T) {
	for name, tc := range map[string]struct {
		template        string
		operator, sprig data
	}{
		"Piped": {
			`stringData: {a: {{.credentials | get "url" | quote}}}`,
			data{"a": "https://db.example.test"}, data{"a": "https://db.example.test"},
		},
		"DottedDig": {
			`stringData: {path: {{dig "uaa.a" "dflt" .credentials}}, key: {{dig "a.b" "dflt" .credentials}}}`,
			data{"path": "x", "key": "dflt"}, data{"path": "dflt", "key": "dotted"},
		},
		"Unquoted": {
			`stringData: {a: {{.credentials.pin}}, b: yes, c: 1.10, d: 1e3}`,
			data{"a": "83", "b": "true", "c": "1.1", "d": "1000"}, data{"a": "0123", "b": "yes", "c": "1.10", "d": "1e3"},
		},
		"LargeNumber": {`stringData: {a: {{quote .credentials.big}}}`, data{"a": "1.2345678e+07"}, data{"a": "12345678"}},
		"InstanceIsNoDict": {
			`stringData: {a: {{hasKey .instance "plan"}}, b: {{.instance.plan}}}`,
			data{"a": "false", "b": "small"}, data{"a": "true", "b": "small"},
		},
		"OtherFields":    {"immutable: false\nstringData: {a: b}", data{"a": "b"}, nil},
		"SmallLetters":   {"stringdata: {a: b}", data{"a": "b"}, nil},
		"RepeatedKey":    {"stringData: {a: b, a: c}", data{"a": "c"}, nil},
		"Alias":          {"stringData: {a: &v b, c: *v}", data{"a": "b", "c": "b"}, nil},
		"SecondDocument": {"stringData: {a: b}\n---\nstringData: {c: d}", data{"a": "b"}, nil},
		"BothKinds":      {"data: {a: eA==, b: eA==}\nstringData: {a: z}", data{"a": "z", "b": "x"}, data{"a": "z", "b": "x"}},
	} {
		t.Run(name, func(t *testing.T) {
			for dialect, want := range map[v1alpha1.TemplateDialect]data{
				v1alpha1.TemplateDialectSAPOperator: tc.operator, v1alpha1.TemplateDialectSprig: tc.sprig, "": tc.sprig,
			} {
				got, err := renderAs(dialect, tc.template)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("as %q: error %v; data (-want +got):\n%s", dialect, err, diff)
				}
			}
		})
	}
}

func TestOperatorDialectErrors(t *testing.T) {
	for source, want := range map[string]string{
		`stringData: {a: {{.credentials.password}}`:                  "not valid YAML",
		`stringData: {a: [{{.credentials.password}}]}`:               "wrong type",
		`data: {a: {{.credentials.password}}}`:                       "not base64",
		`kind: {{.credentials.password}}`:                            "is not a Secret",
		`metadata: {name: {{.credentials.password}}}`:                "name and namespace",
		`stringData: {a: {{mustFromJson .credentials.password}}}`:    "not of the type or form",
		`stringData: {yes: a, "true": b}`:                            "two keys that become the same",
		`metadata: {labels: {1: a, 1.0: b}}`:                         "two keys that become the same",
		`type: kubernetes.io/service-account-token`:                  "may not have the type",
		`metadata: {Annotations: {appstack.crossplane.io/owner: x}}`: "reserved for the provider",
		"stringData:\n{{range 3000}}  k{{.}}: b\n{{end}}":            "limit of 5000 keys and values",
		"a: &a [*a]": "with its aliases written out",
		"a: &a {{repeat 500000 `x`}}\nb: [{{repeat 2000 `*a,`}}]":                        "with its aliases written out",
		"k0: &k0 x\n{{range 40}}k{{add . 1}}: &k{{add . 1}} [*k{{.}}, *k{{.}}]\n{{end}}": "with its aliases written out",
	} {
		_, err := renderAs(v1alpha1.TemplateDialectSAPOperator, source)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter") {
			t.Errorf("%s: want an error that says %q and holds no secret, got %v", source, want, err)
		}
	}
}

// A template that works with the real credentials must not keep its binding from rotating.
func TestOperatorDialectCheckReportsOnlyCertainErrors(t *testing.T) {
	for source, want := range map[string]string{
		`metadata: {labels: {a: {{.credentials | get "pin"}}-x}}`:                                "",
		"{{if not (hasPrefix `https` .credentials.url)}}{{fail `x`}}{{end}}\nstringData: {a: b}": "",
		`stringData: {a: {{.instance.guid}}}`:                                                    `no entry for key "guid"`,
		"stringData:\n{{range 3000}}  k{{.}}: b\n{{end}}":                                        "limit of 5000 keys and values",
		"{{range 1000000}}{{end}}":                                                               "limit of 100,000 steps",
	} {
		template, err := ParseTemplate(v1alpha1.TemplateDialectSAPOperator, source)
		if err != nil {
			t.Fatal(err)
		}
		if err := template.Try(ordersDB); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: want the error %q, got %v", source, want, err)
		}
	}
}
