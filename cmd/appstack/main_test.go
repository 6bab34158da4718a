package main

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/lib/version"
)

// An outcome has a substring of each stream, and of the error. An empty string wants no output.
type outcome struct{ out, notes, err string }

func (o outcome) check(t *testing.T, stdin string, run func(context.Context, console) error) {
	t.Helper()
	var out, notes, failure strings.Builder
	if err := run(t.Context(), console{strings.NewReader(stdin), &out, &notes}); err != nil {
		failure.WriteString(err.Error())
	}
	for _, stream := range [][2]string{{o.out, out.String()}, {o.notes, notes.String()}, {o.err, failure.String()}} {
		if want, got := stream[0], stream[1]; !strings.Contains(got, want) || (want == "" && got != "") {
			t.Errorf("want %q, got %.500q", want, got)
		}
	}
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	example := regexp.MustCompile(`(?m)^\t(?:[^#\n]*\| )?appstack ([^|>\n]*)`)
	texts := map[string]string{"": description}
	for _, command := range newParser(t.Context()).Model.Children {
		texts[command.Name] = command.Detail
		for _, sub := range command.Children {
			texts[command.Name+" "+sub.Name] = sub.Detail
		}
	}
	for name, text := range texts {
		found := example.FindAllStringSubmatch(text, -1)
		if len(found) == 0 {
			t.Errorf("%q has no example", name)
		}
		for _, match := range found {
			if _, err := newParser(t.Context()).Parse(strings.Fields(match[1])); err != nil || !strings.HasPrefix(match[1], name) {
				t.Errorf("the example %q of %q: %v", match[1], name, err)
			}
		}
	}
}

func TestVersion(t *testing.T) {
	var out strings.Builder
	parser := newParser(t.Context())
	parser.Stdout = &out
	command, err := parser.Parse([]string{"version"})
	if err == nil {
		err = command.Run()
	}
	if err != nil || out.String() != version.Version+"\n" {
		t.Errorf("got %q and %v", out.String(), err)
	}
}
