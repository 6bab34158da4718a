package validate

import (
	"cmp"
	"context"
	"slices"
)

// Check returns the findings of Read, Spec and Across, and those of rendering each mesh, in the
// order of their files and lines. It fails only if ctx ends.
func (f *Files) Check(ctx context.Context, find FindRelease) ([]Finding, error) {
	findings := slices.Clone(f.Findings)
	for i := range f.Documents {
		if d := &f.Documents[i]; d.Object != nil && ctx.Err() == nil {
			findings = append(findings, checkSpec(d)...)
		}
	}
	ix := f.index()
	findings = append(findings, ix.compare(f.Documents)...)
	findings = append(findings, ix.renderMeshes(ctx, f.Documents, find)...)
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message),
		)
	})
	return slices.Compact(findings), ctx.Err()
}
