package render

import (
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

	section := func(key string) tree.Map { return tree.Get[tree.Map](r.given, key) }
	r.values = tree.Merge(section("values"), tree.Map{"meshConfig": tree.Merge(section("meshConfig"))}, section("unvalidatedValues"))
	// Render turns these into text.
	for _, path := range []string{"revision", "global.hub", "global.istioNamespace"} {
		r.values = tree.Merge(r.values, tree.At(path, r.text(path)))
	}
	profile := tree.Get[string](r.given, "profile")
	enabled, chosen := tree.Get[any](r.given, "components.pilot.enabled").(bool)
	if !chosen {
		enabled = profile != "empty"
	}
	r.checkIstiodValues(enabled && profile != "remote")
	r.checkValues()
	return r.errors, r.warnings, nil
}

// SpecShape returns the shape of an IstioOperator's spec, in which values and meshConfig are any maps.
func SpecShape() schema.Shape { return strictShape() }
