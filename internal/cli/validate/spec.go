package validate

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/providerappstack/provider-appstack/internal/cli/live"
	"github.com/providerappstack/provider-appstack/internal/core/warning"
)

// Spec returns what the controllers would say of a typed object with its defaults, going by its
// spec and its metadata alone. It renders no mesh, and sets no File or Line.
func Spec(o client.Object) []Finding {
	r := &report{about: &Document{Key: live.KeyOf(o), Object: o}}
	for _, w := range warning.OfSpec(o) {
		r.add(Warning, w.Field, w.Message)
	}
	return r.findings
}
