package importer

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/providerappstack/provider-appstack/apis/search/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

var (
	// emptyStruct matches the paths at which the operators' Go types write {} for an unset field.
	// Elsewhere {} can have a meaning, as in emptyDir, affinity and podDisruptionBudget.
	emptyStruct = regexp.MustCompile(`(^|\.)(metadata|spec|status|resources|proxyResources|loadBalancer|service|certificate|certificateAuthorities|changeBudget|` +
		`podTemplate|storage|secret|caSecret|\w+(Credentials|Config)Secret|adminSecret)$|` +
		`^(auth|http|transport|(http|transport)\.tls|updateStrategy|monitoring(\.logs|\.metrics)?|remoteClusterServer|bootstrap|dashboards|initHelper|confMgmt|nodeSpec)$`)
	// quantity matches the quantities that our own fields accept.
	quantity = regexp.MustCompile(`^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$`)
)

// dropEmpty removes nulls, which the API server drops, and the empty maps that have no meaning.
func dropEmpty(path string, value any) {
	list, _ := value.([]any)
	for _, item := range list {
		dropEmpty(path, item)
	}
	m, _ := value.(tree.Map)
	for key, child := range m {
		at := tree.Field(path, key)
		dropEmpty(at, child)
		inner, isMap := child.(tree.Map)
		unset := isMap && len(inner) == 0 && emptyStruct.MatchString(at)
		if child == nil || unset {
			delete(m, key)
		}
	}
}

// remove deletes the field at each path, and each map that this leaves empty.
func remove(m tree.Map, paths ...string) {
	for _, path := range paths {
		key, deeper, nested := strings.Cut(path, ".")
		inner, _ := m[key].(tree.Map)
		hadFields := len(inner) > 0
		if nested {
			remove(inner, deeper)
		}
		emptied := hadFields && len(inner) == 0
		if !nested || emptied {
			delete(m, key)
		}
	}
}

// extractQuantity removes and returns a quantity. It leaves one that our fields do not accept, and returns "".
func extractQuantity(m tree.Map, path string) v1alpha1.Quantity {
	amount := asText(tree.Get[any](m, path))
	if !quantity.MatchString(amount) {
		return ""
	}
	remove(m, path)
	return v1alpha1.Quantity(amount)
}

// extractStorage returns nil unless there is a size. If classPath is empty, the class is left in m.
func extractStorage(m tree.Map, sizePath, classPath string) *v1alpha1.Storage {
	storage := &v1alpha1.Storage{Size: extractQuantity(m, sizePath)}
	if storage.Size == "" {
		return nil
	}
	storage.ClassName = tree.Get[string](m, classPath)
	if storage.ClassName != "" {
		remove(m, classPath)
	}
	return storage
}

// extractAccessModes removes the modes if they are those that we write.
func extractAccessModes(m tree.Map, path string) {
	if reflect.DeepEqual(tree.Get[any](m, path), []any{"ReadWriteOnce"}) {
		remove(m, path)
	}
}

// extractResources removes and returns the requests and limits under the key resources.
func extractResources(m tree.Map) *v1alpha1.Resources {
	amounts := func(key string) map[string]v1alpha1.Quantity {
		extracted := map[string]v1alpha1.Quantity{}
		for _, name := range tree.Keys(tree.Get[tree.Map](m, "resources."+key)) {
			if amount := extractQuantity(m, "resources."+key+"."+name); amount != "" {
				extracted[name] = amount
			}
		}
		return extracted
	}
	r := &v1alpha1.Resources{Requests: amounts("requests"), Limits: amounts("limits")}
	if len(r.Requests)+len(r.Limits) == 0 {
		return nil
	}
	return r
}

func raw(m tree.Map) *runtime.RawExtension {
	if len(m) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(m) //nolint:errchkjson // A tree has only JSON's types.
	return &runtime.RawExtension{Raw: encoded}
}
