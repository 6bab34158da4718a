package controlplane

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/internal/clients/kube"
	"github.com/providerappstack/provider-appstack/internal/fault"
	"github.com/providerappstack/provider-appstack/internal/istio"
	"github.com/providerappstack/provider-appstack/internal/istio/install"
	"github.com/providerappstack/provider-appstack/internal/istio/release"
	"github.com/providerappstack/provider-appstack/internal/pass"
)

// A rendering is the outcome of the last render, which stands while its inputs do.
type rendering struct {
	inputs renderInputs
	mesh   *istio.Mesh
	err    error
	// target is nil until the cluster serves every kind of the mesh.
	target *install.Target
}

type renderInputs struct {
	operator, defaultRevision string
	force                     bool
	release                   release.Pin
	cluster                   istio.Cluster
}

// render returns what the spec asks for, and its warnings.
func (e *external) render(ctx context.Context) (*install.Target, istio.Findings, error) {
	p := e.mg.Spec.ForProvider
	cluster, err := e.preflight(ctx)
	if err != nil {
		return nil, nil, err
	}
	rel, err := e.env.Releases.Get(ctx, e.releaseURL, release.Pin{Version: p.Version, SHA256: p.ReleaseSHA256})
	if err != nil {
		return nil, nil, err
	}
	spec := istio.Spec{DefaultRevision: p.DefaultRevision, Force: p.Force}
	if p.IstioOperator != nil {
		spec.Operator = p.IstioOperator.Raw
	}
	inputs := renderInputs{operator: string(spec.Operator), force: p.Force, release: release.Pin{Version: rel.Version, SHA256: rel.SHA256}, cluster: cluster}
	if p.DefaultRevision != nil {
		inputs.defaultRevision = fmt.Sprint(*p.DefaultRevision)
	}

	last := pass.Recall[rendering](ctx)
	if last.inputs != inputs {
		traced, span := e.env.Tracer.Start(ctx, "Render")
		mesh, err := istio.Render(traced, spec, rel, cluster)
		if span.End(); ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		*last = rendering{inputs: inputs, mesh: mesh, err: explain(err)}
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

func (e *external) preflight(ctx context.Context) (istio.Cluster, error) {
	version, err := e.cluster.Version(ctx)
	if err != nil {
		return istio.Cluster{}, err
	}
	tokens, err := e.cluster.Serves(ctx, corev1.SchemeGroupVersion.WithResource("serviceaccounts/token"))
	return istio.Cluster{Version: version, NoProjectedTokens: !tokens}, err
}

func (e *external) mapKinds(ctx context.Context, mesh *istio.Mesh) error {
	for _, c := range mesh.Components {
		for _, o := range c.Objects {
			if err := e.kinds.add(ctx, e.cluster, o.GroupVersionKind()); errors.Is(err, kube.ErrUnserved) {
				return fault.Waitingf("waiting for the cluster to serve %s of %s, which %s needs", o.GetKind(), o.GetAPIVersion(), c.Label)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// explain puts a render's findings on one line, and says where their paths begin.
func explain(err error) error {
	var findings istio.Findings
	if !errors.As(err, &findings) {
		return err
	}
	return fault.Invalidf("correct spec.forProvider.istioOperator: %s", strings.Join(findings.Lines(), "; "))
}
