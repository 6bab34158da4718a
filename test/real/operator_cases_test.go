//go:build real

package real_test

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/providerappstack/provider-appstack/test/real/broker"
)

// migrationCredentials are what the broker gives, by a binding's parameter "credentials".
// ID stands for the binding's.
var migrationCredentials = map[string]string{
	"usual": `{"clientid":"ID","clientsecret":"` + broker.SecretPrefix + `ID","url":"https://user@db.example.test:8443/a/b.json?x=1&y=<2>","port":5432,"big":12345678,` +
		`"ratio":1.10,"tls":true,"note":null,"pin":"0123","answer":"yes","a.b":"dotted","until":"2030-05-06","hosts":["b","a","b",""],` +
		`"uaa":{"a":"x","empty":"","clientid":"ID","in":{"k":1}},"certificate":"-----BEGIN X-----\nAAAA\n-----END X-----\n"}`,
	"numbers":   `{"huge":9007199254740993,"exponent":1e21,"small":0.0000001,"zeros":1.500,"negative":-0.0,"nested":{"n":[12345678901234567890,1.0]}}`,
	"text":      `{"client id":"ID","html":"<a href=\"x\">&</a>","unicode":"größe 🙂 \u2028","control":"a\u0000\tb\r\n","empty":"","list":[],"object":{}}`,
	"conflicts": `{"type":"oauth","plan":"theirs","tags":["own"],"instance_name":"theirs","label":1,".metadata":"theirs"}`,
	"one":       `{"password":"` + broker.SecretPrefix + `ID"}`,
	"none":      `{}`,
}

func migrationBroker(b *broker.Behavior) {
	b.Credentials = func(_, binding broker.Resource) string {
		var parameters struct{ Credentials string }
		// A binding with no parameters gets no credentials, which its test then shows.
		_ = json.Unmarshal(binding.Parameters, &parameters)
		return strings.ReplaceAll(migrationCredentials[parameters.Credentials], "ID", binding.ID)
	}
}

// migrationShapes are each tried with all of migrationCredentials.
var migrationShapes = map[string]operatorSpec{
	"flat":        {},
	"key":         {Key: "credentials"},
	"root":        {RootKey: "all"},
	"key-root":    {Key: "credentials", RootKey: "all"},
	"labels":      {Template: "metadata: {labels: {app: shop, n: 1}, annotations: {plan: {{.instance.plan}} }}"},
	"labels-key":  {Template: "metadata: {labels: {app: shop}}", Key: "credentials"},
	"labels-root": {Template: "type: example.test/own", RootKey: "all"},
	"json":        {Template: "stringData: {all: {{toJson .credentials | quote}}, pretty: {{toPrettyJson .credentials | quote}}, printed: {{quote .credentials}} }"},
}

// migrationExpressions each fill the one key of a Secret, from the usual credentials.
var migrationExpressions = []string{
	// A dict or a list from a pipe, and as the first argument.
	`.credentials | get "url"`, `get .credentials "url"`, `.credentials | hasKey "url"`, `.credentials | pick "port" "tls" | toJson`,
	`.credentials.uaa | omit "a" | toJson`, `.credentials.uaa | set "z" 1 | toJson`, `.credentials.uaa | unset "a" | toJson`,
	`.credentials.hosts | append "c"`, `.credentials.hosts | push "c"`, `.credentials.hosts | prepend "c"`, `.credentials.hosts | without "b"`,
	`.credentials.hosts | slice 1 2`, `.credentials.hosts | mustAppend "c"`, `append .credentials.hosts "c"`,
	// Dicts.
	`dig "uaa.a" "dflt" .credentials`, `dig "uaa" "in.k" "dflt" .credentials`, `dig "a.b" "dflt" .credentials`, `dig "note" "dflt" .credentials`,
	`dig "url" "x" "dflt" .credentials`, `index .credentials "a.b"`, `merge (dict "a" "") (dict "a" "x")`,
	`mergeOverwrite (dict "empty" "y") .credentials.uaa`, `merge (dict) .credentials.uaa .credentials.uaa.in | toJson`,
	`keys .credentials | sortAlpha | join ","`, `len (values .credentials)`, `pluck "a" .credentials.uaa .credentials`, `hasKey .instance "plan"`,
	`.instance | toJson`, `index .instance "absent"`,
	// Numbers.
	`add 1.5 1`, `mul 1.5 2`, `addf 1 1.5`, `add .credentials.port 1`, `add1 .credentials.big`, `sub 1 0.5`, `div 7 2`, `div 1 0`, `mod 7.5 2`,
	`divf 1 3`, `max "7.5" 1`, `round .credentials.ratio 1`, `.credentials.big`, `int .credentials.big`, `printf "%.0f" .credentials.big`,
	`"012" | atoi`, `"1.5" | int`, `"0x1F" | int64`, `toDecimal "0777"`, `seq 3 -1 1`, `eq .credentials.port 5432.0`,
	// Strings.
	`"hello wORLD" | title`, `"oauth2Url" | snakecase`, `"my-XSUAA-app2" | camelcase`, `"oauth2Url" | kebabcase`, `"Hello World" | swapcase`,
	`"hello" | substr 1 -1`, `"hello" | substr -2 5`, `"größe über alles" | abbrev 8`, `"hello big world" | abbrevboth 3 9`, `"one 2nd three" | initials`,
	`"a  b   c d" | wrap 3`, `"abcdefg" | wrapWith 3 "-"`, `cat .credentials.note "a"`, `squote .credentials.note "a"`, `upper .credentials.port`,
	`.credentials.certificate | nindent 2`, `join "," (list .credentials.big (dict "a" 1))`, `toStrings .credentials.hosts`, `.credentials.hosts | compact | uniq`,
	// Encodings, dates and the rest.
	`"!!" | b64dec`, `"!!" | b32dec`, `.credentials.pin | b64enc`, `fromJson "{"`, `toRawJson .credentials.url`, `sha256sum .credentials.pin`,
	`(urlParse .credentials.url).host`, `urlParse .credentials.url | urlJoin`, `regexFind "(" "a"`, `regexReplaceAll "^https://" .credentials.url ""`,
	`base .credentials.url`, `semverCompare ">=1.2" "1.10.0"`, `.credentials.until | toDate "2006-01-02" | dateModify "24h" | date "Jan 2"`,
	`duration .credentials.port`, `durationRound "-90m"`, `fail "ignored"`, `default "d" .credentials.note`, `ternary "a" "b" .credentials.pin`,
}

// migrationTemplates are whole templates, for the usual credentials.
var migrationTemplates = []string{
	"stringData:\n  a: 0123\n  b: yes\n  c: 1.10\n  d: 1e3\n  e: 0x1F\n  f: ~\n  g: 2030-01-02\n  h: 1.23456789",
	"stringData:\n  pin: {{.credentials.pin}}\n  answer: {{.credentials.answer}}\n  big: {{.credentials.big}}\n  note: {{.credentials.note}}",
	"immutable: false\nstringData: {a: b}",
	"stringdata: {a: b}",
	"stringData: {a: b, a: c}",
	"stringData: {a: b}\nstringData: {c: d}",
	"stringData: {1: a, yes: b}",
	"unknown: 1\nstringData: {a: &v b, c: *v}",
	"stringData: {a: b}\n---\nstringData: {c: d}",
	"apiVersion: v1\r\nkind: Secret\r\nstringData:\r\n  a: |\r\n    x\r\n    y\r\n",
	"data: {a: {{b64enc .credentials.pin}}, b: eA==, c: }\nstringData: {b: z}",
	"type: kubernetes.io/basic-auth\nstringData: {username: u, password: {{quote .credentials.clientsecret}} }",
	"stringData:\n  ca.crt: |\n{{.credentials.certificate | indent 4}}",
	"stringData:\n{{range $k, $v := .credentials}}  {{upper $k}}: {{quote $v}}\n{{end}}",
	`{{$in := dict}}{{$out := dict "in" $in}}{{$_ := set $in "k" 1}}stringData: {a: {{toJson $out | quote}} }`,
	`{{define "dsn"}}{{.clientid}}:{{.port}}{{end}}stringData: {dsn: "{{template "dsn" .credentials}}"}`,
}

// migrationWarned are the templates that the import must warn of. The provider refuses those
// with a correction, so the user puts that in their place.
var migrationWarned = []struct{ template, correction string }{
	{template: oneKey(`keys .credentials`)},
	{template: oneKey(`values .credentials.uaa`)},
	{template: "immutable: true\nstringData: {a: b}"},
	{oneKey(`uuidv4`), oneKey(`"fixed"`)},
	{oneKey(`randAlphaNum 8`), oneKey(`"fixed"`)},
	{oneKey(`now | unixEpoch`), oneKey(`"fixed"`)},
	{oneKey(`date "2006" .credentials.until`), oneKey(`.credentials.until | toDate "2006-01-02" | date "2006"`)},
	{"{{range 200000}}{{end}}" + oneKey(`1`), oneKey(`1`)},
}

// oneKey uses only Go's own functions around expression.
func oneKey(expression string) string {
	return fmt.Sprintf(`stringData: {value: {{%s | print | printf "%%q"}} }`, expression)
}
