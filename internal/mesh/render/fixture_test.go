package render_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/common"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const (
	current  = "1.30.3"
	previous = "1.29.6"
)

// releases are shared by parallel tests, as they are by a provider's workers.
var releases sync.Map

func open(t *testing.T, version string) *release.Release {
	t.Helper()
	folder := istiotest.Folder(t, version)
	found, _ := releases.Load(version)
	if rel, ok := found.(*release.Release); ok {
		return rel
	}
	rel, err := release.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	releases.Store(version, rel)
	return rel
}

func parse(t *testing.T, source string) any {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(source), &value); err != nil {
		t.Fatalf("%v in %s", err, source)
	}
	return value
}

// An input is a spec in YAML, with the other arguments of a render.
type input struct {
	spec            string
	defaultRevision *bool
	force, running  bool
	tolerated       render.Findings
	cluster         render.Cluster
	// version overrides the version of the current release.
	version string
}

// withoutCRDs saves most of a render's time. Only the tests of whole files need the CRDs.
func withoutCRDs(t *testing.T) *release.Release {
	t.Helper()
	rel := *open(t, current)
	base := *rel.Charts[release.Base]
	base.Templates = slices.DeleteFunc(slices.Clone(base.Templates), func(f *common.File) bool { return f.Name == "templates/crds.yaml" })
	rel.Charts = maps.Clone(rel.Charts)
	rel.Charts[release.Base] = &base
	return &rel
}

func (in input) render(t *testing.T) (*render.Mesh, error) {
	t.Helper()
	rel := withoutCRDs(t)
	if in.version != "" {
		rel.Version = in.version
	}
	operator, err := json.Marshal(parse(t, in.spec))
	if err != nil {
		t.Fatal(err)
	}
	return render.Render(t.Context(), render.Spec{Operator: operator, DefaultRevision: in.defaultRevision, Force: in.force, Running: in.running, Tolerated: in.tolerated}, rel, in.cluster)
}

func (in input) mustRender(t *testing.T) *render.Mesh {
	t.Helper()
	mesh, err := in.render(t)
	if err != nil {
		t.Fatal(err)
	}
	return mesh
}

// objects returns a mesh's objects by kind/name, with JSON's numbers.
func objects(t *testing.T, mesh *render.Mesh) map[string]any {
	t.Helper()
	all := map[string]any{}
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			// The copy panics on a type that an unstructured object may not hold.
			encoded, err := json.Marshal(o.DeepCopy().Object)
			var object any
			if err != nil || json.Unmarshal(encoded, &object) != nil {
				t.Fatalf("cannot encode %s: %v", o.GetName(), err)
			}
			all[o.GetKind()+"/"+o.GetName()] = object
		}
	}
	return all
}

// lookUp follows steps that are separated by spaces. In a list a step is an item's name.
// A string with more steps to go is read as YAML, and pod is short for a pod's spec.
func lookUp(t *testing.T, node any, path string) any {
	t.Helper()
	for step := range strings.FieldsSeq(strings.Replace(path, " pod ", " spec template spec ", 1)) {
		if s, ok := node.(string); ok {
			node = parse(t, s)
		}
		list, _ := node.([]any)
		m, _ := node.(tree.Map)
		node = m[step]
		for _, item := range list {
			if m, _ := item.(tree.Map); fmt.Sprint(m["name"]) == step {
				node = item
			}
		}
	}
	return node
}

// checkFindings wants, in order, findings that begin with the given texts.
func checkFindings(t *testing.T, want []string, got render.Findings) {
	t.Helper()
	var prefixes []string
	for i, line := range got.Lines() {
		if i < len(want) && strings.HasPrefix(line, want[i]) {
			line = want[i]
		}
		prefixes = append(prefixes, line)
	}
	if diff := cmp.Diff(want, prefixes); diff != "" {
		t.Errorf("findings: -want, +got:\n%s\n%v", diff, got)
	}
}

// A renderCase wants YAML at paths of the objects, and exactly some warnings.
type renderCase struct {
	input
	want     map[string]string
	warnings []string
}

func runCases(t *testing.T, cases map[string]renderCase) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mesh := tc.mustRender(t)
			all := objects(t, mesh)
			for path, want := range tc.want {
				if diff := cmp.Diff(parse(t, want), lookUp(t, all, path)); diff != "" {
					t.Errorf("%s: -want, +got:\n%s", path, diff)
				}
			}
			checkFindings(t, tc.warnings, mesh.Warnings)
		})
	}
}
