//go:build upgrade

package upgrade

import (
	"testing"

	"github.com/providerappstack/provider-appstack/internal/sandbox"
	"github.com/providerappstack/provider-appstack/test/harness"
)

// No provider runs here, because the examples name real clouds.
func TestExamplesStillApply(t *testing.T) {
	t.Parallel()
	for name, commit := range releases(t) {
		t.Run(name, func(t *testing.T) {
			release := buildRelease(t, commit)
			e := harness.NewBare(t)
			e.Must(e.Install(today.crds(t)...))
			// The pattern leaves out the Composition, which needs Crossplane.
			for _, example := range release.manifests(t, "examples/*/*.yaml") {
				if err := sandbox.Apply(t.Context(), e.Client, example); err != nil {
					t.Error(err)
				}
			}
		})
	}
}
