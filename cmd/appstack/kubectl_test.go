package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommandFirst(t *testing.T) {
	cases := map[string]struct{ given, want string }{
		"Nothing":        {"", ""},
		"AlreadyFirst":   {"catalog -n a", "catalog -n a"},
		"EachSpelling":   {"-n a --context=b -nc -A catalog xsuaa", "catalog -n a --context=b -nc -A xsuaa"},
		"ValueIsCommand": {"-n catalog orphans", "orphans -n catalog"},
		"NoValue":        {"-n", "-n"},
		"UnknownCommand": {"-n a catalogue", "catalogue -n a"},
		"OtherFlag":      {"--version", "--version"},
	}
	root := newParser(t.Context()).Model.Node
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(tc.want, strings.Join(commandFirst(root, strings.Fields(tc.given)), " ")); diff != "" {
				t.Error(diff)
			}
		})
	}
}
