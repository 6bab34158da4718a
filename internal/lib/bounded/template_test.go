package bounded

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func run(source string, options ...Option) (string, error) {
	parsed, err := Parse("test", source, options...)
	if err != nil {
		return "", err
	}
	return parsed.Execute(map[string]any{"m": map[string]any{"c": "3", "a": "1", "b": "2"}, "none": nil})
}

func TestOutput(t *testing.T) {
	for source, want := range map[string]string{
		`{{keys .m}} {{values .m}} {{.none}}`:                                                              "[a b c] [1 2 3] <no value>",
		`{{$d := dict "in" (dict)}}{{$_ := set (get $d "in") "k" 1}}{{toJson $d}}`:                         `{"in":{"k":1}}`,
		`{{$d := dict}}{{$_ := set $d "self" $d}}{{$_ := merge $d (dict "x" $d)}}{{toJson $d}}`:            `{"self":{},"x":{"self":{}}}`,
		`{{define "x"}}<{{.}}>{{end}}{{range 3}}{{if eq . 1}}{{continue}}{{end}}{{template "x" .}}{{end}}`: "<0><2>",
		`{{toDate "2006" "2030" | dateModify "24h" | must_date_modify "24h" | date "2"}}`:                  "3",
		`{{mustFromJson "[1,1]" | mustUniq}} {{seq 3}} {{printf "%03d" 7}} {{default "d" .none}}`:          "[1] 1 2 3 007 d",
		`{{repeat 1048576 "x" | len}}`:                                                                     "1048576",
	} {
		if got, err := run(source); got != want || err != nil {
			t.Errorf("%s: want %q, got %q, %v", source, want, got, err)
		}
	}
}

func TestEveryListedFunctionExists(t *testing.T) {
	for _, name := range slices.Concat(numeric, passthrough, mutating, others) {
		if _, err := Parse("test", "{{"+name+"}}"); err != nil {
			t.Error(err)
		}
	}
}

func TestRefusals(t *testing.T) {
	skipIfShort(t)
	const (
		work  = "limit of 32 MiB"
		steps = "limit of 100,000 steps"
	)
	const big = `{{$s := repeat 100000 "a"}}`
	cases := map[string]string{
		strings.Repeat("x", 64<<10+1):                                                          "limit of 64 KiB",
		strings.Repeat("{{if 1}}", 101) + strings.Repeat("{{end}}", 101):                       "limit of 100",
		`{{repeat 1048577 "x"}}`:                                                               "limit of 1 MiB",
		`{{range 9999999999}}{{end}}`:                                                          steps,
		`{{range 1000}}{{range 1000}}{{end}}{{end}}`:                                           steps,
		`{{define "a"}}{{template "a"}}{{end}}{{template "a"}}`:                                "deeper than the limit of 100",
		`{{$l := list}}{{range 200}}{{$l = list $l}}{{end}}`:                                   "deeper than the limit of 100",
		`{{repeat 9999999999 "x"}}`:                                                            work,
		`{{until 9999999999}}`:                                                                 work,
		`{{untilStep 9223372036854775800 9223372036854775807 100}}`:                            work,
		`{{seq -999999999}}`:                                                                   work,
		`{{indent 9999999999 "x"}}`:                                                            work,
		`{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}`:                                 work,
		`{{$l := list 1}}{{range 99}}{{$l = list $l $l}}{{end}}`:                               work,
		`{{$d := dict}}{{range 99}}{{$_ := set $d (print .) $d}}{{end}}`:                       work,
		`{{printf "%1000000d" (until 5000)}}`:                                                  work,
		`{{until 100000 | uniq}}`:                                                              work,
		big + `{{replace "a" $s $s}}`:                                                          work,
		big + `{{join $s (until 50000)}}`:                                                      work,
		big + `{{wrapWith 1 $s $s}}`:                                                           work,
		big + `{{regexReplaceAll "" $s $s}}`:                                                   work,
		big + `{{regexMatch "(a?){1000}b" $s}}`:                                                work,
		`{{date "2006" "not a time"}}`:                                                         "would read the clock",
		`{{toDate "2006" "2000" | durationRound}}`:                                             "would read the clock",
		`{{$t := toDate "2" "22"}}{{$s := "2"}}` + strings.Repeat(`{{$s = $t.Format $s}}`, 40): work,
		`{{printf "%*d" 1000000 (until 5000)}}`:                                                work,
		`{{regexMatch (repeat 1500 "(?i)[B-\\x{1e942}]") ""}}`:                                 "limit of 512 bytes",
		`{{eq 1` + strings.Repeat(" 2", 300) + `}}`:                                            "more than 256 arguments",
		`{{printf "%p" (dict)}}`:                                                               "%p gives another result",
		`{{_leave}}`:                                                                           "not defined",
	}
	for _, name := range []string{"env", "expandenv", "getHostByName", "genPrivateKey", "bcrypt", "randBytes", "toYaml", "osBase", "kindOf"} {
		cases["{{"+name+"}}"] = `"` + name + `" not defined`
	}
	for _, name := range nondeterministic {
		cases["{{"+name+"}}"] = name + " gives another result"
	}
	wantRefusals(t, MissingKeyIsEmpty, cases)
	wantRefusals(t, EitherOrder, cases)

	// The operator's uniq takes linear time, and its set can make a cycle.
	delete(cases, `{{until 100000 | uniq}}`)
	cases[`{{$d := dict}}{{range 99}}{{$_ := set $d (print .) $d}}{{end}}`] = "deeper than the limit of 100"
	wantRefusals(t, SAPOperator, cases)
}

func TestMissingKey(t *testing.T) {
	const source = `{{.a | default "d"}}{{if (.a).b}}x{{end}}`
	if _, err := run(source); !strings.Contains(fmt.Sprint(err), `no entry for key "a"`) {
		t.Errorf("want an error by default, got %v", err)
	}
	parsed, err := Parse("test", source, MissingKeyIsEmpty)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := parsed.Execute(map[string]any{}); got != "d" || err != nil {
		t.Errorf(`want "d", got %q, %v`, got, err)
	}
}
