// Package render turns an IstioOperator's spec into the objects that istioctl would
// install. It is a pure function of the spec, a release and two facts about the cluster.
package render

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiod"
	"github.com/providerappstack/provider-appstack/internal/mesh/overlay"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// A Spec is what to render.
type Spec struct {
	// Operator is an IstioOperator's spec. An empty one means the default profile.
	Operator json.RawMessage
	// DefaultRevision makes this revision serve the pods and config that name no revision. If it
	// is nil, it is true when the spec has no revision.
	DefaultRevision *bool
	// Force turns validation errors into warnings, except those that are Harmful.
	Force bool
	// Running says that a mesh already runs on this spec. It turns all validation errors into warnings.
	Running bool
	// Tolerated are the warnings of the spec that runs. Force applies to these alone.
	Tolerated Findings
}

// A Cluster holds the facts about the target cluster that affect a render. The zero Cluster is
// a typical one.
type Cluster struct {
	// Version is the API server's whole gitVersion, whose suffix identifies GKE.
	Version string
	// NoProjectedTokens is set when discovery does not list serviceaccounts/token.
	NoProjectedTokens bool
}

// A Mesh is a rendered spec. The caller may change its objects.
type Mesh struct {
	// Namespace is Istio's namespace, which is not among the objects. Whoever creates it sets its
	// label topology.istio.io/network to Network, unless that is empty.
	Namespace, Network string
	// Revision is empty for the default one.
	Revision string
	// PinsFailurePolicy says that the user chose the validators' failurePolicy. Otherwise istiod
	// may change it.
	PinsFailurePolicy bool
	// Components are in the order to apply them.
	Components []Component
	Warnings   Findings

	// CanonicalText has the canonical spelling of each document that has another. See Canonical.
	CanonicalText map[string]string
}

// A Component is base, pilot, cni, ztunnel or one gateway.
type Component struct {
	// Label is the component's name in Istio's labels and status, such as Pilot.
	Label string
	// Gateway is the name of a gateway, and otherwise empty.
	Gateway   string
	Namespace string
	// Stage counts from 0. A component needs those of earlier stages to be ready.
	Stage int
	// Objects are in the order to apply them.
	Objects []*unstructured.Unstructured
}

// Render renders a spec. Errors in the spec are returned as an Invalid fault that wraps Findings.
func Render(ctx context.Context, spec Spec, rel *release.Release, cluster Cluster) (*Mesh, error) {
	r := &render{
		report:  report{force: spec.Force, running: spec.Running, tolerated: spec.Tolerated},
		release: rel, cluster: cluster, checker: istiod.Checker{Version: rel.Version},
		owners: map[identity]string{}, reported: map[string]istiod.Severity{},
	}
	if err := r.preflight(); err != nil {
		return nil, err
	}
	if err := r.prepare(spec); err != nil {
		return nil, err
	}

	mesh := &Mesh{Namespace: r.namespace(), Network: r.text("global.network"), Revision: r.text("revision")}
	mesh.PinsFailurePolicy = r.text("base.validationFailurePolicy") != ""
	// Base is rendered last, because its webhook depends on whether istiod validates.
	for _, p := range r.parts {
		if p.componentType != base {
			mesh.Components = append(mesh.Components, r.build(ctx, p))
		}
	}
	r.deactivateDefaultInjector(spec.DefaultRevision, mesh.Components)
	if p := r.part(base); p != nil {
		r.addDefaultValidator(p, spec.DefaultRevision, mesh.Components)
		mesh.Components = slices.Insert(mesh.Components, 0, r.build(ctx, p))
	} else if spec.DefaultRevision != nil && *spec.DefaultRevision {
		r.warnf("components.base", "is off, so Istio config that names no revision is not validated here; enable it for the default revision")
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	mesh.Warnings = r.warnings
	mesh.CanonicalText = r.canonicalText
	return mesh, nil
}

// A render is the state of one call of Render.
type render struct {
	report
	release *release.Release
	cluster Cluster
	checker istiod.Checker

	// given is the user's spec. values are the chart values from that spec and its profile.
	given, values tree.Map
	parts         []*part

	// rendered is the size of the charts' output so far.
	rendered int
	editor   overlay.Editor
	// owners has the path of the part that made each object.
	owners map[identity]string
	// reported has the values that were found to be wrong, so that a later check does not repeat them.
	reported      map[string]istiod.Severity
	canonicalText map[string]string
}

// prepare computes the values and the parts, and validates them.
func (r *render) prepare(spec Spec) error {
	given, err := tree.FromJSON(spec.Operator)
	if err != nil {
		return err
	}
	r.given = given
	resolveAliases(r.given)
	dropEmptySections(r.given)
	if !r.checkStructure() {
		return r.err()
	}
	r.checkFields()
	merged, ok := r.merge()
	if !ok {
		return r.err()
	}
	r.values = r.translate(merged)
	r.findParts(merged)
	if !r.withinLimits() {
		return r.err()
	}
	r.checkIstiodValues(r.runsIstiod())
	r.checkValues()
	r.validate(merged)
	r.addDefaultTag(spec.DefaultRevision)
	return r.err()
}

// build renders a part. It does nothing after an error, because later parts would mostly repeat it.
func (r *render) build(ctx context.Context, p *part) Component {
	c := Component{Label: p.title, Gateway: p.Name, Namespace: p.Namespace, Stage: p.stage}
	if len(r.errors) > 0 || ctx.Err() != nil {
		return c
	}
	c.Objects = r.runChart(ctx, p)
	if len(r.errors) > 0 || !r.patchable(p, c.Objects) {
		return c
	}
	r.respell(ctx, p, c.Objects)
	var names []string
	for _, o := range c.Objects {
		names = append(names, o.GetKind()+" "+o.GetName())
	}
	narrowDefaultValidator(c.Objects)
	r.applySettings(p, c.Objects)
	r.applyOverlays(p, c.Objects)
	r.checkObjects(p, c.Objects, names)
	r.limitObjects(p, c.Objects)
	r.checkIstiodObjects(p, c.Objects)
	return c
}

func (r *render) preflight() error {
	if r.cluster.NoProjectedTokens {
		return fault.Invalidf("the cluster has no projected ServiceAccount tokens (serviceaccounts/token), by which Istio's proxies identify themselves; " +
			"start its API server with --service-account-issuer and --service-account-signing-key-file")
	}
	if r.cluster.Version == "" {
		return nil
	}
	if !release.AtLeast(r.cluster.Version, "1.0") {
		return fault.Invalidf("the Kubernetes version %q is not of the form v1.34.0", truncate(r.cluster.Version))
	}
	// istioctl's own minimums, newest first.
	for _, least := range []struct{ istio, kubernetes string }{{"1.30", "1.32"}, {"1.29", "1.30"}} {
		if release.AtLeast(r.release.Version, least.istio) && !release.AtLeast(r.cluster.Version, least.kubernetes) {
			r.warnf("", "Istio %s needs Kubernetes %s or later, and the cluster runs %s", r.release.Version, least.kubernetes, truncate(r.cluster.Version))
			break
		}
	}
	return nil
}
