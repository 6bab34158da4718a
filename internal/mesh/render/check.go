package render

import (
	"cmp"
	"encoding/json"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/lib/tree"
	"github.com/providerappstack/provider-appstack/internal/mesh/istiod"
)

// Check makes those of Render's checks that need no release: of a spec's fields, of its values'
// types, and of what istiod reads. version is that of Istio.
func Check(operator json.RawMessage, version string) (errors, warnings Findings, err error) {
	r := &render{checker: istiod.Checker{Version: version}, reported: map[string]istiod.Severity{}}
	r.given, err = tree.FromJSON(operator)
	if err != nil {
		return nil, nil, err
	}
	resolveAliases(r.given)
	dropEmptySections(r.given)
	if !r.checkStructure() {
		return r.errors, r.warnings, nil
	}
	r.checkFields()

	r.values = r.givenValues()
	r.checkIstiodValues(r.givesIstiod())
	r.checkValues()
	return r.errors, r.warnings, nil
}

// givenValues returns the values that the spec itself sets, with no profile below them.
func (r *render) givenValues() tree.Map {
	section := func(key string) tree.Map { return tree.Get[tree.Map](r.given, key) }
	values := tree.Merge(section("values"), tree.Map{"meshConfig": tree.Merge(section("meshConfig"))}, section("unvalidatedValues"))
	// Render turns these into text.
	for _, path := range []string{"revision", "global.hub", "global.istioNamespace"} {
		values = tree.Merge(values, tree.At(path, asText(tree.Get[any](values, path))))
	}
	return values
}

// givesIstiod reports whether the spec runs an istiod, going by the name of its profile.
func (r *render) givesIstiod() bool {
	profile := tree.Get[string](r.given, "profile")
	enabled, chosen := tree.Get[any](r.given, "components.pilot.enabled").(bool)
	if !chosen {
		enabled = profile != "empty"
	}
	return enabled && profile != "remote"
}

// An Outline is what a spec installs, as far as can be told with no release.
type Outline struct {
	// Revision is never empty.
	Namespace, Revision string
	HasIstiod           bool
}

// OutlineOf returns the Outline of an IstioOperator's spec.
func OutlineOf(operator json.RawMessage) (Outline, error) {
	given, err := tree.FromJSON(operator)
	if err != nil {
		return Outline{}, err
	}
	r := &render{given: given}
	r.values = r.givenValues()
	return Outline{
		Namespace: cmp.Or(r.namespace(), defaultNamespace),
		Revision:  cmp.Or(r.text("revision"), asText(given["revision"]), defaultName),
		HasIstiod: r.givesIstiod(),
	}, nil
}

// SpecShape returns the shape of an IstioOperator's spec, in which values and meshConfig are any maps.
func SpecShape() schema.Shape { return strictShape() }
