package bounded

import (
	"bytes"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// wantOutput renders each source with an option.
func wantOutput(t *testing.T, option Option, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if got, err := run(source, option); got != want || err != nil {
			t.Errorf("%s: want %q, got %q, %v", source, want, got, err)
		}
	}
}

// piped are the calls that take their dict or list from a pipe, with their output.
var piped = map[string]string{
	`{{.m | get "a"}} {{.m | hasKey "a"}} {{.m | hasKey "z"}}`:                       "1 true false",
	`{{.m | pick "a" "b"}} {{.m | omit "a" "b"}}`:                                    "map[a:1 b:2] map[c:3]",
	`{{.m | set "d" 4 | unset "a"}}`:                                                 "map[b:2 c:3 d:4]",
	`{{dict | set "in" (dict "k" 1)}}`:                                               "map[in:map[k:1]]",
	`{{list 2 | append 3 | push 4 | prepend 1 | mustAppend 5 | mustPrepend 0}}`:      "[0 1 2 3 4 5]",
	`{{list 1 2 3 4 | without 1 4 | mustWithout 2}}`:                                 "[3]",
	`{{list 1 2 3 4 | slice 1 3 | mustSlice 1}}`:                                     "[3]",
	`{{get .m "a"}} {{pick .m "b"}} {{append (list 1) 2}} {{without (list 1 2) 1}}`:  "1 map[b:2] [1 2] [2]",
	`{{set (dict) "in" (dict "k" 1)}} {{hasKey .none "a"}} {{slice (list 1 2 3) 1}}`: "map[in:map[k:1]] false [2 3]",
}

func TestPipedForms(t *testing.T) {
	wantOutput(t, EitherOrder, piped)
	wantOutput(t, SAPOperator, piped)
	for _, source := range []string{`{{get "a" "b"}}`, `{{get .m .none}}`, `{{get .m}}`, `{{.m | pick 1}}`, `{{append 1 2}}`} {
		if _, err := run(source, EitherOrder); !strings.Contains(fmt.Sprint(err), "not of the type or form") {
			t.Errorf("%s: want an error, got %v", source, err)
		}
	}
}

// Each output was taken from SAP's operator v0.11.8, and from the first release of this provider.
func TestDialectsKeepTheirValues(t *testing.T) {
	for source, want := range map[string]struct{ operator, sprig string }{
		`{{dig "uaa.a" "dflt" (dict "uaa" (dict "a" "x"))}}`:                              {"x", "dflt"},
		`{{dig "a.b" "dflt" (dict "a.b" "x")}}`:                                           {"dflt", "x"},
		`{{merge (dict "a" "") (dict "a" "x")}}`:                                          {"map[a:]", "map[a:x]"},
		`{{add 1.5 1}} {{mul 1.5 2}} {{addf 1 1.5}}`:                                      {"2.5 3 2", "2 2 2.5"},
		`{{"hello wORLD" | title}}`:                                                       {"Hello World", "Hello WORLD"},
		`{{"oauth2Url" | snakecase}} {{"my-XSUAA-app2" | camelcase}}`:                     {"oauth_2url MyXSUAAApp2", "oauth2_url MyXsuaaApp2"},
		`{{"hello" | substr 1 -1}} {{"hello" | substr -2 5}}`:                             {"ell lo", "ello hello"},
		`{{"!!" | b64dec}}`:                                                               {"", "illegal base64 data at input byte 0"},
		`{{"012" | atoi}}`:                                                                {"10", "12"},
		`{{int "1.5"}} {{int64 "2.0"}} {{max "7.5" 1}} {{slice (list 1 2) "1.5"}}`:        {"1 2 7 [2]", "0 2 1 [1 2]"},
		`{{$t := toDate "2" "1"}}{{int64 (($t | dateModify "1s").Sub $t)}}`:               {"1000000000", "0"},
		`{{$in := dict}}{{$out := dict "in" $in}}{{$_ := set $in "k" 1}}{{$out}}`:         {"map[in:map[k:1]]", "map[in:map[]]"},
		`{{$a := dict "m" .m}}{{$_ := merge (dict) $a $a (dict "m" (dict "z" 0))}}{{$a}}`: {"map[m:map[a:1 b:2 c:3 z:0]]", "map[m:map[a:1 b:2 c:3]]"},
		`{{eq .none nil}} {{.m.a | eq "1"}} {{ne 1 2}} {{keys .m}}`:                       {"true true true [a b c]", "true true true [a b c]"},
	} {
		wantOutput(t, SAPOperator, map[string]string{source: want.operator})
		wantOutput(t, EitherOrder, map[string]string{source: want.sprig})
	}
}

func TestOperatorReportsOnlyTheErrorsOfMustFunctions(t *testing.T) {
	wantOutput(t, SAPOperator, map[string]string{`{{upper 1}} {{fromJson "{"}} {{chunk 0 (list 1)}} {{fail "x"}}`: "<no value> <no value> <no value> <nil>"})
	for _, source := range []string{`{{mustFromJson "{"}}`, `{{mustChunk 0 (list 1)}}`, `{{mustFirst}}`} {
		if _, err := run(source, SAPOperator); !strings.Contains(fmt.Sprint(err), "not of the type or form") {
			t.Errorf("%s: want an error, got %v", source, err)
		}
	}
}

func TestOperatorHasEveryListedFunctionAndLogsNothing(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	for _, name := range allowed {
		if _, err := run("{{"+name+` (dict) "a"}}`, SAPOperator); err != nil && !strings.Contains(err.Error(), "read the clock") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if logged.Len() > 0 {
		t.Errorf("want no log, got %s", &logged)
	}
}

// The first six would overflow the stack of SAP's operator.
func TestOperatorRefusals(t *testing.T) {
	const work = "limit of 32 MiB"
	const shared = `{{$leaf := dict}}{{$l := list $leaf}}{{range 12}}{{$l = list $l $l}}{{end}}{{$_ := set $leaf "k" (repeat 1000000 "x")}}`
	wantRefusals(t, SAPOperator, map[string]string{
		`{{append (list) (list)}}`:                                           "use concat",
		`{{mustWithout (list) .none}}`:                                       "use concat",
		`{{slice (list) (list)}}`:                                            "use concat",
		`{{pick .m .m}}`:                                                     "cannot tell",
		`{{$d := dict}}{{$_ := set $d "self" $d}}{{$d}}`:                     "deeper than the limit of 100",
		`{{$d := dict}}{{merge $d (dict "x" $d) $d}}`:                        "deeper than the limit of 100",
		`{{merge (dict "p" .m "q" .m) (dict "p" (dict "x" .m) "q" (dict))}}`: "left to chance",
		`{{dig (repeat 5000000 ".") "" .m}}`:                                 work,
		`{{indent 0 (repeat 5000000 "\n")}}`:                                 work,
		`{{initials (repeat 3000000 "a ")}}`:                                 work,
		shared + `{{$l}}`:                                                    work,
		shared + `{{toJson $l}}`:                                             work,
		shared + `{{eq $l $l}}`:                                              work,
		shared + `{{$l | ne (list)}}`:                                        work,
	})
}

func TestPipedFormsAreCharged(t *testing.T) {
	skipIfShort(t)
	for _, option := range []Option{EitherOrder, SAPOperator} {
		wantRefusals(t, option, map[string]string{
			`{{$l := list}}{{range 9999}}{{$l = $l | append "x"}}{{end}}`:       "limit of 32 MiB",
			`{{$d := dict}}{{range 9999}}{{$_ := $d | set (print .) 1}}{{end}}`: "limit of 32 MiB",
			`{{range 60000}}{{$_ := $.none | list | append 1}}{{end}}`:          "limit of 100,000 steps",
		})
	}
}

// skipIfShort skips a test that uses up a template's budget. The race detector slows that
// down so much that the limit on CPU time would be reached first.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for the race detector; make test runs it")
	}
}

// wantRefusals wants each source to fail with the given text, before it allocates much.
func wantRefusals(t *testing.T, option Option, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := run(source, option)
		runtime.ReadMemStats(&after)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(fmt.Sprint(err), want) || allocated > 512 {
			t.Errorf("%.80s, with option %d: want refusal %q, got %v after allocating %d MiB", source, option, want, err, allocated)
		}
	}
}

func TestDifferences(t *testing.T) {
	for source, want := range map[string][]string{
		`{{.m | get "a" | title}} {{dig "a.b" "" .m}}`:                                        nil,
		`{{keys .m | sortAlpha | join ","}} {{len (values .m)}} {{has "a" (keys .m)}}`:        nil,
		`{{keys .m .n | uniq | sortAlpha}}`:                                                   nil,
		`{{$t := toDate "2006" .y}}{{date "06" $t}} {{.n | int64 | htmlDate}} {{date "6" 0}}`: nil,
		`{{durationRound "2h"}} {{printf "100%%p"}}`:                                          nil,
		`{{range keys .m}}{{.}}{{end}}`:                                                       {"keys"},
		`{{keys .m | first | list | sortAlpha}}`:                                              {"keys"},
		`{{define "x"}}{{if .a}}{{else}}{{values .m | uniq}}{{end}}{{end}}`:                   {"values"},
		`{{.expires | date "2006"}} {{(dict "a" (htmlDate .b)).a}}`:                           {"date", "htmlDate"},
		`{{mustToDate "2006" .y | durationRound}}`:                                            {"durationRound"},
		`{{printf "%p" .m}}`:                                                                  {"printf"},
		`{{mustRegexFind "` + strings.Repeat("a", maxPattern+1) + `" .a}}`:                    {"regexFind"},
	} {
		if _, err := Parse("test", source, SAPOperator); err != nil {
			t.Fatal(err)
		}
		var named []string
		for _, difference := range Differences(source) {
			named = append(named, difference.Function)
		}
		if !slices.Equal(want, named) {
			t.Errorf("%.80s: want the functions %q, got %q", source, want, named)
		}
	}
}
