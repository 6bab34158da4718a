// Package istiod checks configuration as istiod reads it. A running istiod only logs what is wrong
// with it. At its next start it drops the whole of a bad mesh config, and exits on bad values.
//
// The types and rules are those of Istio 1.30. No message quotes a value, which may be secret.
package istiod

import (
	"fmt"

	"github.com/providerappstack/provider-appstack/internal/lib/schema"
	"github.com/providerappstack/provider-appstack/internal/mesh/release"
)

// firstUnknownRelease is the first whose types may have more than those of istio.io/api in go.mod.
const firstUnknownRelease = "1.31"

// A Severity says what a problem costs.
type Severity int

const (
	// Ignored is a field that istiod skips, and that a later release may know.
	Ignored Severity = iota
	// Invalid is a setting that will not work, and leaves the others working.
	Invalid
	// Harmful makes istiod exit, or drop more than the setting at fault.
	Harmful
)

// The consequences of a Harmful problem.
const (
	dropsMeshConfig = "istiod would drop the whole meshConfig at its next start"
	dropsNetworks   = "istiod would drop all meshNetworks at its next start"
	dropsSelectors  = "istiod would drop all discoverySelectors and watch every namespace"
	exits           = "istiod would exit at its next start"
	proxyExits      = "the proxy would exit at its start"
)

// A Problem is one fault in a document.
type Problem struct {
	// Path starts at the document's root.
	Path     string
	Message  string
	Severity Severity
}

// A Checker checks documents for one release of Istio.
type Checker struct {
	// Version is empty if it is not known.
	Version string
}

// isNewer reports whether the release may know words and functions that we do not.
func (c Checker) isNewer() bool { return release.AtLeast(c.Version, firstUnknownRelease) }

// A report collects the problems of one document, at most one for each path.
type report struct {
	// consequence is that of the document's Harmful problems.
	consequence string
	problems    []Problem
	seen        map[string]bool
}

func newReport(consequence string) *report {
	return &report{consequence: consequence, seen: map[string]bool{}}
}

func (r *report) add(severity Severity, path, message string) {
	if !r.seen[path] {
		r.seen[path] = true
		r.problems = append(r.problems, Problem{Path: path, Message: message, Severity: severity})
	}
}

func (r *report) harmf(path, format string, args ...any) {
	r.add(Harmful, path, fmt.Sprintf(format, args...)+"; "+r.consequence)
}

func (r *report) invalidf(path, format string, args ...any) {
	r.add(Invalid, path, fmt.Sprintf(format, args...))
}

// addMisfit reports a node that does not fit its protocol buffer type.
func (c Checker) addMisfit(r *report, p schema.Problem) {
	switch {
	case p.Unknown:
		r.add(Ignored, p.Path, p.Message)
	case c.isNewer() && isEnumProblem(p):
		r.invalidf(p.Path, "%s, unless Istio %s has added this word; if it has not, %s", p.Message, c.Version, r.consequence)
	default:
		r.harmf(p.Path, "%s", p.Message)
	}
}
