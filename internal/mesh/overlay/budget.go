package overlay

import (
	"regexp"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
)

// A step is about what one instruction of a regular expression does with one byte.
const (
	maxSteps  = 50_000_000
	itemSteps = 16
	// These are for each byte of a pattern. To ignore case, the parser visits every
	// letter in a range.
	parseSteps, foldSteps = 200, 20_000
)

// ErrTooCostly ends the edits of an Editor.
var ErrTooCostly = errors.New("the overlays take more than the limit of 50,000,000 steps; simplify their regular expressions, or set a whole map or list with one patch")

// An Editor applies the patches of one spec, which share a limit on their work.
type Editor struct{ steps float64 }

func (e *Editor) charge(steps float64) error {
	if e.steps += steps; e.steps > maxSteps {
		return ErrTooCostly
	}
	return nil
}

// compile charges for a pattern, and for trying it on so many bytes.
func (e *Editor) compile(s step, size int) (*regexp.Regexp, error) {
	source, each := strings.TrimPrefix(s.text, ":"), parseSteps
	if strings.Contains(source, "(?") {
		each = foldSteps
	}
	if err := e.charge(float64(len(source) * each)); err != nil {
		return nil, err
	}
	if err := e.charge(bounded.Instructions(source) * float64(size+itemSteps)); err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, errors.Errorf("%s is not a regular expression; escape its punctuation", s)
	}
	return pattern, nil
}
