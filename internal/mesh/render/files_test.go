package render_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	cliinput "github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/manifest"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

func eachFile(t *testing.T, pattern string, test func(t *testing.T, file string)) {
	t.Helper()
	files, err := filepath.Glob(istiotest.Path(t, pattern))
	if err != nil || len(files) == 0 {
		t.Fatalf("no file is %s: %v", pattern, err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			test(t, file)
		})
	}
}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// renderLayers renders files that are merged in order.
func renderLayers(t *testing.T, version string, layers ...[]byte) *render.Mesh {
	t.Helper()
	install := &manifest.Install{}
	for _, layer := range layers {
		resources, err := cliinput.Read("layer", bytes.NewReader(layer), manifest.Limits())
		if err != nil {
			t.Fatal(err)
		}
		found, err := manifest.Find("layer", resources)
		if err != nil {
			t.Fatal(err)
		}
		install.Merge(found[0])
	}
	spec, err := install.Spec()
	if err != nil {
		t.Fatal(err)
	}
	mesh, err := render.Render(t.Context(), spec, open(t, version), render.Cluster{})
	if err != nil {
		t.Fatal(err)
	}
	return mesh
}

// Each golden file has some of the objects that istioctl makes of its spec.
func TestGoldenPairs(t *testing.T) {
	placeholders := []byte("spec: {hub: registry.istio.io/testing, tag: latest}")
	ignoreVersions := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "app.kubernetes.io/version" || key == "helm.sh/chart" })
	eachFile(t, "golden/*.golden.yaml", func(t *testing.T, golden string) {
		t.Helper()
		got := objects(t, renderLayers(t, current, placeholders, readFile(t, strings.Replace(golden, ".golden.", ".", 1))))
		compared := 0
		for document := range strings.SplitSeq(string(readFile(t, golden)), "\n---\n") {
			want, _ := parse(t, document).(tree.Map)
			if want == nil {
				continue
			}
			compared++
			key := tree.Get[string](want, "kind") + "/" + tree.Get[string](want, "metadata.name")
			if diff := cmp.Diff(want, got[key], ignoreVersions); diff != "" {
				t.Errorf("%s: -istioctl, +ours:\n%s", key, diff)
			}
		}
		if compared == 0 {
			t.Error("the golden file has no objects")
		}
	})
}

func TestUsersFilesRender(t *testing.T) {
	for _, version := range []string{previous, current} {
		t.Run(version, func(t *testing.T) {
			eachFile(t, "operators/*.yaml", func(t *testing.T, file string) {
				t.Helper()
				// This placeholder is in a trust domain, where istiod would not take it.
				mesh := renderLayers(t, version, bytes.ReplaceAll(readFile(t, file), []byte("PROJECT_ID"), []byte("project")))
				if len(objects(t, mesh)) == 0 {
					t.Error("there are no objects")
				}
				for _, warning := range mesh.Warnings {
					if strings.Contains(warning.Path, "overlays") || strings.Contains(warning.Message, "unknown field") {
						t.Errorf("part of the file is lost: %s", warning)
					}
				}
			})
		})
	}
}
