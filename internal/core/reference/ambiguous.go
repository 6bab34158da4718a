package reference

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
)

// maxNamed is how many matches a message names.
const maxNamed = 5

// keepCurrent handles a selector that has several matches for a field of one value. It returns
// the match that the field already holds. Any other choice would be a guess, and a wrong
// guess gives an application another's credentials.
func (f Field) keepCurrent(from metav1.Object, matches []*unstructured.Unstructured) ([]*unstructured.Unstructured, error) {
	if !f.Filled {
		return nil, f.ambiguous(matches)
	}
	current, err := f.current(from)
	if err != nil {
		return nil, err
	}
	if match := f.withValue(current, matches); match != nil {
		return []*unstructured.Unstructured{match}, nil
	}
	// A match with no value may be the current one, as a Cluster is while it updates.
	if match := f.withValue("", matches); match != nil {
		return nil, f.Target.waitFor(match)
	}
	return nil, f.ambiguous(matches)
}

func (f Field) current(from metav1.Object) (string, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(from)
	if err != nil {
		return "", errors.Wrap(err, "cannot read the spec")
	}
	value, _, err := unstructured.NestedString(object, "spec", "forProvider", f.Name)
	return value, errors.Wrap(err, "cannot read the current value")
}

// withValue returns a match that gives value, or nil.
func (f Field) withValue(value string, matches []*unstructured.Unstructured) *unstructured.Unstructured {
	i := slices.IndexFunc(matches, func(u *unstructured.Unstructured) bool { return f.Target.Value(u) == value })
	if i < 0 {
		return nil
	}
	return matches[i]
}

func (f Field) ambiguous(matches []*unstructured.Unstructured) error {
	var names []string
	for _, match := range matches[:min(len(matches), maxNamed)] {
		names = append(names, strconv.Quote(match.GetName()))
	}
	list := strings.Join(names, ", ")
	if len(matches) > maxNamed {
		list += fmt.Sprintf(" and %d more", len(matches)-maxNamed)
	}
	return fault.Invalidf("the selector matches more than one %s: %s; change the selector or their labels so that only one matches, or set %s", f.Target.Kind, list, f.Name)
}
