//go:build real

package istioctl_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkg/errors"
	"sigs.k8s.io/yaml"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/cli/manifest"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
	"github.com/providerappstack/provider-appstack/test/needs"
)

// version is that of the charts, and must be that of istioctl.
const version = "1.30.3"

// objects are by kind, namespace and name, with JSON's numbers.
type objects = map[string]tree.Map

// programs are istioctl and our renderer, on the same charts.
type programs struct {
	istioctl string
	// folder has the release.
	folder  string
	release *release.Release
}

// newPrograms skips the test without istioctl. The CRDs are most of a render's cost, and depend on
// almost no value, so they can be left out.
func newPrograms(t *testing.T, withCRDs bool) *programs {
	t.Helper()
	p := &programs{istioctl: needs.Path(t, "ISTIOCTL", "the binary of istioctl "+version), folder: filepath.Join(t.TempDir(), "istio-"+version)}
	must(t, os.CopyFS(p.folder, os.DirFS(istiotest.Folder(t, version))))
	if !withCRDs {
		must(t, os.Remove(filepath.Join(p.folder, "manifests/charts/base/templates/crds.yaml")))
	}
	var err error
	p.release, err = release.Open(p.folder)
	must(t, err)
	return p
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs istioctl among the given files, with no cluster and none of the user's settings. It
// returns its output, or else why it refused.
func (p *programs) run(t *testing.T, files map[string]string, args ...string) (output, refusal string) {
	t.Helper()
	home := t.TempDir()
	files["kubeconfig"] = ""
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(home, name), []byte(content), 0o600))
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), p.istioctl, args...)
	cmd.Dir = home
	cmd.Env = []string{"HOME=" + home, "KUBECONFIG=" + filepath.Join(home, "kubeconfig"), "GOGC=400"}
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err := cmd.Run()
	if errors.As(err, new(*exec.ExitError)) {
		return "", err.Error() + ": " + stderr.String()
	}
	must(t, err)
	return stdout.String(), ""
}

// generate runs istioctl manifest generate.
func (p *programs) generate(t *testing.T, file string) (all objects, refusal string) {
	t.Helper()
	output, refusal := p.run(t, map[string]string{"spec.yaml": file}, "manifest", "generate", "-f", "spec.yaml",
		"--log_target", "stderr", "--manifests", filepath.Join(p.folder, "manifests"))
	all = objects{}
	for document := range strings.SplitSeq(output, "\n---\n") {
		var object tree.Map
		must(t, yaml.Unmarshal([]byte(document), &object))
		if object != nil {
			all[keyOf(object)] = object
		}
	}
	return all, refusal
}

func keyOf(object tree.Map) string {
	text := func(path string) string { return asText(tree.Get[any](object, path)) }
	return text("kind") + "/" + text("metadata.namespace") + "/" + text("metadata.name")
}

// render makes the calls of appstack render. adjust sets the options.
func (p *programs) render(t *testing.T, file string, adjust func(*render.Spec)) (objects, render.Findings) {
	t.Helper()
	resources, err := input.Read("spec.yaml", strings.NewReader(file), manifest.Limits())
	must(t, err)
	installs, err := manifest.Find("spec.yaml", resources)
	must(t, err)
	spec, err := installs[0].Spec()
	must(t, err)
	adjust(&spec)
	mesh, err := render.Render(t.Context(), spec, p.release, render.Cluster{})
	var findings render.Findings
	if errors.As(err, &findings) {
		return nil, findings
	}
	must(t, err)

	all := objects{}
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			encoded, err := json.Marshal(o.Object)
			must(t, err)
			var object tree.Map
			must(t, json.Unmarshal(encoded, &object))
			all[keyOf(object)] = object
		}
	}
	return all, nil
}

// harm returns why istiod would drop the mesh config among some objects, or exit on their values or
// templates. kube-inject reads those with istiod's own code, and with these files needs no cluster.
func (p *programs) harm(t *testing.T, all objects) string {
	t.Helper()
	files := map[string]string{"mesh": "{}", "values": "{}", "config": "templates: {sidecar: ''}"}
	found := false
	for key, object := range all {
		for name := range files {
			if document := tree.Get[string](object, "data."+name); document != "" && strings.HasPrefix(key, "ConfigMap/") {
				files[name] = document
				found = true
			}
		}
	}
	if !found {
		return ""
	}
	files["no-pod.yaml"] = "{apiVersion: v1, kind: ConfigMap, metadata: {name: none}}"
	_, refusal := p.run(t, files, "kube-inject", "--revision", "default", "-f", "no-pod.yaml",
		"--meshConfigFile", "mesh", "--valuesFile", "values", "--injectConfigFile", "config")
	return refusal
}
