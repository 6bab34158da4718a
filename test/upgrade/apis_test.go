//go:build upgrade

package upgrade

import (
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func TestGoAPIRemains(t *testing.T) {
	for name, commit := range releases(t) {
		t.Run(name, func(t *testing.T) {
			release := buildRelease(t, commit)
			for _, change := range apidiff.ModuleChanges(goAPI(t, release), goAPI(t, today)).Changes {
				if !change.Compatible {
					t.Error(change.Message)
				}
			}
		})
	}
}

func goAPI(t *testing.T, b build) *apidiff.Module {
	t.Helper()
	config := &packages.Config{Context: t.Context(), Dir: b.dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}
	loaded, err := packages.Load(config, "./apis/...")
	must(t, err)
	if len(loaded) == 0 {
		t.Fatalf("%s has no packages in apis/", b.dir)
	}
	module := &apidiff.Module{}
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatalf("cannot load %s in %s: %v", p.PkgPath, b.dir, p.Errors)
		}
		module.Path = p.Module.Path
		module.Packages = append(module.Packages, p.Types)
	}
	return module
}
