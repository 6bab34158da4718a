//go:build linux

package limits

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const (
	version   = "1.30.3"
	manifests = "istio-" + version + "/manifests/"
)

var archiveInputs = map[string]input{
	"ArchiveMiB": {
		prepare: archive(1<<20, "istio-"+version+"/bin/istioctl", "\x00"),
		usual:   25, most: 250, past: []int{256, 1 << 20}, refusal: "limit of 256 MiB",
	},
	"ArchiveKeptMiB": {
		prepare: archive(1<<20, manifests+"charts/base/files/large", "x"),
		usual:   1, most: 60, past: []int{64}, refusal: "limit of 64 MiB",
	},
	"ArchiveProfileKiB": {
		prepare: archive(1<<10, manifests+"profiles/large.yaml", "- a\n"),
		usual:   10, most: 850, past: []int{60 << 10}, refusal: "limit of 1 MiB",
	},
	"ArchiveValuesKiB": {
		prepare: archive(1<<10, manifests+"charts/base/requirements.yaml", "- a\n"),
		past:    []int{60 << 10}, refusal: "limit of 1 MiB",
	},
}

// archive is a release after one more file, of n units. Joined gzip streams unpack as
// one, so a unit is packed only once.
func archive(unit int, name, filling string) func(*testing.T, int) func() error {
	return func(t *testing.T, n int) func() error {
		t.Helper()
		var header bytes.Buffer
		must(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: name, Size: int64(n * unit), Format: tar.FormatGNU}))
		parts := []io.Reader{bytes.NewReader(zipped(t, header.String()))}
		content := zipped(t, strings.Repeat(filling, unit/len(filling)))
		for range n {
			parts = append(parts, bytes.NewReader(content))
		}
		parts = append(parts, bytes.NewReader(istiotest.Archive(t, version)))
		return func() error {
			_, err := release.Read(io.MultiReader(parts...))
			return err
		}
	}
}

func zipped(t *testing.T, content string) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, content)
	must(t, err)
	must(t, w.Close())
	return packed.Bytes()
}
