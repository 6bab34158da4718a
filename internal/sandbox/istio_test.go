package sandbox

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/providerappstack/provider-appstack/examples"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/sandbox/fakeistio"
)

func TestFindIstio(t *testing.T) {
	const version = "1.29.6"
	archive, err := fakeistio.Archive(version)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "istio.tar")
	if err := os.WriteFile(file, archive, 0o600); err != nil {
		t.Fatal(err)
	}
	mirror := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(file))))
	defer mirror.Close()

	for name, tc := range map[string]struct{ flag, description string }{
		"Archive":        {file, "the Istio release in " + file},
		"Download":       {mirror.URL + "/istio.tar", "the Istio release downloaded from " + mirror.Listener.Addr().String()},
		"FailedDownload": {mirror.URL + "/absent.tar", "the built-in stand-in"},
	} {
		t.Run(name, func(t *testing.T) {
			source, err := findIstio(t.Context(), Options{Examples: examples.FS, IstioRelease: tc.flag, Out: io.Discard})
			if err != nil {
				t.Fatal(err)
			}
			defer source.stop()
			if !strings.HasPrefix(source.description, tc.description) {
				t.Errorf("want the description %q, got %q", tc.description, source.description)
			}
			if _, err := new(release.Cache).Wait(t.Context(), source.url, release.Pin{Version: version}); err != nil {
				t.Errorf("the provider cannot get the release: %v", err)
			}
		})
	}
}
