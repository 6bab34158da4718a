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

// A conversion is a file, with the wanted result of importing it.
type conversion struct {
	file    string
	options Options

	// made lists the manifests as kind namespace/name. If it is nil, any one manifest is wanted.
	made []string
	// fields has YAML by path. A path is in the last manifest, unless a title and a space come first.
	fields map[string]string
	// warnings has a substring of each warning, in order. notes and steps have substrings of some.
	warnings, notes, steps []string
	// notInSteps is in no step.
	notInSteps string
	// err has substrings of the error.
	err []string
}

func readText(t *testing.T, file string) []input.Resource {
	t.Helper()
	resources, err := input.Read("dir/My_Mesh.yaml", strings.NewReader(file), Limits())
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
			case (err != nil) != (tc.err != nil):
				t.Fatalf("want the error %q, got %v", tc.err, err)
			case err != nil:
				checkParts(t, err.Error(), tc.err)
			default:
				tc.checkManifests(t, result)
				tc.checkMessages(t, result)
			}
		})
	}
}

// checkParts wants the parts in their order.
func checkParts(t *testing.T, whole string, parts []string) {
	t.Helper()
	rest := whole
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		rest = after
		if !found {
			t.Fatalf("want %q, in its turn, in:\n%s", part, whole)
		}
	}
}

func (tc conversion) checkManifests(t *testing.T, result *Result) {
	t.Helper()
	made := []string{}
	var objects []map[string]any
	for _, m := range result.Manifests {
		u := (&output{encoded: m.JSON}).decode()
		objects = append(objects, u.Object)
		made = append(made, titleOf(u.GetKind(), u.GetNamespace(), u.GetName()))
	}
	ok := slices.Equal(tc.made, made)
	if tc.made == nil {
		ok = len(made) == 1
	}
	if !ok {
		t.Fatalf("want the manifests %q, got %q", tc.made, made)
	}
	for key, document := range tc.fields {
		i := len(made) - 1
		path := key
		if cut := strings.LastIndex(key, " "); cut >= 0 {
			i = slices.Index(made, key[:cut])
			path = key[cut+1:]
		}
		var want, got any
		value, _ := fieldpath.Pave(objects[i]).GetValue(path)
		encoded, _ := yaml.Marshal(value)
		if yaml.Unmarshal([]byte(document), &want) != nil || yaml.Unmarshal(encoded, &got) != nil {
			t.Fatalf("%s: not YAML", key)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: -want, +got:\n%s", key, diff)
		}
	}
}

func (tc conversion) checkMessages(t *testing.T, result *Result) {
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
		steps = append(steps, step.Text)
		steps = append(steps, step.Commands...)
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
