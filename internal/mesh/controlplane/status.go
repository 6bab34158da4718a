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

const maxNamed = 3

// show sets the status and Ready.
func (e *external) show(ctx context.Context, version string, components []v1alpha1.Component) error {
	proxies, err := e.countProxies(ctx, e.env.MaxAge(e.mg))
	if err != nil {
		return err
	}
	status := &e.mg.Status.AtProvider
	_, status.Revision, _ = strings.Cut(meta.GetExternalName(e.mg), "/")
	status.Version, status.Components, status.AttachedProxies = version, components, proxies.count

	var unready []string
	for _, c := range components {
		if c.Status != v1alpha1.ComponentHealthy {
			unready = append(unready, c.Name+": "+c.Message)
		}
	}
	if asked := e.mg.Spec.ForProvider.Version; len(unready) == 0 && version != asked && policy.Allows(e.mg, policy.Update) {
		unready = []string{"Istio " + asked + " is not applied in full yet"}
	}
	switch message := strings.Join(unready, "; "); {
	case message == "":
		e.mg.SetConditions(xpv2.Available())
	case e.mg.GetCondition(xpv2.TypeReady).Reason == xpv2.ReasonCreating:
		e.mg.SetConditions(xpv2.Creating().WithMessage(message))
	default:
		e.mg.SetConditions(xpv2.Unavailable().WithMessage(message))
	}
	return nil
}

// details are what a Composition needs to put a namespace in the mesh.
func (e *external) details() managed.ConnectionDetails {
	namespace, revision, named := strings.Cut(meta.GetExternalName(e.mg), "/")
	if !named {
		return nil
	}
	return managed.ConnectionDetails{"namespace": []byte(namespace), "revision": []byte(revision)}
}

// actions words the step for events and change logs.
func (e *external) actions() managed.AdditionalDetails {
	objects := map[string][]string{}
	for _, w := range e.plan.Writes {
		verb := "apply"
		if w.Body == nil {
			verb = "mark"
		}
		objects[verb] = append(objects[verb], w.String())
	}
	for _, r := range e.plan.Removals {
		verb := "delete"
		if r.KeepWith != nil {
			verb = "release"
		}
		objects[verb] = append(objects[verb], install.RefOf(r.Live).String())
	}
	for _, r := range e.plan.AdoptedReleases {
		objects["delete"] = append(objects["delete"], "the Secrets of Helm release "+r.Namespace+"/"+r.Name)
	}
	if len(objects) == 0 {
		return managed.AdditionalDetails{"update": "the inventory"}
	}
	actions := managed.AdditionalDetails{}
	for verb, all := range objects {
		actions[verb] = few(all, len(all))
	}
	return actions
}

// few names the first of total things.
func few(names []string, total int) string {
	names = slices.Clone(names[:min(len(names), maxNamed)])
	if more := total - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return strings.Join(names, ", ")
}
