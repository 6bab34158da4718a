package payload

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type data = map[string]string

var ordersDB = Instance{Name: "orders-db", ID: "i-123", Offering: "postgres", Plan: "small", Tags: []string{"sql", "prod", "sql"}}

const (
	simple        = `{"user":"u1","port":5432,"uaa":{"id":"x"}}`
	aboutInstance = `"metaDataProperties":[{"name":"instance_name","format":"text"},{"name":"instance_guid","format":"text"},{"name":"plan","format":"text"},` +
		`{"name":"label","format":"text"},{"name":"type","format":"text"},{"name":"tags","format":"json"}]}`
)

func withInstance(d data) data {
	maps.Copy(d, data{"type": "postgres", "label": "postgres", "plan": "small", "instance_name": "orders-db", "instance_guid": "i-123", "tags": `["sql","prod"]`})
	return d
}

func apply(shape Shape, template, credentials string) (Shaped, error) {
	var err error
	shape.Template, err = ParseTemplate("", template)
	if err != nil {
		return Shaped{}, err
	}
	return shape.Apply([]byte(credentials), ordersDB)
}

// The first four are what sap-btp-service-operator writes, but for the last digit of big.
func TestShapes(t *testing.T) {
	cases := map[string]struct {
		shape                 Shape
		template, credentials string
		want                  data
	}{
		"Flattened": {
			credentials: `{"client id":"app-1","port":5432,"tls":true,"note":null,"big":9007199254740993,"type":"oauth","uaa":{"url":"https://auth.example.test/?a=1&b=2","id":"x"}}`,
			want: withInstance(data{
				"client_id": "app-1", "port": "5432", "tls": "true", "note": "null", "big": "9007199254740993",
				"uaa": `{"id":"x","url":"https://auth.example.test/?a=1\u0026b=2"}`,
				".metadata": `{"credentialProperties":[{"name":"big","format":"json"},{"name":"client_id","format":"text"},{"name":"note","format":"json"},` +
					`{"name":"port","format":"json"},{"name":"tls","format":"json"},{"name":"type","format":"text"},{"name":"uaa","format":"json"}],` + aboutInstance,
			}),
		},
		"SecretKey": {shape: Shape{Key: "creds"}, credentials: simple, want: withInstance(data{
			"creds": simple, ".metadata": `{"credentialProperties":[{"name":"creds","container":true,"format":"json"}],` + aboutInstance,
		})},
		"RootKey": {shape: Shape{RootKey: "all"}, credentials: simple, want: data{
			"all": `{"instance_guid":"i-123","instance_name":"orders-db","label":"postgres","plan":"small","port":"5432","tags":"[\"sql\",\"prod\"]","type":"postgres","uaa":"{\"id\":\"x\"}","user":"u1"}`,
		}},
		"Template": {
			template:    `stringData: {DSN: "{{.credentials.user}}@{{.instance.instance_name}}:{{.credentials.port}}", TAGS: "{{.instance.tags}}"}`,
			credentials: simple, want: data{"DSN": "u1@orders-db:5432", "TAGS": "sql,prod"},
		},
		"BothKeys": {shape: Shape{Key: "creds", RootKey: "all"}, credentials: `{"a":1}`, want: data{
			"all": `{"creds":"{\"a\":1}","instance_guid":"i-123","instance_name":"orders-db","label":"postgres","plan":"small","tags":"[\"sql\",\"prod\"]","type":"postgres"}`,
		}},
		"NoCredentials": {shape: Shape{Key: "creds"}, want: withInstance(data{".metadata": `{"credentialProperties":null,` + aboutInstance})},
		"TemplateWithoutData": {template: "metadata: {labels: {app: shop}}", credentials: `{"a":"b"}`, want: withInstance(data{
			"a": "b", ".metadata": `{"credentialProperties":[{"name":"a","format":"text"}],` + aboutInstance,
		})},
		"TemplateKeepsDigits": {
			template:    "stringData:\n  a: {{.credentials.a}}\n  b: {{.credentials.b}}\n  pin: {{.credentials.pin}}\n  json: {{toJson .credentials | quote}}",
			credentials: `{"a":12345678,"b":9007199254740993,"pin":"0123"}`,
			want:        data{"a": "12345678", "b": "9007199254740993", "pin": "0123", "json": `{"a":12345678,"b":9007199254740993,"pin":"0123"}`},
		},
		"TemplateArithmetic": {
			template:    `stringData: {a: {{add .credentials.port 1}}, b: {{printf "%.0f" .credentials.port}}, c: {{eq .credentials.port 5432.0}}}`,
			credentials: simple, want: data{"a": "5433", "b": "5432", "c": "true"},
		},
		"TemplateFromNotepad": {
			template:    "\ufeffapiVersion: v1\r\nkind: Secret\r\ndata:\r\n  a: {{b64enc .credentials.user}}\r\nstringData:\r\n  b: |\r\n    x\r\n    y\r\n",
			credentials: simple, want: data{"a": "u1", "b": "x\ny\n"},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			shaped, err := apply(tc.shape, tc.template, tc.credentials)
			got := data{}
			for key, value := range shaped.Data {
				got[key] = string(value)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" || err != nil {
				t.Errorf("error %v; data (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestErrorsQuoteNoCredential(t *testing.T) {
	const credentials = `{"password":"hunter2: \"x\nhunter2: y"}`
	for name, tc := range map[string]struct{ template, credentials, want string }{
		"IllegalKey":   {"", `{"a/b":"hunter2"}`, `"a/b" cannot have a key of its own`},
		"KeysCollide":  {"", `{"a b":"hunter2","a_b":"x"}`, "use secretKey"},
		"NotAnObject":  {"", `"hunter2"`, "not a JSON object"},
		"TooDeep":      {"", strings.Repeat(`{"a":`, 101) + "1" + strings.Repeat("}", 101), "limit of 100"},
		"MissingKey":   {"stringData: {a: {{.credentials.pasword}}}", credentials, `no entry for key "pasword"`},
		"BrokenYAML":   {"stringData:\n  a: {{.credentials.password}}", credentials, "not valid YAML"},
		"BecomesField": {"{{.credentials.password | trunc 7}}: x", credentials, "has other fields"},
		"BecomesLabel": {"metadata: {labels: {a: {{quote .credentials.password}}}}", credentials, "a label of the Secret is not valid"},
		"NotBase64":    {"data: {a: {{quote .credentials.password}}}", credentials, "not base64"},
		"WrongType":    {"{{range .credentials.password}}{{end}}", credentials, "not of the type or form"},
		"RepeatedKey":  {"stringData:\n{{repeat 3000 \"  a: b\\n\"}}", credentials, "repeats a key"},
		"Fail":         {"{{fail .credentials.password}}", credentials, "withheld"},
		"FailWithText": {`{{fail "this plan has no URL"}}`, credentials, "this plan has no URL"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := apply(Shape{}, tc.template, tc.credentials)
			if got := fmt.Sprint(err); !strings.Contains(got, tc.want) || strings.Contains(got, "hunter") {
				t.Errorf("want an error that says %q and holds no secret, got %v", tc.want, err)
			}
		})
	}
}

func TestTemplateIsCheckedWithoutCredentials(t *testing.T) {
	for template, want := range map[string]string{
		"stringData: {a: {{.credentials.uaa.url}}, b: {{toJson .credentials.uaa | quote}}}": "",
		"stringData: {{toJson .credentials.settings}}":                                      "",
		"stringData:\n{{.credentials.yaml | indent 2}}\n  more: x":                          "",
		"stringData: {a: {{index .credentials.hosts 0 | b64dec}}}":                          "",
		"{{with .credentials.uaa}}stringData: {a: {{.url}}}{{end}}":                         "",
		`metadata: {labels: {x: "{{index .credentials "client-id"}}"}}`:                     "",
		"---\nstringData: {a: x}\n---\n":                                                    "",
		"# nothing":                                                                         "",
		"stringData: {a: &a x, b: *a}":                                                      "YAML alias",
		"stringData:\n{{range 3000}}  k{{.}}: b\n{{end}}":                                   "limit of 5000 keys and values",
		"{{.credentials.a":                                                                  "unclosed action",
		"{{env `HOME`}}":                                                                    `function "env" not defined`,
		"{{randAlphaNum 8}}":                                                                "randAlphaNum gives another result on each render",
		"stringData: {a: {{.instance.guid}}}":                                               `no entry for key "guid"`,
		"metadata: {name: x}":                                                               "name and namespace",
		"kind: ConfigMap":                                                                   "is not a Secret",
		"type: kubernetes.io/service-account-token":                                         "may not have the type",
		"metadata: {annotations: {appstack.crossplane.io/owner: x}}":                        "reserved for the provider",
		"stringData:\n  a: {{.credentials.a}}\n b: x":                                       "not valid YAML",
		"stringData: {a/b: x}":                                                              "a key of the Secret is not valid",
		"stringData: {a: x}\n---\nstringData: {b: y}":                                       "several documents",
		"{{range 1000000}}{{end}}":                                                          "limit of 100,000 steps",
	} {
		parsed, err := ParseTemplate("", template)
		if err == nil {
			err = parsed.Try(ordersDB)
		}
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: want the error %q, got %v", template, want, err)
		}
	}
}

func TestWhatCountsAsAChange(t *testing.T) {
	shape := func(credentials string, instance Instance) Shaped {
		shaped, err := Shape{}.Apply([]byte(credentials), instance)
		if err != nil {
			t.Fatal(err)
		}
		return shaped
	}
	base := shape(`{"id":"1","uaa":{"clientsecret":"s"}}`, ordersDB)
	type changed struct{ Hashed, Confidential bool }
	for name, tc := range map[string]struct {
		other Shaped
		want  changed
	}{
		"Reformatted": {shape(`{ "uaa":{"clientsecret":"s"}, "id":"1" }`, ordersDB), changed{}},
		"OtherPlan":   {shape(`{"id":"1","uaa":{"clientsecret":"s"}}`, Instance{Plan: "large"}), changed{}},
		"OtherID":     {shape(`{"id":"2","uaa":{"clientsecret":"s"}}`, ordersDB), changed{Hashed: true}},
		"NewSecret":   {shape(`{"id":"1","uaa":{"clientsecret":"t"}}`, ordersDB), changed{true, true}},
	} {
		if got := (changed{!bytes.Equal(base.Hashed, tc.other.Hashed), !bytes.Equal(base.Confidential, tc.other.Confidential)}); got != tc.want {
			t.Errorf("%s: want %+v, got %+v", name, tc.want, got)
		}
	}
}

func TestMetadataKeepsItsOrder(t *testing.T) {
	const a, b = `{"name":"a","format":"text"}`, `{"name":"b","format":"json"}`
	listing := func(properties ...string) string {
		return `{"credentialProperties":[` + strings.Join(properties, ",") + `],` + aboutInstance
	}
	for name, tc := range map[string]struct{ existing, want string }{
		"NoSecret":     {"", listing(a, b)},
		"OtherOrder":   {listing(b, a), listing(b, a)},
		"OtherFormat":  {listing(b, `{"name":"a","format":"json"}`), listing(a, b)},
		"OneTooFew":    {listing(b), listing(a, b)},
		"AnotherField": {listing(b, `{"name":"a","format":"text","sourceName":"x"}`), listing(a, b)},
		"NoInstance":   {`{"credentialProperties":[` + b + "," + a + `],"metaDataProperties":null}`, listing(a, b)},
	} {
		shaped, err := Shape{Existing: map[string][]byte{keyMetadata: []byte(tc.existing)}}.Apply([]byte(`{"a":"x","b":1}`), ordersDB)
		if got := string(shaped.Data[keyMetadata]); got != tc.want || err != nil {
			t.Errorf("%s: want %s, got %s, %v", name, tc.want, got, err)
		}
	}
}
