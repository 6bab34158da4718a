package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// renderings are the results of a resource's last renders.
type renderings struct {
	current rendering
	// tolerant is of a current spec that has errors. accepted is kept while that spec is refused.
	tolerant, accepted rendering
}

// A rendering is the result of a render. It is reused until its inputs change.
type rendering struct {
	inputs renderInputs
	mesh   *render.Mesh
	err    error
	// target is nil until the cluster serves every kind of the mesh.
	target *install.Target
}

type renderInputs struct {
	operator, defaultRevision, tolerated string
	force                                bool
	release                              release.Pin
	cluster                              render.Cluster
}

var errNoAcceptedSpec = errors.New("no spec has been accepted")

// render returns what the spec asks for, and its warnings.
func (ob *Observer) render(ctx context.Context) (*install.Target, render.Findings, error) {
	ob.recoverAccepted()
	p := &ob.Resource.Spec.ForProvider
	last := &ob.Cache.renderings
	target, warnings, err := ob.renderSpec(ctx, &last.current, p, SpecOf(p))
	if err == nil {
		last.tolerant = rendering{}
	}
	var findings render.Findings
	if !errors.As(err, &findings) {
		return target, warnings, err
	}
	if err := ob.recoverAcceptedFromMarks(ctx); err != nil {
		return nil, nil, err
	}
	return ob.renderAsItRuns(ctx, findings)
}

// renderAsItRuns renders a spec that has errors, if they are harmless and the mesh already runs
// with them. So a check that a release of the provider adds applies only to edits of its field.
func (ob *Observer) renderAsItRuns(ctx context.Context, findings render.Findings) (*install.Target, render.Findings, error) {
	_, running, err := ob.RenderAccepted(ctx)
	if err != nil {
		return nil, nil, refusal(findings, nil)
	}
	// Otherwise to remove force would change nothing.
	forced := ob.Accepted().Force
	if forced || slices.ContainsFunc(findings, func(f render.Finding) bool { return !f.Forcible }) {
		return nil, nil, refusal(findings, running)
	}
	p := &ob.Resource.Spec.ForProvider
	spec := SpecOf(p)
	spec.Tolerated = running
	target, warnings, err := ob.renderSpec(ctx, &ob.Cache.renderings.tolerant, p, spec)
	if errors.As(err, &findings) {
		err = refusal(findings, running)
	}
	return target, warnings, err
}

// RenderAccepted renders the last spec that was accepted, whatever today's checks say of it.
func (ob *Observer) RenderAccepted(ctx context.Context) (*install.Target, render.Findings, error) {
	p := ob.Accepted()
	if p == nil {
		return nil, nil, errNoAcceptedSpec
	}
	return ob.renderRunning(ctx, p)
}

// renderRunning renders a spec with its validation errors as warnings.
func (ob *Observer) renderRunning(ctx context.Context, p *v1alpha1.ControlPlaneParameters) (*install.Target, render.Findings, error) {
	spec := SpecOf(p)
	spec.Running = true
	return ob.renderSpec(ctx, &ob.Cache.renderings.accepted, p, spec)
}

// SpecOf returns what to render for a ControlPlane.
func SpecOf(p *v1alpha1.ControlPlaneParameters) render.Spec {
	spec := render.Spec{DefaultRevision: p.DefaultRevision, Force: p.Force}
	if p.IstioOperator != nil {
		spec.Operator = p.IstioOperator.Raw
	}
	return spec
}

// renderSpec renders a spec with the release that p names, unless last has the result.
func (ob *Observer) renderSpec(ctx context.Context, last *rendering, p *v1alpha1.ControlPlaneParameters, spec render.Spec) (*install.Target, render.Findings, error) {
	cluster, err := ob.readCapabilities(ctx)
	if err != nil {
		return nil, nil, err
	}
	rel, err := ob.Release(ctx, release.Pin{Version: p.Version, SHA256: p.ReleaseSHA256})
	if err != nil {
		return nil, nil, err
	}
	inputs := renderInputs{
		operator: string(spec.Operator), force: spec.Force, tolerated: spec.Tolerated.Error(),
		release: release.Pin{Version: rel.Version, SHA256: rel.SHA256}, cluster: cluster,
	}
	if spec.DefaultRevision != nil {
		inputs.defaultRevision = fmt.Sprint(*spec.DefaultRevision)
	}

	if last.inputs != inputs {
		mesh, err := ob.renderInTurn(ctx, spec, rel, cluster)
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		*last = rendering{inputs: inputs, mesh: mesh, err: err}
	}
	if last.err != nil {
		return nil, nil, last.err
	}
	if err := ob.mapKinds(ctx, last.mesh); err != nil {
		return nil, nil, err
	}
	if last.target == nil {
		last.target = install.NewTarget(last.mesh, p.Version, func(kind schema.GroupKind) bool { return ob.kinds[kind].Namespaced })
		last.target.ShareCRDs(ob.Shared.crds.Share)
	}
	return last.target, last.mesh.Warnings, nil
}

// readCapabilities reads the facts about the cluster that the charts depend on.
func (ob *Observer) readCapabilities(ctx context.Context) (render.Cluster, error) {
	version, err := ob.Cluster.Version(ctx)
	if err != nil {
		return render.Cluster{}, err
	}
	tokens, err := ob.Cluster.Serves(ctx, corev1.SchemeGroupVersion.WithResource("serviceaccounts/token"))
	return render.Cluster{Version: version, NoProjectedTokens: !tokens}, err
}

func (ob *Observer) mapKinds(ctx context.Context, mesh *render.Mesh) error {
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			err := ob.mapKind(ctx, o.GroupVersionKind())
			if errors.Is(err, kube.ErrNotServed) {
				return fault.Missing(fault.Waitingf("waiting for the cluster to serve %s of %s, which %s needs", o.GetKind(), o.GetAPIVersion(), c.Label))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// refusal puts a render's errors on one line, after the field that their paths start from. running
// has the warnings of the spec that runs.
func refusal(findings, running render.Findings) error {
	message := "correct spec.forProvider.istioOperator: " + strings.Join(findings.Lines(), "; ")
	if slices.ContainsFunc(running, func(f render.Finding) bool { return f.Harmful }) {
		message = "the mesh already runs on a spec that harms istiod, and gets only repairs meanwhile; " + message
	}
	return fault.Invalidf("%s", message)
}
