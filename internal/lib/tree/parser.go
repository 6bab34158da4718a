package tree

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/pkg/errors"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// maxValues limits a whole text. What kubectl prints has a value for every 15 bytes or more.
const maxValues = 8_000_000

// A LineError is an error at a line of a file.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// A Parser reads YAML and JSON. YAML's aliases let a small text expand to a huge tree, so the
// zero Parser allows them to add little.
type Parser struct {
	// LargeAliases lets aliases add up to MaxSize.
	LargeAliases bool
	// Verbatim matches the paths of numbers that are kept as the text that was written.
	Verbatim *regexp.Regexp
	// MaxResource, if set, is how many values a resource may have. A resource is a document, or an
	// item of a document that is a list or has the key items.
	MaxResource int
}

// A tally counts the values of a text, and those of the resource that is being read.
type tally struct {
	total, resource int
	maxResource     int
}

func (p Parser) newTally() tally { return tally{maxResource: cmp.Or(p.MaxResource, maxValues)} }

func (t *tally) add() {
	t.total++
	t.resource++
}

// err names the limit that has been passed, if any has.
func (t *tally) err() error {
	switch {
	case t.total > maxValues:
		return errors.Errorf("the file has more than the limit of %s values; split it", grouped(maxValues))
	case t.resource > t.maxResource:
		return errors.Errorf("the resource has more than the limit of %s values; shorten it", grouped(t.maxResource))
	default:
		return nil
	}
}

func grouped(n int) string { return message.NewPrinter(language.English).Sprint(n) }

// A reader holds what the reading of YAML and of JSON share: the limits, and the place in the tree.
type reader struct {
	verbatim *regexp.Regexp
	// budget is how many bytes the trees may still take.
	budget int
	values tally

	path  []byte
	depth int
}

// newReader returns a reader for a source of size bytes.
func (p Parser) newReader(size int) reader {
	r := reader{verbatim: p.Verbatim, budget: 3 * size, values: p.newTally()}
	if p.LargeAliases {
		r.budget += MaxSize
	}
	return r
}

// readAll reads documents until next returns io.EOF, and leaves out empty ones.
func (r *reader) readAll(next func() (Node, error)) ([]Node, error) {
	var documents []Node
	for {
		r.values.resource = 0
		document, err := next()
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, err
		}
		if !document.IsNull() {
			documents = append(documents, document)
		}
	}
}

// admit checks the limits for one more value, whose text has size bytes.
func (r *reader) admit(size int) error {
	r.values.add()
	// A message about a value repeats its path, so a long path counts against the budget.
	r.budget -= size + len(r.path)/32 + 1
	switch {
	case r.budget < 0:
		return errors.Wrap(errTooLarge, "with its aliases expanded")
	case r.depth > MaxDepth:
		return errTooDeep
	case len(r.path) > MaxPath:
		return errTooLong
	default:
		return r.values.err()
	}
}

// enterField extends the path, and returns what leave needs to restore it.
func (r *reader) enterField(key string) int {
	outer := len(r.path)
	if outer > 0 {
		r.path = append(r.path, '.')
	}
	r.path = append(r.path, key...)
	r.budget -= len(key)
	r.depth++
	return outer
}

// enterItem is enterField for an item of a list.
func (r *reader) enterItem(index int) int {
	outer := len(r.path)
	if outer == 0 || string(r.path) == itemsKey {
		r.values.resource = 0
	}
	r.path = append(r.path, '[')
	r.path = strconv.AppendInt(r.path, int64(index), 10)
	r.path = append(r.path, ']')
	r.depth++
	return outer
}

func (r *reader) leave(outer int) {
	r.path = r.path[:outer]
	r.depth--
}

// newFields returns the fields of a map. Of a key that is given twice, the last counts. Inherited
// fields fill in the missing keys, and of those the first counts.
func newFields(given, inherited []Node) fields {
	slices.Reverse(given)
	slices.SortStableFunc(given, byKey)
	for i := 1; i < len(given); i++ {
		given[i-1].repeated = given[i-1].key == given[i].key
	}
	if len(inherited) > 0 {
		given = append(given, inherited...)
		slices.SortStableFunc(given, byKey)
	}
	return slices.CompactFunc(given, func(a, b Node) bool { return a.key == b.key })
}

func (r *reader) readScalar(node *yaml.Node) (any, error) {
	if node.Style == 0 {
		// Kubernetes and istioctl read YAML 1.1, in which these words are booleans.
		switch node.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
			return true, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
			return false, nil
		}
	}
	isText := node.Tag == "!!str" || node.Tag == "!!timestamp"
	isNumber := node.Tag == "!!int" || node.Tag == "!!float"
	isVerbatim := isNumber && r.verbatim != nil && r.verbatim.Match(r.path)
	if isText || isVerbatim {
		return node.Value, nil
	}
	// Decoding is slow, and a plain whole number needs none.
	if node.Tag == "!!int" && node.Value != "" && node.Value[0] > '0' {
		if number, err := strconv.ParseInt(node.Value, 10, 64); err == nil {
			return number, nil
		}
	}
	return decodeScalar(*node)
}

func decodeScalar(node yaml.Node) (any, error) {
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, errors.Errorf("the value is no %s; remove that tag", node.Tag)
	}
	switch v := value.(type) {
	case string:
		if !utf8.ValidString(v) {
			return nil, errors.New("the value is binary, and Kubernetes takes only text; remove the tag !!binary")
		}
	case int:
		return int64(v), nil
	case uint64:
		return float64(v), nil
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) {
			return nil, errors.Errorf("Kubernetes has no number %s; quote it", node.Value)
		}
	}
	return value, nil
}

// at returns err, if there is one, as a LineError.
func at(line int32, err error) error {
	if err == nil {
		return nil
	}
	return &LineError{int(line), err}
}
