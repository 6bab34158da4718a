package importer

import (
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"io"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/internal/cli/input"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const (
	helmSecretType = "helm.sh/release.v1" //nolint:gosec // It is a type of Secret.
	// maxRelease is several times the size of Istio's largest, which has the CRDs twice.
	maxRelease = 16 << 20

	baseChart    = "base"
	istiodChart  = "istiod"
	cniChart     = "cni"
	ztunnelChart = "ztunnel"
	gatewayChart = "gateway"
)

var secretKind = schema.GroupKind{Kind: "Secret"}

// A helmRelease is what the import reads of a release. Helm does not export its decoder.
type helmRelease struct {
	Chart struct {
		Metadata struct {
			Name    string `json:"name"`
			Version string `json:"version"`
		} `json:"metadata"`
		Values tree.Map `json:"values"`
	} `json:"chart"`
	// Config has the values that the user gave.
	Config   tree.Map `json:"config"`
	Manifest string   `json:"manifest"`

	// from is for messages about the release.
	from *object
	// objects are those of the manifest. Base's are left out, since its CRDs are large.
	objects []tree.Map
}

func (h *helmRelease) chart() string { return h.Chart.Metadata.Name }

// given returns the text that the user gave at the first of the paths that has any.
func (h *helmRelease) given(paths ...string) string { return firstText(h.Config, paths) }

// effective is like given, with the chart's defaults.
func (h *helmRelease) effective(paths ...string) string {
	return firstText(tree.Merge(tree.Get[tree.Map](h.Chart.Values, release.DefaultsKey), h.Config), paths)
}

func firstText(values tree.Map, paths []string) string {
	for _, path := range paths {
		if text := asText(tree.Get[any](values, path)); text != "" {
			return text
		}
	}
	return ""
}

// object returns the first object of a kind in the manifest, or nil.
func (h *helmRelease) object(kind string) tree.Map {
	if i := slices.IndexFunc(h.objects, func(o tree.Map) bool { return o["kind"] == kind }); i >= 0 {
		return h.objects[i]
	}
	return nil
}

// helmSecrets has the Secrets of each release in the input, by its namespace and name.
type helmSecrets map[string][]input.Resource

// record keeps a resource if it is one of Helm's Secrets, and reports whether it did.
func (s helmSecrets) record(resource input.Resource) bool {
	if kindOf(resource) != secretKind || tree.Read[string](resource.Node, "type") != helmSecretType {
		return false
	}
	key := tree.Read[string](resource.Node, "metadata.namespace") + "/" + helmLabel(resource, "name")
	s[key] = append(s[key], resource)
	return true
}

func helmLabel(secret input.Resource, key string) string {
	return tree.Read[string](secret.Node, "metadata.labels."+key)
}

// istioReleases returns the deployed revision of each release of one of Istio's charts.
func (s helmSecrets) istioReleases(r *run) []*helmRelease {
	var all []*helmRelease
	for _, key := range tree.Keys(s) {
		revisions := slices.SortedFunc(slices.Values(s[key]), func(a, b input.Resource) int { return cmp.Compare(helmRevision(b), helmRevision(a)) })
		if h := readDeployed(r, revisions); h != nil {
			all = append(all, h)
		}
	}
	return all
}

func helmRevision(secret input.Resource) int {
	number, _ := strconv.Atoi(helmLabel(secret, "version"))
	return number
}

// readDeployed returns nil, and says why, unless one of a release's revisions is deployed and is
// Istio's. The newest revision comes first.
func readDeployed(r *run, revisions []input.Resource) *helmRelease {
	deployed := slices.IndexFunc(revisions, func(secret input.Resource) bool { return helmLabel(secret, "status") == "deployed" })
	secret := revisions[max(deployed, 0)]
	o := &object{in: secret, run: r, source: source{GroupKind: schema.GroupKind{Kind: "Helm release"}, from: helm}}
	o.Namespace = tree.Read[string](secret.Node, "metadata.namespace")
	o.Name = helmLabel(secret, "name")
	if len(validation.IsDNS1123Label(o.Namespace)) > 0 || len(validation.IsDNS1123Subdomain(o.Name)) > 0 {
		o.failf("metadata", "needs the namespace and the labels that Helm gave it")
		return nil
	}
	h, err := decodeRelease(tree.Read[string](secret.Node, "data.release"))
	if err != nil {
		// The error is left out, because it can quote the release.
		o.warnf("data.release", "skipped, since it is not a release of up to %d MiB as Helm stores it", maxRelease>>20)
		return nil
	}
	h.from = o
	// Other projects have charts of these names too.
	hasIstiosLayout := h.Chart.Values[release.DefaultsKey] != nil
	known := slices.Contains([]string{baseChart, istiodChart, cniChart, ztunnelChart, gatewayChart}, h.chart())
	mentionsIstio := strings.Contains(h.Manifest, "operator.istio.io/component") || strings.Contains(h.Manifest, `part-of: "istio"`)
	switch usable := known && hasIstiosLayout; {
	case !usable && mentionsIstio:
		o.warnf("", "skipped, since only Istio's own charts base, istiod, cni, ztunnel and gateway are read, from 1.24 on; write the ControlPlane yourself, and observe first")
		return nil
	case !usable:
		o.notef("", "skipped, since its chart is not Istio's")
		return nil
	case deployed < 0:
		o.warnf("", "skipped, since no revision of it is deployed; finish its installation or roll it back first")
		return nil
	case deployed > 0:
		o.warnf("", "is read at revision %d, since a later one has failed or is under way; the dry run shows what that one has changed", helmRevision(secret))
	}
	if err := h.parseManifest(); err != nil {
		o.failf("data.release", "its manifest is not YAML")
		return nil
	}
	return h
}

// decodeRelease undoes Kubernetes' base64, and then Helm's base64 and gzip.
func decodeRelease(data string) (*helmRelease, error) {
	stored := base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, stored))
	if err != nil {
		return nil, err
	}
	encoded, err := io.ReadAll(io.LimitReader(unzipped, maxRelease))
	if err != nil {
		return nil, err
	}
	h := &helmRelease{}
	err = json.Unmarshal(encoded, h)
	return h, err
}

func (h *helmRelease) parseManifest() error {
	manifest := h.Manifest
	h.Manifest = ""
	if h.chart() == baseChart {
		return nil
	}
	documents, err := tree.Parser{}.Parse(manifest)
	for i := range documents {
		h.objects = append(h.objects, documents[i].Map())
	}
	return err
}
