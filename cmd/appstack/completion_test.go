package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCompletions(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("mesh.yaml", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct{ line, want string }{
		"Command":    {"appstack orp", "orphans"},
		"Flag":       {"appstack orphans --del", "--delete"},
		"Enum":       {"appstack catalog -o ", "json table yaml"},
		"Argument":   {"appstack completion ", "bash fish zsh"},
		"File":       {"appstack render -f me", "mesh.yaml"},
		"Kubeconfig": {"appstack catalog --kubeconfig me", "mesh.yaml"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Setenv(lineVariable, tc.line)
			var out strings.Builder
			parser := newParser(t.Context())
			parser.Stdout = &out
			if err := printCompletions(parser); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(strings.Fields(tc.want), slices.Sorted(strings.FieldsSeq(out.String()))); diff != "" {
				t.Error(diff)
			}
		})
	}
}
