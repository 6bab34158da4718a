// Package drift describes the differences between a spec and its external resource.
package drift

import (
	"fmt"
	"strings"
)

// None is the value of a field that is not set.
const None = "none"

// A Report lists differences in the order that they were added.
type Report []string

// Add records a field whose values differ. Neither value may be secret.
func (r *Report) Add(field, want, have string) {
	*r = append(*r, fmt.Sprintf("%s: want %s, have %s", field, want, have))
}

// Compare records a field if its values differ.
func (r *Report) Compare(field, want, have string) {
	if want != have {
		r.Add(field, want, have)
	}
}

// String is the message of the UpToDate condition.
func (r *Report) String() string { return strings.Join(*r, "; ") }
