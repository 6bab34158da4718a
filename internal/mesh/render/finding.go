package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/providerappstack/provider-appstack/internal/lib/fault"
	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxQuoted  = 100
	maxMessage = 1000
	// maxFindings keeps a condition or a status small.
	maxFindings = 50
)

// A Finding is an error or a warning about a spec.
type Finding struct {
	// Path is the field at fault, if there is one, such as components.ingressGateways[0].name.
	Path    string
	Message string
	// Forcible marks an error that force would turn into a warning.
	Forcible bool
	// Harmful marks what would make istiod exit, or drop its configuration.
	Harmful bool
}

func (f Finding) String() string {
	if f.Path == "" {
		return f.Message
	}
	return f.Path + ": " + f.Message
}

// Findings are in the same order for the same input.
type Findings []Finding

func (fs Findings) Error() string { return strings.Join(fs.Lines(), "\n") }

// Lines returns one line for each finding, or nil if there are none.
func (fs Findings) Lines() []string {
	var lines []string
	for _, f := range fs {
		lines = append(lines, f.String())
	}
	return lines
}

func newFinding(path, format string, args ...any) Finding {
	return Finding{Path: text.Shorten(path, maxMessage), Message: text.Shorten(fmt.Sprintf(format, args...), maxMessage)}
}

func (fs *Findings) add(f Finding) {
	switch {
	case slices.Contains(*fs, f):
	case len(*fs) < maxFindings:
		*fs = append(*fs, f)
	case len(*fs) == maxFindings:
		*fs = append(*fs, Finding{Message: fmt.Sprintf("there are more than these %d", maxFindings)})
	}
}

// A reporter adds a finding to a report, as a warning or as an error.
type reporter func(path, format string, args ...any)

// A report collects findings, so that one run shows as many as it can.
type report struct {
	force, running   bool
	tolerated        Findings
	errors, warnings Findings
}

func (r *report) warnf(path, format string, args ...any) {
	r.warnings.add(newFinding(path, format, args...))
}

// refusef reports an error that force cannot override.
func (r *report) refusef(path, format string, args ...any) {
	r.errors.add(newFinding(path, format, args...))
}

// harmf reports what istiod would drop or die on. Neither force nor unvalidatedValues lets it pass.
func (r *report) harmf(path, format string, args ...any) {
	f := newFinding(path, format, args...)
	f.Harmful = true
	if r.running {
		r.warnings.add(f)
		return
	}
	r.errors.add(f)
}

// invalidf reports a validation error, unless the path is in unvalidatedValues.
func (r *report) invalidf(path, format string, args ...any) {
	if strings.HasPrefix(path, "unvalidatedValues.") {
		return
	}
	f := newFinding(path, format, args...)
	if r.force || r.running || slices.Contains(r.tolerated, f) {
		r.warnings.add(f)
		return
	}
	f.Forcible = true
	r.errors.add(f)
}

func (r *report) err() error {
	if len(r.errors) == 0 {
		return nil
	}
	return fault.Invalidf("%w", r.errors)
}

func truncate(s string) string { return text.Shorten(s, maxQuoted) }
