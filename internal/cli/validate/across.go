package validate

import "github.com/providerappstack/provider-appstack/internal/cli/live"

// Across checks the documents against each other. It needs only their Key and Object.
func (f *Files) Across() []Finding {
	var findings []Finding
	seen := map[live.Key]bool{}
	for i, d := range f.Documents {
		r := &report{about: &f.Documents[i]}
		if seen[d.Key] {
			r.errorf("metadata.name", "this resource is given twice; remove or rename one")
		}
		seen[d.Key] = true
		findings = append(findings, r.findings...)
	}
	return findings
}
