package release

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
)

// smallest returns the fewest files that make a release.
func smallest() []istiotest.Entry {
	entries := []istiotest.Entry{
		istiotest.File("manifests/profiles/default.yaml", "spec: {}"),
		istiotest.File("manifests/charts/"+string(Istiod)+"/values.yaml", DefaultsKey+": {}"),
	}
	for _, name := range []Chart{Base, Istiod, CNI, Ztunnel, Ingress, Egress} {
		entries = append(entries, istiotest.File("manifests/charts/"+string(name)+"/Chart.yaml", "{name: a, version: 1.30.3}"))
	}
	return entries
}

// FuzzRead tries any bytes.
func FuzzRead(f *testing.F) {
	f.Add(istiotest.Pack(f, smallest()...))
	f.Add(plainTar(f, smallest()))
	f.Add(plainTar(f, []istiotest.Entry{istiotest.File("manifests/charts/"+strings.Repeat("ä", 200), "a")}))
	f.Fuzz(checkRead)
}

// FuzzEntry tries any entry in a valid archive, because random bytes seldom pass the checksums.
func FuzzEntry(f *testing.F) {
	f.Add("./manifests/charts/base/templates/a.yaml", byte(tar.TypeReg), "a: b")
	f.Add("manifests/charts/base/values.yaml", byte(tar.TypeReg), "a: &a [*a]")
	f.Add("manifests/charts/base/Chart.yaml", byte(tar.TypeReg), "{name: a, version: 1.0.0, dependencies: [null]}")
	f.Add("manifests/profiles/größe\n.yaml", byte(tar.TypeReg), "spec: [")
	f.Add("manifests/charts/base/../x", byte(tar.TypeSymlink), "")
	f.Fuzz(func(t *testing.T, name string, kind byte, content string) {
		entry := istiotest.File(name, content)
		entry.Typeflag = kind
		checkRead(t, plainTar(t, append(smallest(), entry)))
	})
}

func plainTar(tb testing.TB, entries []istiotest.Entry) []byte {
	tb.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, entry := range entries {
		entry.Size = int64(len(entry.Content))
		if err := archive.WriteHeader(&entry.Header); err != nil {
			tb.Skip("no archive has such an entry")
		}
		_, _ = archive.Write([]byte(entry.Content))
	}
	_ = archive.Close()
	return packed.Bytes()
}

func checkRead(t *testing.T, archive []byte) {
	t.Helper()
	r, err := Read(bytes.NewReader(archive))
	if err != nil {
		if !fault.Is(err, fault.Invalid) || len(err.Error()) > 2500 || strings.Contains(err.Error(), "\n") {
			t.Fatalf("want an Invalid fault of one short line, got %q", err)
		}
		return
	}
	if r.SHA256 != digest(archive) || len(r.Charts) != 6 || r.Profiles["default"] == nil {
		t.Fatalf("accepted %+v", r)
	}
	for _, chart := range r.Charts {
		for _, file := range slices.Concat(chart.Templates, chart.Files) {
			if !fs.ValidPath(strings.ToValidUTF8(file.Name, "x")) {
				t.Fatalf("kept %q", file.Name)
			}
		}
	}
}
