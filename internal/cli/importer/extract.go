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
	// hollow matches where the operators' Go types write {} for nothing. Elsewhere {} can
	// mean something, as in emptyDir, affinity and podDisruptionBudget.
	hollow = regexp.MustCompile(`(^|\.)(metadata|spec|status|resources|proxyResources|loadBalancer|service|certificate|certificateAuthorities|changeBudget|` +
		`podTemplate|storage|secret|caSecret|\w+(Credentials|Config)Secret|adminSecret)$|` +
		`^(auth|http|transport|(http|transport)\.tls|updateStrategy|monitoring(\.logs|\.metrics)?|remoteClusterServer|bootstrap|dashboards|initHelper|confMgmt|nodeSpec)$`)
	// quantity matches the amounts that our own fields take.
	quantity = regexp.MustCompile(`^[0-9]{1,18}([.][0-9]{1,9})?([KMGTPE]i|[mkMGTPE])?$`)
)

// tidy removes nulls, which the API server drops, and the empty maps that say nothing.
func tidy(path string, value any) {
	list, _ := value.([]any)
	for _, item := range list {
		tidy(path, item)
	}
	m, _ := value.(tree.Map)
	for key, child := range m {
		at := tree.Field(path, key)
		tidy(at, child)
		if inner, isMap := child.(tree.Map); child == nil || isMap && len(inner) == 0 && hollow.MatchString(at) {
			delete(m, key)
		}
	}
}

// lift removes the field at a path, and each map that this leaves empty.
func lift(m tree.Map, path string) {
	key, deeper, nested := strings.Cut(path, ".")
	if inner, _ := m[key].(tree.Map); nested {
		if _, there := inner[strings.Split(deeper, ".")[0]]; !there {
			return
		}
		if lift(inner, deeper); len(inner) > 0 {
			return
		}
	}
	delete(m, key)
}

// liftQuantity returns "" and leaves the field, unless it is an amount that we take.
func liftQuantity(m tree.Map, path string) v1alpha1.Quantity {
	amount := word(tree.Get[any](m, path))
	if !quantity.MatchString(amount) {
		return ""
	}
	lift(m, path)
	return v1alpha1.Quantity(amount)
}

// liftStorage returns nil unless there is a size. With no classPath, the class stays.
func liftStorage(m tree.Map, sizePath, classPath string) *v1alpha1.Storage {
	storage := &v1alpha1.Storage{Size: liftQuantity(m, sizePath)}
	if storage.Size == "" {
		return nil
	}
	if storage.ClassName = tree.Get[string](m, classPath); storage.ClassName != "" {
		lift(m, classPath)
	}
	return storage
}

// liftAccessModes takes the modes if they are those that we write.
func liftAccessModes(m tree.Map, path string) {
	if reflect.DeepEqual(tree.Get[any](m, path), []any{"ReadWriteOnce"}) {
		lift(m, path)
	}
}

// liftResources takes the requests and limits under the key resources.
func liftResources(m tree.Map) *v1alpha1.Resources {
	amounts := func(key string) map[string]v1alpha1.Quantity {
		lifted := map[string]v1alpha1.Quantity{}
		for _, name := range tree.Keys(tree.Get[tree.Map](m, "resources."+key)) {
			if amount := liftQuantity(m, "resources."+key+"."+name); amount != "" {
				lifted[name] = amount
			}
		}
		return lifted
	}
	if r := (&v1alpha1.Resources{Requests: amounts("requests"), Limits: amounts("limits")}); len(r.Requests)+len(r.Limits) > 0 {
		return r
	}
	return nil
}

func raw(m tree.Map) *runtime.RawExtension {
	if len(m) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(m) //nolint:errchkjson // A tree has only JSON's types.
	return &runtime.RawExtension{Raw: encoded}
}
