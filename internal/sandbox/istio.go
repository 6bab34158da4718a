package sandbox

import (
	"archive/tar"
	"cmp"
	"context"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	mesh "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// connectTimeout is short, since a machine with no network should soon be told so.
const connectTimeout = 4 * time.Second

// An istioSource is where the example mesh gets its release.
type istioSource struct {
	// releases is the provider's too, so an archive is fetched once.
	releases *release.Cache
	url      string
	// version replaces the example's, if the release says what it is.
	version string
	// missing is why there is no release.
	missing error
	server  *httptest.Server
}

// findIstio takes a folder, an archive or a URL. Only a bad local one is an error.
func findIstio(ctx context.Context, o Options) (*istioSource, error) {
	if o.IstioRelease != "" && !strings.Contains(o.IstioRelease, "://") {
		return serveIstio(o.IstioRelease)
	}
	s := &istioSource{url: cmp.Or(o.IstioRelease, release.DefaultURL), releases: &release.Cache{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
	}}}
	var pin release.Pin
	if strings.Contains(s.url, release.Placeholder) {
		examples, err := Load(o.Examples)
		if err != nil {
			return nil, err
		}
		for _, u := range examples {
			if isMesh(u) {
				pin.Version, _, _ = unstructured.NestedString(u.Object, "spec", "forProvider", "version")
			}
		}
		s.releases.Folder = release.UserFolder()
	}
	say(o.Out, "Getting Istio's release")
	found, err := s.releases.Wait(ctx, s.url, pin)
	if s.missing = err; err == nil {
		s.version = found.Version
	} else if ctx.Err() == nil {
		say(o.Out, "Leaving the mesh out: %v\nTo have it, give a release's folder, archive or mirror as --istio-release (with make, as ISTIO_RELEASE).", err)
	}
	return s, ctx.Err()
}

// serveIstio puts a local release on loopback, since a config takes only a URL.
func serveIstio(name string) (*istioSource, error) {
	found, err := release.Open(name)
	if err != nil {
		return nil, errors.Wrap(err, "cannot use --istio-release")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if found.SHA256 != "" {
			http.ServeFile(w, r, name)
			return
		}
		// The provider reports an archive that is cut short.
		_ = packManifests(tar.NewWriter(w), name)
	}))
	return &istioSource{url: server.URL + "/istio.tar.gz", version: found.Version, server: server}, nil
}

// packManifests takes a folder that is, or holds, manifests.
func packManifests(archive *tar.Writer, folder string) error {
	if _, err := os.Stat(filepath.Join(folder, "manifests")); err == nil {
		folder = filepath.Join(folder, "manifests")
	}
	files := os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: "manifests/" + name, Size: int64(len(content))})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		return err
	})
	return cmp.Or(err, archive.Close())
}

func (s *istioSource) stop() {
	if s.server != nil {
		s.server.Close()
	}
}

func isMesh(u *unstructured.Unstructured) bool { return u.GroupVersionKind().Group == mesh.Group }

// leavesOut holds for an example that needs the release, if there is none.
func (s *istioSource) leavesOut(u *unstructured.Unstructured) bool {
	return s.missing != nil && isMesh(u)
}

// connect points an example at the release.
func (s *istioSource) connect(u *unstructured.Unstructured) error {
	switch {
	case u.GetKind() == v1alpha1.ClusterProviderConfigKind:
		return unstructured.SetNestedField(u.Object, s.url, "spec", "istio", "releaseURL")
	case isMesh(u) && s.version != "":
		return unstructured.SetNestedField(u.Object, s.version, "spec", "forProvider", "version")
	default:
		return nil
	}
}
