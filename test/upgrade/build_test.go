//go:build upgrade

package upgrade

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
	"github.com/providerappstack/provider-appstack/test/needs"
)

// A build is one version of the project.
type build struct {
	// dir holds its source.
	dir string
	// command returns provider or appstack.
	command func(name string, args ...string) (*exec.Cmd, error)
}

var today = build{dir: needs.Checkout(), command: harness.Command}

// releases returns the commits in releases.txt, by their short hashes.
func releases(t *testing.T) map[string]string {
	t.Helper()
	list, err := os.ReadFile("releases.txt")
	must(t, err)
	commits := map[string]string{}
	for line := range strings.Lines(string(list)) {
		commit := strings.TrimSpace(line)
		if commit != "" && !strings.HasPrefix(commit, "#") {
			commits[fmt.Sprintf("%.7s", commit)] = commit
		}
	}
	if len(commits) == 0 {
		t.Fatal("releases.txt lists no commit")
	}
	return commits
}

// compiled has the commits that this run has built. Its lock keeps parallel tests from building one twice.
var compiled = struct {
	sync.Mutex
	commits map[string]bool
}{commits: map[string]bool{}}

// buildRelease builds in a folder that lasts, because Go's build cache goes by the path.
func buildRelease(t *testing.T, commit string) build {
	t.Helper()
	if _, err := run(today.dir, "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		harness.Missing(t, "this clone lacks the released commit "+commit+"; get the history with: git fetch --unshallow")
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	dir := filepath.Join(cache, "appstack", "releases", commit)
	compile(t, commit, dir)

	return build{dir: dir, command: func(name string, args ...string) (*exec.Cmd, error) {
		// Today's command brings the environment that keeps a provider away from real clouds.
		cmd, err := today.command(name, args...)
		if err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(dir, "bin", name)
		return cmd, nil
	}}
}

func compile(t *testing.T, commit, dir string) {
	t.Helper()
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.commits[commit] {
		return
	}
	if _, err := os.Stat(dir); err != nil {
		extract(t, commit, dir)
	}
	_, err := run(dir, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", "bin/", "./cmd/provider", "./cmd/appstack")
	must(t, err)
	compiled.commits[commit] = true
}

// extract renames last, so that an interrupted run leaves no partial source in dir.
func extract(t *testing.T, commit, dir string) {
	t.Helper()
	archive, err := run(today.dir, "git", "archive", "--format=zip", commit)
	must(t, err)
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	must(t, err)
	partial := dir + ".partial"
	must(t, os.RemoveAll(partial))
	must(t, os.CopyFS(partial, files))
	must(t, os.Rename(partial, dir))
}

func run(dir, program string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...) //nolint:noctx // It ends by itself.
	cmd.Dir = dir
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

func (b build) crds(tb testing.TB) []*apiextensionsv1.CustomResourceDefinition {
	tb.Helper()
	crds, err := sandbox.LoadCRDs(os.DirFS(filepath.Join(b.dir, "package", "crds")))
	must(tb, err)
	return crds
}

// manifests returns the objects in the build's files that match a pattern.
func (b build) manifests(tb testing.TB, pattern string) []*unstructured.Unstructured {
	tb.Helper()
	source := os.DirFS(b.dir)
	names, err := fs.Glob(source, pattern)
	must(tb, err)
	if len(names) == 0 {
		tb.Fatalf("%s has no %s", b.dir, pattern)
	}
	var all []*unstructured.Unstructured
	for _, name := range names {
		content, err := fs.ReadFile(source, name)
		must(tb, err)
		objects, err := sandbox.Decode(content)
		must(tb, err)
		all = append(all, objects...)
	}
	return all
}
