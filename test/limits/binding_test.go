//go:build linux

package limits

import (
	"strconv"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/btp/payload"
)

var bindingInputs = map[string]input{
	"ParameterKeys": {
		prepare: parameters(func(n int) string { return "{" + numbered(n, `"key#":"value"`) + "}" }),
		usual:   50, most: 55_000, past: []int{56_000, 1_000_000}, refusal: "limit of 1 MiB",
	},
	"ParameterDepth": {
		prepare: parameters(func(n int) string { return nested(n, "1") }),
		most:    100, past: []int{101, 150_000}, refusal: "limit of 100",
	},
	"TemplateLines": {
		prepare: template(func(n int) string {
			return "stringData: {" + numbered(n, "\n k#: {{quote .credentials.password}}") + "}"
		}),
		usual: 10, most: 1600, past: []int{1700}, refusal: "limit of 64 KiB",
	},
	"TemplateOutput": {
		prepare: template(func(n int) string { return `stringData: {a: {{repeat ` + strconv.Itoa(n) + ` "x"}}}` }),
		usual:   1000, most: 1_048_000, past: []int{1 << 20}, refusal: "limit of 1 MiB",
	},
	"TemplateKeys": {
		prepare: template(func(n int) string { return "stringData:\n{{range " + strconv.Itoa(n) + "}} k{{.}}: v\n{{end}}" }),
		most:    2490, past: []int{2500, 80_000}, refusal: "limit of 5000 keys and values",
	},
	"TemplateSteps": {
		prepare: template(func(n int) string { return "{{range " + strconv.Itoa(n) + "}}{{end}}" }),
		usual:   100, most: 99_000, past: []int{100_000, 1 << 40}, refusal: "limit of 100,000 steps",
	},
	"TemplateRepeat": {
		prepare: template(func(n int) string { return `{{$_ := repeat ` + strconv.Itoa(n) + ` "x"}}` }),
		most:    8_000_000, past: []int{1 << 40}, refusal: "limit of 32 MiB",
	},
	"TemplateUntil": {
		prepare: template(func(n int) string { return "{{$_ := until " + strconv.Itoa(n) + "}}" }),
		usual:   100, most: 340_000, past: []int{1 << 30}, refusal: "limit of 32 MiB",
	},
	"TemplateSeq": {
		prepare: template(func(n int) string { return "{{$_ := seq " + strconv.Itoa(n) + "}}" }),
		most:    700_000, past: []int{1 << 30}, refusal: "limit of 32 MiB",
	},
	"TemplateRecursion": {
		prepare: template(func(n int) string {
			return `{{define "a"}}{{if .}}{{template "a" (sub . 1)}}{{end}}{{end}}{{template "a" ` + strconv.Itoa(n) + "}}"
		}),
		most: 98, past: []int{1 << 40}, refusal: "limit of 100",
	},
	"TemplateBrackets": {
		prepare: template(func(n int) string { return "{{$_ := " + strings.Repeat("(", n) + "1" + strings.Repeat(")", n) + "}}" }),
		most:    99, past: []int{100, 32_000}, refusal: "limit of 100",
	},
	// Nothing is charged for looking up a variable among thousands.
	"TemplateTime": {
		prepare: template(func(n int) string {
			return "{{$a := 1}}" + strings.Repeat("{{$b:=1}}", 3000) + "{{range " + strconv.Itoa(n) + "}}" + strings.Repeat("{{$a =$a}}", 3500) + "{{end}}"
		}),
		past: []int{99_000}, refusal: "limit of 2 seconds",
	},
	"CredentialKeys": {
		prepare: shaping(func(n int) (string, string) { return "{" + numbered(n, `"key#":"value"`) + "}", "" }),
		usual:   20, most: 20_000,
	},
	"CredentialDepth": {
		prepare: shaping(func(n int) (string, string) { return nested(n, "1"), "" }),
		most:    100, past: []int{101, 2_000_000}, refusal: "limit of 100",
	},
	"OfferingTags": {
		prepare: shaping(func(n int) (string, string) { return "{}", numbered(n, "t#") }),
		usual:   5, most: 100_000, guarded: true,
	},
	"Labels": {
		prepare: func(_ *testing.T, n int) func() error {
			keys := strings.Split(numbered(n, "k#"), ",")
			have := map[string][]string{"appstack_labels": keys}
			for _, key := range keys {
				have[key] = []string{"v"}
			}
			return func() error {
				payload.PlanLabels(payload.Labels(nil, "prod/a/b"), have)
				return nil
			}
		},
		usual: 10, most: 100_000, guarded: true,
	},
}

func parameters(file func(n int) string) func(*testing.T, int) func() error {
	return func(_ *testing.T, n int) func() error {
		source := payload.Source{Name: "the file", JSON: []byte(file(n)), Secret: true}
		return func() error {
			_, err := payload.Merge(source)
			return err
		}
	}
}

func template(text func(n int) string) func(*testing.T, int) func() error {
	return func(_ *testing.T, n int) func() error {
		source := text(n)
		return func() error {
			parsed, err := payload.ParseTemplate("", source)
			if err == nil {
				_, err = payload.Shape{Template: parsed}.Apply([]byte(`{"password":"hunter2"}`), payload.Instance{})
			}
			return err
		}
	}
}

func shaping(binding func(n int) (credentials, tags string)) func(*testing.T, int) func() error {
	return func(_ *testing.T, n int) func() error {
		credentials, tags := binding(n)
		instance := payload.Instance{Tags: strings.Split(tags, ",")}
		return func() error {
			shaped, err := payload.Shape{}.Apply([]byte(credentials), instance)
			if err != nil {
				return err
			}
			return shaped.Check()
		}
	}
}
