package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

const (
	istioGroup      = "install.istio.io"
	istioKind       = "IstioOperator"
	istioNamespace  = "istio-system"
	ignoreReconcile = istioGroup + "/ignoreReconcile"
)

var (
	// releaseTag matches the version in an image's tag, which a vendor or a variant may follow.
	releaseTag = regexp.MustCompile(`^\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?`)
	notInName  = regexp.MustCompile(`[^a-z0-9]+`)
)

// istioSpec has the fields that the import reads. The whole spec is copied as well.
type istioSpec struct {
	Profile         string `json:"profile"`
	Namespace       string `json:"namespace"`
	DefaultRevision *bool  `json:"defaultRevision"`
	Components      struct {
		Ingress []istioGateway `json:"ingressGateways"`
		Egress  []istioGateway `json:"egressGateways"`
	} `json:"components"`
}

type istioGateway struct {
	Name    string `json:"name"`
	Enabled *bool  `json:"enabled"`
}

func convertIstio(o *object) {
	if strings.HasPrefix(o.Name, "installed-state") {
		o.notef("", "skipped, since it is istioctl's record of an installation; import the file that istioctl was given")
		return
	}
	read, ok := decodeSubset[istioSpec](o, "spec")
	if !ok {
		return
	}
	spec := convertSpellings(o, tree.Merge(tree.Read[tree.Map](o.in.Node, "spec")))
	delete(spec, "defaultRevision")
	spec = read.keepNamespace(o, spec)
	read.warnOfMerging(o, spec)

	ignored, _ := o.takeAnnotation(ignoreReconcile)
	metadata := o.metadata(o.anyNamespace())
	if metadata.Name == "" {
		metadata.Name = nameAfterFile(o)
	}
	namespace := cmp.Or(istioValue(spec, "global.istioNamespace"), istioNamespace)
	meta.SetExternalName(&metadata, namespace+"/"+cmp.Or(istioValue(spec, "revision"), asText(spec["revision"]), "default"))
	if ignored == "true" {
		meta.AddAnnotations(&metadata, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
		o.notef("metadata.annotations."+ignoreReconcile, "becomes %s; a paused resource shows no dry run either", meta.AnnotationKeyReconciliationPaused)
	}

	p := v1alpha1.ControlPlaneParameters{Version: istioVersion(o, spec), DefaultRevision: read.DefaultRevision}
	if len(spec) > 0 {
		checkIstioSpec(o, spec, p.Version)
		p.IstioOperator = &v1alpha1.IstioOperator{Raw: raw(spec).Raw}
	}
	if p.DefaultRevision == nil {
		p.DefaultRevision = o.defaultFromTag(cmp.Or(istioValue(spec, "revision"), asText(spec["revision"]), defaultRevision))
	}
	warnOfRevisionDefault(o, "spec.revision", spec)
	o.emitMesh(metadata, p)
}

func (o *object) emitMesh(metadata metav1.ObjectMeta, p v1alpha1.ControlPlaneParameters) {
	o.run.needs.rbac.Insert("rbac-mesh.yaml")
	o.needsTrust = "runs a mesh, which has power over its whole cluster"
	config := o.run.needs.config(o.run.config(), "kubernetes", metadata.Namespace)
	o.emit(v1alpha1.GroupVersion.WithKind("ControlPlane"), &v1alpha1.ControlPlane{
		ObjectMeta: metadata,
		Spec:       v1alpha1.ControlPlaneSpec{ManagedResourceSpec: o.managed(config, nil), ForProvider: p},
	}, origins{forProvider + ".istioOperator": "spec"})
}

// asText returns a value that users write either as text or as a number.
func asText(value any) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

func istioValue(spec tree.Map, path string) string {
	return cmp.Or(asText(tree.Get[any](spec, "unvalidatedValues."+path)), asText(tree.Get[any](spec, "values."+path)))
}

// nameAfterFile returns a name for an IstioOperator that has none, which istioctl accepts.
func nameAfterFile(o *object) string {
	file := filepath.Base(o.in.File())
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(strings.TrimSuffix(file, filepath.Ext(file))), "-"), "-"), "istio")
}

func istioVersion(o *object, spec tree.Map) string {
	path := "spec.tag"
	tag := asText(spec["tag"])
	if inValues := istioValue(spec, "global.tag"); inValues != "" {
		path = "spec.values.global.tag"
		tag = inValues
	}
	tagged := releaseTag.FindString(tag)
	version := o.run.IstioVersion
	switch {
	case version != "":
	case tagged != "" && release.Pin{Version: tagged}.Validate() == nil:
		version = tagged
	default:
		version = o.run.FallbackIstioVersion
		o.warnf("", "has no tag of Istio 1.24 or later, so the import assumes %s; if another version runs, give it as --istio-version, or managing the mesh will change its version", version)
	}
	if tag != "" && tagged != version {
		o.warnf(path, "keeps the images at %s under the charts of Istio %s; remove it, unless they are of that release", tag, version)
	}
	return version
}

// keepNamespace keeps istiod where the old operator put it, because spec.namespace is now ignored.
func (s istioSpec) keepNamespace(o *object, spec tree.Map) tree.Map {
	const path = "spec.namespace"
	const value = "global.istioNamespace"
	switch given := istioValue(spec, value); {
	case s.Namespace == "" || s.Namespace == cmp.Or(given, istioNamespace):
	case given == "" && s.Profile != "empty":
		o.warnf(path, "is repeated as values.%s, since only the old operator obeyed it; remove both if Istio runs in %s", value, istioNamespace)
		return tree.Merge(spec, tree.At("values."+value, s.Namespace))
	default:
		o.warnf(path, "only the old operator obeyed it; give each component that runs in %s that as its namespace", s.Namespace)
	}
	return spec
}

// warnOfMerging warns of the lists that the old operator merged with the profile's by name. They
// now replace the profile's.
func (s istioSpec) warnOfMerging(o *object, spec tree.Map) {
	profile := cmp.Or(s.Profile, "default")
	for _, side := range []struct {
		key, builtIn string
		listed       []istioGateway
		on           bool
	}{
		{"ingressGateways", "istio-ingressgateway", s.Components.Ingress, slices.Contains([]string{"default", "demo", "preview", "stable", "openshift"}, profile)},
		{"egressGateways", "istio-egressgateway", s.Components.Egress, profile == "demo"},
	} {
		path := "spec.components." + side.key
		if side.on && side.listed != nil && !slices.ContainsFunc(side.listed, func(g istioGateway) bool { return g.Name == side.builtIn }) {
			o.warnf(path, "the old operator merged this list with the profile's, and so also ran %s; the list now replaces the profile's, so add that gateway to keep managing it", side.builtIn)
		}
		for i, g := range side.listed {
			if g.Name == side.builtIn && g.Enabled == nil && !side.on {
				o.warnf(tree.Item(path, i), "the old operator merged this gateway with the profile's, which is off; it is now on unless it has enabled: false")
			}
		}
		if ports := "values.gateways." + side.builtIn + ".ports"; tree.Get[any](spec, ports) != nil {
			o.warnf("spec."+ports, "the old operator merged these with the profile's ports; they now replace them, so list every port that the gateway has")
		}
	}
	if profile == "demo" && tree.Get[any](spec, "meshConfig.extensionProviders") != nil {
		o.warnf("spec.meshConfig.extensionProviders", "the old operator merged these with the profile's; they now replace them, so list every one that is used")
	}
}

func leaveIstio(old []*object) []Step {
	deployments := sets.New[string]()
	for _, o := range old {
		// An operator that was installed for a revision is named after it.
		if revision := asText(tree.Read[any](o.in.Node, "spec.revision")); revision != "default" && len(validation.IsDNS1123Label(revision)) == 0 {
			deployments.Insert("istio-operator-" + revision)
		}
	}
	stop := Step{Text: "If Istio's operator runs, stop each Deployment of it that exists, and wait until its pods are gone; if only istioctl installed the mesh, skip this step and the next three:"}
	for _, name := range sets.List(deployments.Insert("istio-operator")) {
		stop.Commands = append(stop.Commands, fmt.Sprintf("kubectl -n istio-operator scale deployment %s --replicas 0", name))
	}
	return append([]Step{stop}, removalSteps(old, "IstioOperators", "the mesh")...)
}
