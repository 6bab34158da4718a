package controlplane

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/providerappstack/provider-appstack/apis/mesh/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/core/policy"
	"github.com/providerappstack/provider-appstack/internal/mesh/install"
)

// maxNamed is the number of objects that a message names.
const maxNamed = 3

// setStatus sets the status and Ready.
func (e *external) setStatus(ctx context.Context, version string, components []v1alpha1.Component) error {
	proxies, err := e.attachedProxies(ctx, e.env.MaxAge(e.Resource))
	if err != nil {
		return err
	}
	status := &e.Resource.Status.AtProvider
	_, status.Revision, _ = strings.Cut(meta.GetExternalName(e.Resource), "/")
	status.Version = version
	status.Components = components
	status.AttachedProxies = proxies.count

	var unready []string
	for _, c := range components {
		if c.Status != v1alpha1.ComponentHealthy {
			unready = append(unready, c.Name+": "+c.Message)
		}
	}
	wanted := e.Resource.Spec.ForProvider.Version
	// No upgrade has begun while the spec cannot be rendered.
	upgrading := e.Target != nil && version != wanted && policy.Allows(e.Resource, policy.Update)
	if upgrading && len(unready) == 0 {
		unready = []string{"Istio " + wanted + " is not applied in full yet"}
	}
	switch message := strings.Join(unready, "; "); {
	case message == "":
		e.Resource.SetConditions(xpv2.Available())
	case e.Resource.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating:
		e.Resource.SetConditions(xpv2.Creating().WithMessage(message))
	default:
		e.Resource.SetConditions(xpv2.Unavailable().WithMessage(message))
	}
	return nil
}

// connectionDetails returns what a Composition needs to put a namespace in the mesh.
func connectionDetails(mg *resource) managed.ConnectionDetails {
	namespace, revision, named := strings.Cut(meta.GetExternalName(mg), "/")
	if !named {
		return nil
	}
	return managed.ConnectionDetails{"namespace": []byte(namespace), "revision": []byte(revision)}
}

// actions describes a plan for events and change logs.
func actions(plan *install.Plan) managed.AdditionalDetails {
	objects := map[string][]string{}
	for _, w := range plan.Writes {
		verb := "apply"
		if w.Body == nil {
			verb = "mark"
		}
		objects[verb] = append(objects[verb], w.String())
	}
	for _, r := range plan.Removals {
		verb := "delete"
		if r.KeepWith != nil {
			verb = "release"
		}
		objects[verb] = append(objects[verb], install.RefOf(r.Live).String())
	}
	for _, r := range plan.AdoptedReleases {
		objects["delete"] = append(objects["delete"], "the Secrets of Helm release "+r.Namespace+"/"+r.Name)
	}
	if len(objects) == 0 {
		return managed.AdditionalDetails{"update": "the inventory"}
	}
	details := managed.AdditionalDetails{}
	for verb, all := range objects {
		details[verb] = listFirst(all, len(all))
	}
	return details
}

// listFirst joins the first few names, and says how many of total it left out.
func listFirst(names []string, total int) string {
	names = slices.Clone(names[:min(len(names), maxNamed)])
	if more := total - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}
