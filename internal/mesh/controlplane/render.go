package controlplane

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/core/kube"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

// A rendering is the result of the last render. It is reused until its inputs change.
type rendering struct {
	inputs renderInputs
	mesh   *render.Mesh
	err    error
	// target is nil until the cluster serves every kind of the mesh.
	target *install.Target
}

type renderInputs struct {
	operator, defaultRevision string
	force                     bool
	release                   release.Pin
	cluster                   render.Cluster
}

// render returns what the spec asks for, and its warnings.
func (e *external) render(ctx context.Context) (*install.Target, render.Findings, error) {
	p := e.mg.Spec.ForProvider
	cluster, err := e.readCapabilities(ctx)
	if err != nil {
		return nil, nil, err
	}
	rel, err := e.releases.Get(ctx, e.releaseURL, release.Pin{Version: p.Version, SHA256: p.ReleaseSHA256})
	if err != nil {
		return nil, nil, err
	}
	spec := render.Spec{DefaultRevision: p.DefaultRevision, Force: p.Force}
	if p.IstioOperator != nil {
		spec.Operator = p.IstioOperator.Raw
	}
	inputs := renderInputs{operator: string(spec.Operator), force: p.Force, release: release.Pin{Version: rel.Version, SHA256: rel.SHA256}, cluster: cluster}
	if p.DefaultRevision != nil {
		inputs.defaultRevision = fmt.Sprint(*p.DefaultRevision)
	}

	last := &e.state.rendering
	if last.inputs != inputs {
		traced, span := e.env.Tracer.Start(ctx, "Render")
		mesh, err := render.Render(traced, spec, rel, cluster)
		span.End()
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		*last = rendering{inputs: inputs, mesh: mesh, err: joinFindings(err)}
	}
	if last.err != nil {
		return nil, nil, last.err
	}
	if err := e.mapKinds(ctx, last.mesh); err != nil {
		return nil, nil, err
	}
	if last.target == nil {
		last.target = install.NewTarget(last.mesh, p.Version, func(kind schema.GroupKind) bool { return e.kinds[kind].Namespaced })
	}
	return last.target, last.mesh.Warnings, nil
}

// readCapabilities reads the facts about the cluster that the charts depend on.
func (e *external) readCapabilities(ctx context.Context) (render.Cluster, error) {
	version, err := e.cluster.Version(ctx)
	if err != nil {
		return render.Cluster{}, err
	}
	tokens, err := e.cluster.Serves(ctx, corev1.SchemeGroupVersion.WithResource("serviceaccounts/token"))
	return render.Cluster{Version: version, NoProjectedTokens: !tokens}, err
}

func (e *external) mapKinds(ctx context.Context, mesh *render.Mesh) error {
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			err := e.mapKind(ctx, o.GroupVersionKind())
			if errors.Is(err, kube.ErrNotServed) {
				return fault.Waitingf("waiting for the cluster to serve %s of %s, which %s needs", o.GetKind(), o.GetAPIVersion(), c.Label)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// joinFindings puts a render's findings on one line, after the field that their paths start from.
func joinFindings(err error) error {
	var findings render.Findings
	if !errors.As(err, &findings) {
		return err
	}
	return fault.Invalidf("correct spec.forProvider.istioOperator: %s", strings.Join(findings.Lines(), "; "))
}
