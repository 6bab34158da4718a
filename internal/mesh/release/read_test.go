package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiotest"
)

const (
	current = "1.30.3"
	charts  = "istio-1.30.3/manifests/charts/"
)

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func wantInvalid(t *testing.T, err error, want string) {
	t.Helper()
	if !fault.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
		t.Errorf("want an Invalid fault with %q, got %v", want, err)
	}
}

func TestEveryFormGivesTheSameRelease(t *testing.T) {
	want, err := Open(istiotest.Folder(t, current))
	if err != nil || want.Version != current || len(want.Profiles) != 10 || len(want.Charts[Istiod].Templates) == 0 {
		t.Fatalf("%v: the folder gives %+v", err, want)
	}
	packed := istiotest.Archive(t, current,
		istiotest.File("./istio-1.30.3/bin/istioctl", "program"),
		istiotest.File(charts+"base/templates/._crds.yaml", "\x00\x05"),
		istiotest.Entry{Header: tar.Header{Name: "istio-1.30.3/samples/link", Typeflag: tar.TypeSymlink, Linkname: "../bin"}},
	)
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	plain, _ := io.ReadAll(unzipped)

	digests := map[string]string{filepath.Join(istiotest.Folder(t, current), "manifests"): ""}
	for name, content := range map[string][]byte{"a.tar.gz": packed, "a.tar": plain} {
		name = filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
		digests[name] = digest(content)
	}
	for name, sum := range digests {
		got, err := Open(name)
		want.SHA256 = sum
		if err != nil || !reflect.DeepEqual(want, got) {
			t.Errorf("%s gives another release, or %v", name, err)
		}
	}
}

func TestVersionComesFromTheCharts(t *testing.T) {
	versioned := istiotest.File(charts+string(Istiod)+"/Chart.yaml", "{apiVersion: v2, name: istiod, version: 1.31.0-rc.0}")
	if got, err := Read(bytes.NewReader(istiotest.Archive(t, current, versioned))); err != nil || got.Version != "1.31.0-rc.0" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadRefuses(t *testing.T) {
	one := func(header tar.Header) []byte { return istiotest.Pack(t, istiotest.Entry{Header: header}) }
	whole := istiotest.Archive(t, current)
	// Joined gzip streams unpack as one.
	var zeros bytes.Buffer
	zipped := gzip.NewWriter(&zeros)
	_, _ = zipped.Write(make([]byte, 1<<20))
	_ = zipped.Close()

	cases := map[string]struct {
		archive []byte
		want    string
	}{
		"Parent":       {one(tar.Header{Name: charts + "../../../../x"}), "leads out of the archive"},
		"Absolute":     {one(tar.Header{Name: "/manifests/charts/x"}), "leads out of the archive"},
		"SymbolicLink": {one(tar.Header{Name: charts + "x", Typeflag: tar.TypeSymlink, Linkname: "../../../x"}), "is a link"},
		"HardLink":     {one(tar.Header{Name: charts + "x", Typeflag: tar.TypeLink, Linkname: "x"}), "is a link"},
		"HugeEntry":    {one(tar.Header{Name: "bin/istioctl", Size: maxArchive + 1}), "limit of 256 MiB"},
		"Unpacks":      {append(bytes.Clone(whole), bytes.Repeat(zeros.Bytes(), 257)...), "limit of 256 MiB"},
		"KeepsTooMuch": {one(tar.Header{Name: charts + "x", Size: maxKept}), "limit of 64 MiB"},
		"WebPage":      {[]byte("<html>Sign in</html>"), "not a whole .tar.gz"},
		"CutShort":     {whole[:len(whole)-4], "not a whole .tar.gz"},
		"OnlyIstioctl": {one(tar.Header{Name: "istioctl"}), "there is no manifests/profiles/default.yaml"},
		"NoCharts":     {istiotest.Pack(t, istiotest.File("manifests/profiles/default.yaml", "spec: {}")), "there is no manifests/charts/base/Chart.yaml"},
		"TwoReleases":  {istiotest.Archive(t, current, istiotest.File("istio-1.29.6/manifests/charts/x", "")), "more than one release"},
		"Before124":    {istiotest.Archive(t, current, istiotest.File(charts+string(Istiod)+"/values.yaml", "defaults: {}")), "older than Istio 1.24"},
		"BrokenChart":  {istiotest.Archive(t, current, istiotest.File(charts+"base/values.yaml", "[")), "cannot load the chart manifests/charts/base/"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := Read(bytes.NewReader(tc.archive))
			wantInvalid(t, err, tc.want)
		})
	}
}

func TestFolderMayHoldNoLink(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(os.Mkdir(folder+"/charts", 0o700), os.Symlink("../x", folder+"/charts/x")); err != nil {
		t.Fatal(err)
	}
	_, err := Open(folder)
	wantInvalid(t, err, "manifests/charts/x is a link")
}

func TestSatisfy(t *testing.T) {
	sum := digest(nil)
	cases := map[string]struct {
		release Release
		pin     Pin
		want    string
	}{
		"Any":          {Release{Version: current}, Pin{}, ""},
		"UpperCase":    {Release{Version: current, SHA256: sum}, Pin{current, strings.ToUpper(sum)}, ""},
		"Unnamed":      {Release{}, Pin{Version: current}, ""},
		"OtherVersion": {Release{Version: "1.29.6"}, Pin{Version: current}, "the release is Istio 1.29.6, but the version asked for is 1.30.3"},
		"OtherDigest":  {Release{SHA256: sum}, Pin{SHA256: digest([]byte("x"))}, "the archive's SHA-256 is " + sum},
		"PathAsName":   {Release{}, Pin{Version: "1.30.3/../x"}, "not an Istio release"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := tc.release.Satisfy(tc.pin)
			if tc.want != "" {
				wantInvalid(t, err, tc.want)
			} else if diff := cmp.Diff(&Release{Version: current, SHA256: tc.release.SHA256}, got); diff != "" {
				t.Errorf("%v: -want, +got:\n%s", err, diff)
			}
		})
	}
}
