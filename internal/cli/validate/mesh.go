package validate

import (
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"

	meshv1alpha1 "github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/config"
	"github.com/providerappstack/provider-appstack/internal/core/owner"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
	"github.com/providerappstack/provider-appstack/internal/mesh/observe"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
	"github.com/providerappstack/provider-appstack/internal/mesh/render"
)

const fieldOperator = forProvider + ".istioOperator"

// A FindRelease returns the Istio release to render a mesh with. It returns nil and no error if
// there is none to be had, and the mesh then gets only the checks that need none.
type FindRelease func(context.Context, release.Pin) (*release.Release, error)

func pinOf(mg *meshv1alpha1.ControlPlane) release.Pin {
	return release.Pin{Version: mg.Spec.ForProvider.Version, SHA256: mg.Spec.ForProvider.ReleaseSHA256}
}

func (r *report) checkControlPlane(mg *meshv1alpha1.ControlPlane) {
	r.check(forProvider+".version", pinOf(mg).Validate())
	outline, err := render.OutlineOf(observe.SpecOf(&mg.Spec.ForProvider).Operator)
	if r.check(fieldOperator, err) {
		r.checkNamed(fieldOperator, install.CheckAdopted(owner.UserExternalName(mg), install.Name(outline.Namespace, outline.Revision)))
	}
}

func (c *comparison) compareControlPlane(mg *meshv1alpha1.ControlPlane) {
	if cfg := c.ownConfig(mg, config.Kubernetes); cfg != nil {
		c.check(fieldConfig, install.CheckTrusted(cfg.Trusted, mg.Namespace, cfg.String()))
	}
	outline, err := render.OutlineOf(observe.SpecOf(&mg.Spec.ForProvider).Operator)
	// ControlPlanes that have only gateways may share a revision with its istiod.
	if err != nil || !outline.HasIstiod {
		return
	}
	what := fmt.Sprintf("the istiod of revision %q in namespace %s", outline.Revision, outline.Namespace)
	if !c.claimExternal(mg, fieldOperator+".revision", c.clusterOf(mg), what) {
		return
	}
	isDefault := outline.Revision == "default"
	if chosen := mg.Spec.ForProvider.DefaultRevision; chosen != nil {
		isDefault = *chosen
	}
	if !isDefault {
		return
	}
	if other := c.claim(claim{scope: c.clusterOf(mg), what: "the default revision"}); other != nil {
		c.warnf(forProvider+".defaultRevision", "%s is the default revision too, and a cluster has only one; set defaultRevision to false on one of them", describe(other))
	}
}

// renderMeshes renders each ControlPlane, and compares the objects of those that share a revision.
func (ix *index) renderMeshes(ctx context.Context, documents []Document, find FindRelease) []Finding {
	var findings []Finding
	for i := range documents {
		mg, isMesh := documents[i].Object.(*meshv1alpha1.ControlPlane)
		if !isMesh || ctx.Err() != nil {
			continue
		}
		c := &comparison{index: ix, report: report{about: &documents[i]}}
		if mesh := c.render(ctx, mg, find); mesh != nil {
			c.claimObjects(mg, mesh)
		}
		findings = append(findings, c.findings...)
	}
	return findings
}

// render returns nil if the mesh has errors, or there is no release.
func (r *report) render(ctx context.Context, mg *meshv1alpha1.ControlPlane, find FindRelease) *render.Mesh {
	spec := observe.SpecOf(&mg.Spec.ForProvider)
	rel, err := find(ctx, pinOf(mg))
	r.check(forProvider+".version", err)
	if rel == nil {
		errs, warnings, err := render.Check(spec.Operator, mg.Spec.ForProvider.Version)
		r.check(fieldOperator, err)
		r.addRendered(errs, warnings, spec.Force)
		return nil
	}

	mesh, err := render.Render(ctx, spec, rel, render.Cluster{})
	var errs render.Findings
	if errors.As(err, &errs) {
		r.addRendered(errs, nil, spec.Force)
		return nil
	}
	if r.check(fieldOperator, err) {
		r.addRendered(nil, mesh.Warnings, spec.Force)
	}
	return mesh
}

func (r *report) addRendered(errs, warnings render.Findings, force bool) {
	add := func(severity Severity, f render.Finding) {
		r.add(severity, strings.TrimSuffix(tree.Field(fieldOperator, f.Path), "."), f.Message)
	}
	for _, f := range errs {
		if force && f.Forcible {
			add(Warning, f)
		} else {
			add(Error, f)
		}
	}
	for _, f := range warnings {
		add(Warning, f)
	}
}

// claimObjects reports the first object that another ControlPlane of the same revision has too.
// Different revisions may share one.
func (c *comparison) claimObjects(mg *meshv1alpha1.ControlPlane, mesh *render.Mesh) {
	if c.collides[c.about] {
		return
	}
	scope := c.clusterOf(mg) + " " + install.Name(mesh.Namespace, mesh.Revision)
	for _, component := range mesh.Components {
		for _, o := range component.Objects {
			what := fmt.Sprintf("%s %s in the component %s of namespace %s", o.GetKind(), o.GetName(), component.Label, component.Namespace)
			if !c.claimExternal(mg, fieldOperator+".components", scope, what) {
				return
			}
		}
	}
}
