// Package image builds container images from files, with no daemon. The same files give
// the same bytes.
package image

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"io"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/pkg/errors"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is numeric, so that a kubelet can tell that it is not root.
const user = "65532:65532"

// A Program is a static binary, and the other files that it needs, by their paths without
// the leading slash.
type Program struct {
	Name, Arch string
	Binary     []byte
	Files      map[string][]byte
}

// Image returns an image that runs the program, and trusts Mozilla's authorities.
func (p Program) Image() (v1.Image, error) {
	entrypoint := "usr/local/bin/" + p.Name
	files := map[string][]byte{entrypoint: p.Binary, "etc/ssl/certs/ca-certificates.crt": authorities()}
	maps.Copy(files, p.Files)

	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		header := &tar.Header{Name: name, Size: int64(len(files[name])), Mode: 0o444}
		if name == entrypoint {
			header.Mode = 0o555
		}
		if err := w.WriteHeader(header); err != nil {
			return nil, errors.Wrapf(err, "cannot add %s", name)
		}
		_, _ = w.Write(files[name]) // It goes to memory.
	}
	_ = w.Close()
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive.Bytes())), nil }, tarball.WithCompressedCaching)
	if err != nil {
		return nil, errors.Wrap(err, "cannot make the layer")
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: p.Arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/" + entrypoint}, User: user, Env: []string{"PATH=/usr/local/bin"}},
	})
	if err != nil {
		return nil, errors.Wrap(err, "cannot configure the image")
	}
	return mutate.AppendLayers(base, layer)
}

// authorities come from a module, so that go.sum pins them and the build machine adds none.
func authorities() []byte {
	var file []byte
	for root := range bundle.Roots() {
		// A file cannot say that a root is trusted only up to a date.
		if root.Constraint == nil {
			file = append(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return file
}
