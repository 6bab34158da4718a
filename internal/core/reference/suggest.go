package reference

import (
	"context"
	"fmt"
	"strconv"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/lib/near"
)

// maxCandidates bounds the list that a suggestion is made from.
const maxCandidates = 500

// listAll returns the resources that a reference from a namespace could name. It omits those that cannot be listed.
func (r *Resolver) listAll(ctx context.Context, mappings []*apimeta.RESTMapping, namespace string) []unstructured.Unstructured {
	var all []unstructured.Unstructured
	for _, m := range mappings {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(m.GroupVersionKind.GroupVersion().WithKind(m.GroupVersionKind.Kind + "List"))
		// A kind that has no namespaces ignores that option.
		if err := r.reader.List(ctx, list, client.InNamespace(namespace), client.Limit(maxCandidates)); err == nil {
			all = append(all, list.Items...)
		}
	}
	return all
}

// NearestName returns the quoted name that is most like name, or "" if none is near.
func NearestName(name string, all []unstructured.Unstructured) string {
	var names []string
	for _, u := range all {
		names = append(names, u.GetName())
	}
	if similar := near.Name(name, names); similar != "" {
		return strconv.Quote(similar)
	}
	return ""
}

// nearestLabels returns a selector that differs from wanted only in spelling, and matches one of the resources.
func nearestLabels(wanted labels.Set, all []unstructured.Unstructured) string {
	for _, u := range all {
		if similar, ok := respell(wanted, u.GetLabels()); ok && !labels.Equals(similar, wanted) {
			return fmt.Sprintf("the labels {%s}", similar)
		}
	}
	return ""
}

// respell returns those of a resource's labels that are, or are near, each of the wanted ones.
func respell(wanted, have labels.Set) (labels.Set, bool) {
	pairs := map[string]string{}
	var written []string
	for key, value := range have {
		pairs[key+"="+value] = key
		written = append(written, key+"="+value)
	}
	similar := labels.Set{}
	for key, value := range wanted {
		pair := key + "=" + value
		if _, exact := pairs[pair]; !exact {
			pair = near.Name(pair, written)
		}
		found, ok := pairs[pair]
		if !ok {
			return nil, false
		}
		similar[found] = have[found]
	}
	return similar, true
}
