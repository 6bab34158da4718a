package overlay

import (
	"regexp"
	"strings"

	"github.com/pkg/errors"

	"github.com/providerappstack/provider-appstack/internal/lib/bounded"
)

// Work is counted in steps. A step is about the cost of one regular expression instruction on one byte.
const (
	maxSteps  = 50_000_000
	itemSteps = 16
	// parseSteps and foldSteps are charged for each byte of a pattern. foldSteps is higher because,
	// to ignore case, the parser visits every letter in a range.
	parseSteps = 200
	foldSteps  = 20_000
)

// ErrTooCostly says that an Editor has reached its limit.
var ErrTooCostly = errors.New("the overlays take more than the limit of 50,000,000 steps; simplify their regular expressions, or set a whole map or list with one patch")

// An Editor applies the patches of one spec, which share a limit on their work.
type Editor struct{ steps float64 }

func (e *Editor) charge(steps float64) error {
	e.steps += steps
	if e.steps > maxSteps {
		return ErrTooCostly
	}
	return nil
}

// compile compiles a selector's pattern. It charges for parsing it, and for matching size bytes.
func (e *Editor) compile(s segment, size int) (*regexp.Regexp, error) {
	source := strings.TrimPrefix(s.text, ":")
	each := parseSteps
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
