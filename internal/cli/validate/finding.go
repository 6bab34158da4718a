package validate

import (
	"fmt"
	"slices"

	"github.com/providerappstack/provider-appstack/internal/lib/text"
)

const (
	maxField   = 300
	maxMessage = 2000
)

// A Severity says whether a finding stops a resource from working.
type Severity string

// The severities.
const (
	// Error is what the API server or a controller would refuse.
	Error Severity = "Error"
	// Warning is what is legal, and likely not meant.
	Warning Severity = "Warning"
)

// A Finding is an error or a warning. It never holds a value of a Secret or of parameters.
type Finding struct {
	File string `json:"file"`
	// Line is that of the field, or of the nearest one above it. It is 0 if there is none.
	Line      int      `json:"line"`
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Field     string   `json:"field"`
	Severity  Severity `json:"severity"`
	Message   string   `json:"message"`
}

// HasErrors reports whether any of the findings is an Error.
func HasErrors(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == Error })
}

// A report collects the findings about one document.
type report struct {
	about    *Document
	findings []Finding
}

func (r *report) add(severity Severity, field, message string) {
	file, line := r.about.Source.Position(field)
	key := r.about.Key
	r.findings = append(r.findings, Finding{
		File: file, Line: line, Kind: key.Kind.Kind, Namespace: key.Namespace, Name: key.Name,
		Field: text.Shorten(withoutValue(field), maxField), Severity: severity, Message: text.Shorten(message, maxMessage),
	})
}

func (r *report) errorf(field, format string, args ...any) {
	r.add(Error, field, fmt.Sprintf(format, args...))
}

func (r *report) warnf(field, format string, args ...any) {
	r.add(Warning, field, fmt.Sprintf(format, args...))
}

// check reports the result of one of the controllers' checks, and returns whether it has passed.
func (r *report) check(field string, err error) bool {
	if err != nil {
		r.add(Error, field, err.Error())
	}
	return err == nil
}

// warnAll reports the controllers' warnings.
func (r *report) warnAll(field string, messages []string) {
	for _, message := range messages {
		r.add(Warning, field, message)
	}
}
