//go:build upgrade

package upgrade

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// fields maps the path of each field of an object to its value.
type fields map[string]string

func fieldsOf[T any](object T) fields {
	f := fields{}
	f.add("", object)
	return f
}

// fieldsOfObject leaves out what the simulated controllers go on writing.
func fieldsOfObject(u *unstructured.Unstructured) fields {
	u = u.DeepCopy()
	delete(u.Object, "status")
	u.SetResourceVersion("")
	u.SetManagedFields(nil)
	return fieldsOf(u.Object)
}

// add records each leaf of a value, as it is in JSON.
func (f fields) add(path string, value any) {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // Only API objects and counts come here.
	var decoded any
	_ = json.Unmarshal(encoded, &decoded)
	f.addLeaves(path, decoded)
}

func (f fields) addLeaves(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, item := range value {
			f.addLeaves(strings.TrimPrefix(path+"."+key, "."), item)
		}
	case []any:
		for i, item := range value {
			f.addLeaves(fmt.Sprintf("%s[%d]", path, i), item)
		}
	default:
		f[path] = fmt.Sprint(value)
	}
}

// objects has the fields of objects, by their names.
type objects map[string]fields

// lost describes the objects and fields that are gone or different in now.
func (before objects) lost(now objects) []string {
	var changes []string
	for name, object := range before {
		if now[name] == nil {
			changes = append(changes, name+" is gone")
			continue
		}
		for path, was := range object {
			switch is, found := now[name][path]; {
			case !found:
				changes = append(changes, fmt.Sprintf("%s: %s is gone; it was %.400q", name, path, was))
			case is != was:
				changes = append(changes, fmt.Sprintf("%s: %s was %.400q, and is %.400q", name, path, was, is))
			}
		}
	}
	return changes
}

// gained describes the objects and fields that only now has.
func (before objects) gained(now objects) []string {
	var changes []string
	for name, object := range now {
		if before[name] == nil {
			changes = append(changes, name+" is new")
			continue
		}
		for path, is := range object {
			if _, found := before[name][path]; !found {
				changes = append(changes, fmt.Sprintf("%s: %s is new: %.400q", name, path, is))
			}
		}
	}
	return changes
}
