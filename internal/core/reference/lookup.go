package reference

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// A query finds referenced resources in one API group.
type query struct {
	apiVersion string
	// name is empty for a selector.
	name string
	// what describes them in messages, as in: Cluster "demo".
	what string
	// nearest returns what the user may have meant among all resources of the kind, or "".
	nearest func(all []unstructured.Unstructured) string
	read    func(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error)
}

func matchesController(s *v1alpha1.Selector) bool {
	return s.MatchControllerRef != nil && *s.MatchControllerRef
}

func (r *Resolver) byName(ctx context.Context, from metav1.Object, t Target, ref v1alpha1.Reference) ([]*unstructured.Unstructured, error) {
	return r.search(ctx, from, t, query{
		apiVersion: ref.APIVersion,
		name:       ref.Name,
		what:       fmt.Sprintf("%s %q", t.Kind, ref.Name),
		nearest:    func(all []unstructured.Unstructured) string { return NearestName(ref.Name, all) },
		read: func(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
			u := &unstructured.Unstructured{}
			u.SetGroupVersionKind(kind)
			if err := r.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, u); err != nil {
				return nil, client.IgnoreNotFound(err)
			}
			return []*unstructured.Unstructured{u}, nil
		},
	})
}

func (r *Resolver) bySelector(ctx context.Context, from metav1.Object, t Target, s *v1alpha1.Selector) ([]*unstructured.Unstructured, error) {
	selector, err := parseSelector(s)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("a %s with the labels {%s}", t.Kind, labels.Set(s.MatchLabels))
	if matchesController(s) {
		what += " and this resource's controller"
	}
	return r.search(ctx, from, t, query{
		apiVersion: s.APIVersion,
		what:       what,
		nearest:    func(all []unstructured.Unstructured) string { return nearestLabels(s.MatchLabels, all) },
		read: func(kind schema.GroupVersionKind, namespace string) ([]*unstructured.Unstructured, error) {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			if err := r.reader.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
				return nil, client.IgnoreNotFound(err)
			}
			var found []*unstructured.Unstructured
			for i := range list.Items {
				u := &list.Items[i]
				controllerMatches := !matchesController(s) || meta.HaveSameController(from, u)
				if controllerMatches && !meta.WasDeleted(u) {
					found = append(found, u)
				}
			}
			slices.SortFunc(found, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
			return found, nil
		},
	})
}

// search runs q in each installed API group. Matches in more than one group are an error.
func (r *Resolver) search(ctx context.Context, from metav1.Object, t Target, q query) ([]*unstructured.Unstructured, error) {
	mappings, err := r.installed(t, q.apiVersion)
	if err != nil {
		return nil, err
	}
	var (
		found     []*unstructured.Unstructured
		forbidden error
	)
	for _, m := range mappings {
		kind := m.GroupVersionKind
		namespace := ""
		if m.Scope.Name() == apimeta.RESTScopeNameNamespace {
			namespace = from.GetNamespace()
		}
		here, err := q.read(kind, namespace)
		if kerrors.IsForbidden(err) {
			forbidden = fault.Invalidf("the provider may not read %s; apply %s", m.Resource.GroupResource(), t.RBAC)
			continue
		}
		if err != nil {
			return nil, errors.Wrapf(err, "cannot read %s", m.Resource.GroupResource())
		}
		// The watch starts after the read, because an informer without permission fails
		// forever. A waiting resource is polled, which covers a change between the two.
		if err := r.hub.Metadata(ctx, kind, client.ObjectKey{Namespace: namespace, Name: q.name}); err != nil {
			return nil, err
		}
		if len(here) > 0 && len(found) > 0 {
			return nil, fault.Invalidf("there is %s in both %s and %s; set apiVersion to one of them", q.what, found[0].GetAPIVersion(), here[0].GetAPIVersion())
		}
		found = append(found, here...)
	}

	switch {
	case len(found) > 0:
		return found, nil
	case forbidden != nil:
		return nil, forbidden
	case len(mappings) == 0 && q.apiVersion != "":
		return nil, fault.Missing(fault.Waitingf("waits for %s, but no installed provider serves %s", q.what, q.apiVersion))
	case len(mappings) == 0:
		return nil, fault.Missing(fault.Waitingf("waits for %s, but no installed provider defines that kind in %s", q.what, strings.Join(t.Groups, ", ")))
	default:
		suggest := func(ctx context.Context) string { return q.nearest(r.listAll(ctx, mappings, from.GetNamespace())) }
		return nil, fault.MissingLike(fault.Waitingf("waits for %s to exist", q.what), suggest)
	}
}

// installed returns those of t's kinds that the API server serves.
func (r *Resolver) installed(t Target, apiVersion string) ([]*apimeta.RESTMapping, error) {
	groups := t.Groups
	var versions []string
	if apiVersion != "" {
		gv, err := t.parseAPIVersion(apiVersion)
		if err != nil {
			return nil, err
		}
		groups = []string{gv.Group}
		versions = []string{gv.Version}
	}
	var mappings []*apimeta.RESTMapping
	for _, group := range groups {
		m, err := r.mapper.RESTMapping(schema.GroupKind{Group: group, Kind: t.Kind}, versions...)
		if apimeta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return nil, errors.Wrapf(err, "cannot discover %s.%s", t.Kind, group)
		}
		mappings = append(mappings, m)
	}
	return mappings, nil
}
