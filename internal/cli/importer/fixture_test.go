package importer

import (
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
)

// A conversion is a file, and what its import is to give.
type conversion struct {
	file    string
	options Options

	// made are the manifests, as kind namespace/name. With none, there is to be one.
	made []string
	// fields has YAML by path, in the last manifest unless its title and a space go first.
	fields map[string]string
	// warnings has a part of each warning in turn. notes and steps are parts of some.
	warnings, notes, steps []string
	// notInSteps is in no step.
	notInSteps string
	// fault has parts of the error.
	fault []string
}

func readText(t *testing.T, file string) []input.Resource {
	t.Helper()
	resources, err := input.Read("dir/My_Mesh.yaml", strings.NewReader(file), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	return resources
}

func checkAll(t *testing.T, cases map[string]conversion) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			tc.options.FallbackIstioVersion = "1.30.3"
			result, err := Import(t.Context(), readText(t, tc.file), tc.options)
			switch {
			case (err != nil) != (tc.fault != nil):
				t.Fatalf("want the fault %q, got %v", tc.fault, err)
			case err != nil:
				checkParts(t, err.Error(), tc.fault)
			default:
				tc.checkManifests(t, result)
				tc.checkWords(t, result)
			}
		})
	}
}

// checkParts wants the parts in their order.
func checkParts(t *testing.T, whole string, parts []string) {
	t.Helper()
	rest := whole
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("want %q, in its turn, in:\n%s", part, whole)
		}
	}
}

func (tc conversion) checkManifests(t *testing.T, result *Result) {
	t.Helper()
	made := []string{}
	for _, u := range result.Manifests {
		made = append(made, titleOf(u.GetKind(), u.GetNamespace(), u.GetName()))
	}
	if tc.made == nil && len(made) != 1 || tc.made != nil && !slices.Equal(tc.made, made) {
		t.Fatalf("want the manifests %q, got %q", tc.made, made)
	}
	for key, document := range tc.fields {
		i, path := len(made)-1, key
		if cut := strings.LastIndex(key, " "); cut >= 0 {
			i, path = slices.Index(made, key[:cut]), key[cut+1:]
		}
		var want, got any
		value, _ := fieldpath.Pave(result.Manifests[i].Object).GetValue(path)
		encoded, _ := yaml.Marshal(value)
		if yaml.Unmarshal([]byte(document), &want) != nil || yaml.Unmarshal(encoded, &got) != nil {
			t.Fatalf("%s: not YAML", key)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", key, diff)
		}
	}
}

func (tc conversion) checkWords(t *testing.T, result *Result) {
	t.Helper()
	var warnings, notes, steps []string
	for _, note := range result.Notes {
		if note.Warning {
			warnings = append(warnings, note.Text)
		} else {
			notes = append(notes, note.Text)
		}
	}
	for _, step := range result.Steps {
		steps = append(append(steps, step.Text), step.Commands...)
	}
	if len(warnings) != len(tc.warnings) {
		t.Fatalf("want the warnings %q, got:\n%s", tc.warnings, strings.Join(warnings, "\n"))
	}
	for i, warning := range warnings {
		checkParts(t, warning, tc.warnings[i:i+1])
	}
	checkParts(t, strings.Join(notes, "\n"), tc.notes)
	allSteps := strings.Join(steps, "\n")
	checkParts(t, allSteps, tc.steps)
	if tc.notInSteps != "" && strings.Contains(allSteps, tc.notInSteps) {
		t.Errorf("want no %q in:\n%s", tc.notInSteps, allSteps)
	}
}

func list(items ...string) []string { return append([]string{}, items...) }

type fields = map[string]string
