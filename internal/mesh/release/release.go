// Package release reads the charts and profiles of an Istio release, from its
// archive or its folder, and keeps downloaded ones. An archive is never unpacked to disk.
package release

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// A Chart is named by its folder under manifests/charts.
type Chart string

// The charts of an IstioOperator's components.
const (
	Base    Chart = "base"
	Istiod  Chart = "istio-control/istio-discovery"
	CNI     Chart = "istio-cni"
	Ztunnel Chart = "ztunnel"
	Ingress Chart = "gateways/istio-ingress"
	Egress  Chart = "gateways/istio-egress"
)

const (
	// DefaultsKey holds a chart's defaults since Istio 1.24, the oldest that we read.
	DefaultsKey = "_internal_defaults_do_not_set"
	oldest      = "1.24"
	maxQuoted   = 200
	// maxParsed is low because YAML takes a hundred times its size in memory.
	maxParsed = 1 << 20
)

var (
	versionForm = regexp.MustCompile(`^[1-9]\d{0,3}\.(0|[1-9]\d{0,3})\.(0|[1-9]\d{0,3})(-[0-9A-Za-z][0-9A-Za-z.-]{0,100})?$`)
	digestForm  = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)
	// parsed matches the files that are read as YAML when a release is loaded.
	parsed = regexp.MustCompile(`^profiles/[^/]*\.yaml$|/(Chart|values|requirements)\.(yaml|lock)$`)
)

// A Release does not change once it is read, so renders may share it.
type Release struct {
	// Version is empty if neither the charts nor their folder give one.
	Version string
	// SHA256 is the archive's digest, and empty for a folder.
	SHA256 string
	Charts map[Chart]*chart.Chart
	// Profiles has the spec of each profile, by name.
	Profiles map[string]tree.Map
}

// A Pin says which release is wanted. An empty field allows any.
type Pin struct {
	Version, SHA256 string
}

// Validate refuses a pin that no release could satisfy.
func (p Pin) Validate() error {
	switch {
	case p.SHA256 != "" && !digestForm.MatchString(p.SHA256):
		return fault.Invalidf("releaseSHA256 must be 64 hexadecimal digits, as sha256sum prints them")
	case p.Version == "":
		return nil
	case !versionForm.MatchString(p.Version):
		return fault.Invalidf("the version %q is not an Istio release; write all three numbers and no v, as in 1.30.3", text.Shorten(p.Version, maxQuoted))
	case !AtLeast(p.Version, oldest):
		return fault.Invalidf("Istio %s is too old; use %s or later", p.Version, oldest)
	default:
		return nil
	}
}

// AtLeast reports whether v is a version, and no older than least. Suffixes do not count.
func AtLeast(v, least string) bool {
	have, err := version.ParseGeneric(v)
	return err == nil && have.AtLeast(version.MustParseGeneric(least))
}

// Satisfy returns r if it is the pinned release. A release with no version gets the pin's.
// A folder has no digest to check.
func (r *Release) Satisfy(pin Pin) (*Release, error) {
	if err := pin.Validate(); err != nil {
		return nil, err
	}
	if pin.SHA256 != "" && r.SHA256 != "" && !strings.EqualFold(pin.SHA256, r.SHA256) {
		return nil, fault.Invalidf("the archive's SHA-256 is %s, but releaseSHA256 is %s; check that the digest is of this version's archive for this platform, and where the archive came from", r.SHA256, pin.SHA256)
	}
	pinned := *r
	pinned.Version = cmp.Or(pin.Version, r.Version)
	if r.Version != "" && r.Version != pinned.Version {
		return nil, fault.Invalidf("the release is Istio %s, but the version asked for is %s; change one of them", r.Version, pin.Version)
	}
	return &pinned, nil
}

// load builds a release from the files under manifests. folder is the name of the parent of manifests.
func load(folder string, files map[string][]byte) (*Release, error) {
	parsedSize := 0
	for name, content := range files {
		if parsed.MatchString(name) {
			parsedSize += len(content)
		}
	}
	if parsedSize > maxParsed {
		return nil, fault.Invalidf("the profiles and the charts' values are larger than the limit of %d MiB; use an Istio release", maxParsed>>20)
	}
	r := &Release{Charts: map[Chart]*chart.Chart{}, Profiles: map[string]tree.Map{}}
	for _, name := range tree.Keys(files) {
		if path.Dir(name) != "profiles" || path.Ext(name) != ".yaml" {
			continue
		}
		documents, err := tree.Parser{}.Parse(text.Decode(files[name]))
		if err != nil || len(documents) != 1 {
			return nil, fault.Invalidf("manifests/%s is not one YAML document; get the release again", name)
		}
		operator, _ := documents[0].Value().(tree.Map)
		r.Profiles[strings.TrimSuffix(path.Base(name), ".yaml")] = tree.Merge(tree.Get[tree.Map](operator, "spec"))
	}
	if r.Profiles["default"] == nil {
		return nil, errMissing("profiles/default.yaml")
	}
	for _, name := range []Chart{Base, Istiod, CNI, Ztunnel, Ingress, Egress} {
		loaded, err := loadChart(name, files)
		if err != nil {
			return nil, err
		}
		r.Charts[name] = loaded
	}
	if r.Charts[Istiod].Values[DefaultsKey] == nil {
		return nil, fault.Invalidf("the release is older than Istio %s; use a later one", oldest)
	}

	// Charts from Istio's source tree have the placeholder version 1.0.0.
	for _, v := range []string{r.Charts[Istiod].Metadata.Version, strings.TrimPrefix(folder, "istio-")} {
		if (Pin{Version: v}).Validate() == nil {
			r.Version = cmp.Or(r.Version, v)
		}
	}
	return r, nil
}

func loadChart(name Chart, files map[string][]byte) (*chart.Chart, error) {
	folder := "charts/" + string(name) + "/"
	if files[folder+"Chart.yaml"] == nil {
		return nil, errMissing(folder + "Chart.yaml")
	}
	var own []*archive.BufferedFile
	for _, file := range tree.Keys(files) {
		// Istio has no subcharts, and Helm would unpack one outside our limits.
		if within, ok := strings.CutPrefix(file, folder); ok && !strings.HasPrefix(within, "charts/") {
			own = append(own, &archive.BufferedFile{Name: within, Data: []byte(text.Decode(files[file]))})
		}
	}
	loaded, err := loader.LoadFiles(own)
	if err != nil {
		return nil, fault.Invalidf("cannot load the chart manifests/%s: %s; get the release again", folder, text.Shorten(err.Error(), maxQuoted))
	}
	return loaded, nil
}

func errMissing(file string) error {
	return fault.Invalidf("there is no manifests/%s; use an Istio release, istio-<version>-linux-amd64.tar.gz or its folder, not istioctl's archive or a Helm chart", file)
}
