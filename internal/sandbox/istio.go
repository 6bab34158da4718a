package sandbox

import (
	"archive/tar"
	"cmp"
	"context"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	mesh "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/sandbox/fakeistio"
)

// connectTimeout is short, so that a machine with no network soon gets the stand-in.
const connectTimeout = 4 * time.Second

// An istioSource is where the example mesh gets its release.
type istioSource struct {
	// description tells the user which release it is.
	description string
	url         string
	// version replaces the example's version, unless it is empty.
	version string
	// releases is shared with the provider, so that an archive is downloaded once.
	releases *release.Cache
	// server serves a local release on loopback, since a provider config takes only a URL.
	server *httptest.Server
}

// findIstio returns the release that the options name. If that cannot be downloaded, it
// returns the built-in stand-in. A local release that cannot be read is an error.
func findIstio(ctx context.Context, o Options) (*istioSource, error) {
	if o.IstioRelease != "" && !strings.Contains(o.IstioRelease, "://") {
		return serveLocalIstio(o.IstioRelease)
	}
	examples, err := Load(o.Examples)
	if err != nil {
		return nil, err
	}
	say(o.Out, "Getting Istio's release")
	source, err := downloadIstio(ctx, cmp.Or(o.IstioRelease, release.DefaultURL), meshVersion(examples))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		say(o.Out, "Falling back to the built-in stand-in: %v", err)
		return serveFakeIstio(), nil
	}
	return source, nil
}

func meshVersion(examples []*unstructured.Unstructured) string {
	for _, u := range examples {
		if isMesh(u) {
			version, _, _ := unstructured.NestedString(u.Object, "spec", "forProvider", "version")
			return version
		}
	}
	return ""
}

// downloadIstio uses version only if the URL has a placeholder for it.
func downloadIstio(ctx context.Context, urlPattern, version string) (*istioSource, error) {
	releases := &release.Cache{Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
	}}
	var pin release.Pin
	if strings.Contains(urlPattern, release.Placeholder) {
		pin.Version = version
		releases.Folder = release.UserFolder()
	}
	found, err := releases.Wait(ctx, urlPattern, pin)
	if err != nil {
		return nil, err
	}
	// Only the host is shown, since the rest of a URL may hold credentials.
	address, err := url.Parse(strings.ReplaceAll(urlPattern, release.Placeholder, version))
	if err != nil {
		return nil, err
	}
	return &istioSource{description: "the Istio release downloaded from " + address.Host, url: urlPattern, version: found.Version, releases: releases}, nil
}

// serveFakeIstio serves the stand-in under every version, so that the user can try an upgrade.
func serveFakeIstio() *istioSource {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		archive, err := fakeistio.Archive(path.Base(r.URL.Path))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_, _ = w.Write(archive) //nolint:gosec // It is a tar archive, on loopback.
	}))
	return &istioSource{
		description: "the built-in stand-in for Istio. For Istio's own charts, give a release's folder, archive or mirror as --istio-release (with make, as ISTIO_RELEASE)",
		url:         server.URL + "/" + release.Placeholder,
		server:      server,
	}
}

// serveLocalIstio serves a release's folder or archive.
func serveLocalIstio(name string) (*istioSource, error) {
	found, err := release.Open(name)
	if err != nil {
		return nil, errors.Wrap(err, "cannot use --istio-release")
	}
	isArchive := found.SHA256 != ""
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isArchive {
			http.ServeFile(w, r, name)
			return
		}
		// An error cuts the archive short, which the provider reports.
		_ = packManifests(tar.NewWriter(w), name)
	}))
	return &istioSource{description: "the Istio release in " + name, url: server.URL + "/istio.tar.gz", version: found.Version, server: server}, nil
}

// packManifests archives a release's manifests folder. It takes that folder or its parent.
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
	if err != nil {
		return err
	}
	return archive.Close()
}

func (s *istioSource) stop() {
	if s.server != nil {
		s.server.Close()
	}
}

func isMesh(u *unstructured.Unstructured) bool { return u.GroupVersionKind().Group == mesh.Group }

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
