package programs

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder returns a new folder that holds shell scripts.
func folder(t *testing.T, scripts map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	return dir
}

// index serves envtest's index and one archive, whose digest may be wrong.
func index(t *testing.T, intact bool) string {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range []string{"etcd", "kube-apiserver", "kubectl"} {
		must(t, files.WriteHeader(&tar.Header{Name: "controller-tools/envtest/" + name, Mode: 0o755}))
	}
	must(t, files.Close())
	must(t, zipped.Close())
	sum := sha512.Sum512(archive.Bytes())
	if !intact {
		sum[0]++
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/archive" {
			_, _ = w.Write(archive.Bytes())
			return
		}
		_, _ = fmt.Fprintf(w, "releases: {v%[1]s.1: {envtest-v%[1]s.1-%s-%s.tar.gz: {hash: '%x', selfLink: 'http://%s/archive'}}}", kubernetesVersion, runtime.GOOS, runtime.GOARCH, sum, r.Host)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEarlierFoldersWin(t *testing.T) {
	assets, path := folder(t, map[string]string{"etcd": ""}), folder(t, map[string]string{"etcd": "", "kube-apiserver": ""})
	got, err := (&Finder{Dirs: []string{"", assets, path}, Cache: t.TempDir(), IndexURL: index(t, false), Progress: io.Discard}).Kubernetes(t.Context())
	must(t, err)
	if diff := cmp.Diff(Kubernetes{Etcd: assets + "/etcd", APIServer: path + "/kube-apiserver"}, got); diff != "" {
		t.Errorf("programs (-want +got):\n%s", diff)
	}
}

func TestInstall(t *testing.T) {
	// The fifth argument is the prefix.
	const installs = `mkdir -p "$5/bin" && cp "$0" "$5/bin/etcd" && cp "$0" "$5/bin/kube-apiserver"`
	cases := map[string]struct {
		path   map[string]string
		intact bool
		want   string
	}{
		"Micromamba":      {path: map[string]string{"micromamba": installs}, want: "/kubernetes/bin/etcd"},
		"NoMicromamba":    {intact: true, want: "/envtest/"},
		"MicromambaFails": {path: map[string]string{"micromamba": installs + "; exit 1"}, intact: true, want: "/envtest/"},
		"DamagedDownload": {want: "put both on PATH"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var said strings.Builder
			f := &Finder{Dirs: []string{folder(t, tc.path)}, Cache: t.TempDir(), IndexURL: index(t, tc.intact), Progress: &said}
			k, err := f.Kubernetes(t.Context())
			if got := fmt.Sprint(k.Etcd, err); !strings.Contains(got, tc.want) || !strings.Contains(said.String(), "This happens once") {
				t.Fatalf("want %s, got %s, after:\n%s", tc.want, got, &said)
			}
			said.Reset()
			if again, _ := f.Kubernetes(t.Context()); err == nil && (again != k || said.Len() > 0) {
				t.Errorf("the second look found %+v, after:\n%s", again, &said)
			}
		})
	}
}
