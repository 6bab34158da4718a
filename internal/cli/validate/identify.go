package validate

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/providerappstack/provider-appstack/apis/v1alpha1"
	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/lib/near"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
)

// usageKind is in our API group, and only the provider writes it.
const usageKind = "ProviderConfigUsage"

// identify returns the document's kind, if it is one of ours. It reports an apiVersion or a kind
// that was meant to be ours, since to skip such a document would hide the mistake.
func (r *report) identify() (live.Kind, bool) {
	source := r.about.Source
	apiVersion, name, group := tree.Read[string](source.Node, "apiVersion"), source.Kind(), source.Group()
	kind, found := live.FindKind(schema.GroupKind{Group: group, Kind: name})
	if found && apiVersion == kind.GroupVersion().String() {
		return kind, true
	}

	i := slices.IndexFunc(live.Kinds, func(k live.Kind) bool { return k.Kind == name })
	lacksGroup := !strings.Contains(apiVersion, "/")
	meansOurGroup := isNearOurGroups(group)
	looksManaged := source.Has(forProvider)
	switch {
	case i >= 0 && (meansOurGroup || lacksGroup || strings.Contains(group, "appstack")):
		r.errorf("apiVersion", "must be %s for a %s", live.Kinds[i].GroupVersion(), name)
	case meansOurGroup && name == "":
		r.errorf("kind", "is required; set it to one of the provider's kinds")
	case meansOurGroup && name != usageKind:
		r.reportUnknownKind(name)
	case looksManaged && slices.Contains(source.Repeated(), "kind"):
		r.errorf("kind", "is given twice, so the resource above this one is lost; put --- between them")
	case name == "" && (looksManaged || !source.FromFolder):
		*r.about = Document{Source: source}
		r.errorf("", "this is not a Kubernetes resource; give YAML with an apiVersion, a kind and a spec")
	}
	return live.Kind{}, false
}

func (r *report) reportUnknownKind(name string) {
	// kubectl takes these spellings on its command line, but not in a file.
	meant, err := live.ParseKind(name)
	if r.check("kind", err) {
		r.errorf("kind", "must be written as %s", meant)
	}
}

func isNearOurGroups(group string) bool {
	if strings.HasSuffix("."+strings.ToLower(group), "."+v1alpha1.Group) {
		return true
	}
	var groups []string
	for _, kind := range live.Kinds {
		groups = append(groups, kind.Group)
	}
	return near.Name(group, groups) != ""
}
